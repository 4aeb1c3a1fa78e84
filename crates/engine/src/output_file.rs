//! Writing a file that the user has named.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use findspot_vision::{HEAD_LENGTH, is_image};

use crate::{Error, Library, Result};

impl Library {
    /// Replaces the file at `path` once all is written, unless it is an image or belongs to the library.
    pub fn write_file<T>(
        &self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> Result<T> {
        // A pipe or a device.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return fill(&File::create(path).map_err(Error::io(path))?, path, write);
        }
        let (target, mut head) = (path.canonicalize().or_else(|_| std::path::absolute(path)), Vec::new());
        let target = target.map_err(Error::io(path))?;
        let exists =
            File::open(&target).and_then(|file| file.take(HEAD_LENGTH as u64).read_to_end(&mut head)).is_ok();
        if exists && is_image(&head, &target) {
            return Err(Error::WouldOverwritePhoto(path.to_owned()));
        }
        let is_export = head.starts_with(b"{") || head.starts_with(b"PAR1");
        if exists && target.starts_with(self.folder()) && !is_export {
            return Err(Error::Refused(format!(
                "{} belongs to the library; write somewhere else",
                path.display()
            )));
        }
        replace_file(&target, write)
    }
}

/// Whatever happens, the file is the old one or the whole new one.
pub(crate) fn replace_file<T>(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    let create = |draft: &Path| File::create_new(draft);
    let draft =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create).map_err(Error::io(path))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions()).map_err(Error::io(path))?;
    }
    let outcome = fill(draft.as_file(), path, write)?;
    draft.as_file().sync_all().and_then(|()| Ok(draft.persist(path)?)).map_err(Error::io(path))?;
    Ok(outcome)
}

fn fill<T>(file: &File, path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::new(file);
    let outcome = write(&mut out)?;
    out.flush().map(|()| outcome).map_err(Error::io(path))
}

/// For a folder that findspot is about to fill.
pub(crate) fn refuse_among_photos(folder: &Path) -> Result<()> {
    match folder.read_dir().into_iter().flatten().flatten().any(|entry| is_image(&[], &entry.path())) {
        true => Err(Error::AmongPhotos(folder.to_owned())),
        false => Ok(()),
    }
}
