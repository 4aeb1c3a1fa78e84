//! Which folders a library covers.

use std::path::{Path, PathBuf};

use crate::{Error, Library, Result};

/// As the catalog spells it, even if it is offline.
pub(crate) fn spelled(folder: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(folder).map_err(Error::io(folder))?;
    let on_disk = absolute.ancestors().find_map(|above| {
        let below = absolute.strip_prefix(above).ok()?;
        Some(above.canonicalize().ok()?.components().chain(below.components()).collect())
    });
    Ok(on_disk.unwrap_or(absolute))
}

impl Library {
    /// The folders that were indexed.
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        self.catalog().folders()
    }

    /// Notes folders as the library's, for the next run to index. Returns them as absolute paths.
    pub fn add_folders(&self, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let catalog = self.catalog();
        let (known, excluded) = (catalog.folders()?, catalog.exclusions()?);
        let checked = |folder: &PathBuf| {
            let full = spelled(folder)?;
            if let Some(left) = excluded.iter().find(|left| full.starts_with(left)) {
                let left = left.display();
                return Err(Error::Refused(format!(
                    "{left} is excluded; `findspot folders include` lets it back in"
                )));
            }
            if full.starts_with(self.folder()) {
                return Err(Error::AmongPhotos(self.folder().to_owned()));
            }
            if !known.contains(&full) {
                full.metadata().map_err(Error::io(folder))?;
            }
            Ok(full)
        };
        let folders: Vec<PathBuf> = folders.iter().map(checked).collect::<Result<_>>()?;
        let is_new = |folder: &&PathBuf| {
            !known.contains(folder)
                && !folders.iter().any(|outer| folder.starts_with(outer) && outer != *folder)
        };
        catalog.write(|| folders.iter().filter(is_new).try_for_each(|folder| catalog.add_folder(folder)))?;
        Ok(folders)
    }

    /// Takes a folder's photos out of the library, and returns how many files that were. It stays
    /// out if it lies inside another folder of the library. No file is touched, and no work is lost.
    pub fn remove_folder(&self, folder: &Path) -> Result<usize> {
        self.leave_out(folder, false)
    }

    /// The same, and it also stays out of any folder that is added later.
    pub fn exclude_folder(&self, folder: &Path) -> Result<usize> {
        self.leave_out(folder, true)
    }

    /// Undoes an exclusion. The next run indexes the folder if it lies in one of the library's.
    pub fn include_folder(&self, folder: &Path) -> Result<()> {
        let (catalog, mut found) = (self.catalog(), false);
        for spelling in spellings(folder)? {
            found |= catalog.write(|| catalog.remove_exclusion(&spelling))?;
        }
        found.then_some(()).ok_or_else(|| Error::Refused(format!("{} is not excluded", folder.display())))
    }

    fn leave_out(&self, folder: &Path, for_good: bool) -> Result<usize> {
        let (catalog, spellings) = (self.catalog(), spellings(folder)?);
        catalog.write(|| {
            let (known, mut files, mut is_meant) = (catalog.folders()?, 0, false);
            for spelling in &spellings {
                let is_inside = known.iter().any(|outer| spelling.starts_with(outer) && spelling != outer);
                let is_real = spelling.exists() || catalog.has_files_under(spelling)?;
                if is_real && (is_inside || (for_good && *spelling == spellings[0])) {
                    catalog.add_exclusion(spelling)?;
                    is_meant = true;
                }
                is_meant |= known.iter().any(|inner| inner.starts_with(spelling));
                files += catalog.remove_folder(spelling)?;
            }
            let unknown = || Error::Refused(format!("{} is not a folder of this library", folder.display()));
            is_meant.then_some(files).ok_or_else(unknown)
        })
    }
}

/// Files that were reached through a link are known by the link's path.
fn spellings(folder: &Path) -> Result<Vec<PathBuf>> {
    let as_typed = std::path::absolute(folder).map_err(Error::io(folder))?;
    let mut spellings = vec![spelled(folder)?];
    let is_plain = as_typed.components().all(|part| part != std::path::Component::ParentDir);
    spellings.extend((is_plain && as_typed != spellings[0]).then(|| as_typed.components().collect()));
    Ok(spellings)
}
