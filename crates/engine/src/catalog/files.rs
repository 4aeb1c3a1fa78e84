//! The folders that were indexed and the files found in them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;

use super::{Catalog, PhotoId};
use crate::photo_file::ContentHash;
use crate::{Result, Skipped, paths};

/// A later findspot may read what this one cannot.
const JUDGE: &str = env!("CARGO_PKG_VERSION");

/// What tells that a file has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stamp {
    pub size: i64,
    pub modified_ns: i64,
}

/// What a file turned out to be.
#[derive(Clone)]
pub(crate) enum FileVerdict {
    Photo(ContentHash),
    /// The content is at fault, so the file is left alone until it changes.
    Bad(String),
    /// The system is at fault, so the next run tries again.
    Unreadable(String),
    NotAnImage,
}

/// A file that holds a photo.
pub(crate) struct FileRecord {
    pub photo: PhotoId,
    pub path: PathBuf,
    pub modified_ns: i64,
    pub taken: Option<DateTime>,
}

/// The bounds between which the paths of `root` and of all below it sort, among a few others.
fn range(root: &Path) -> (&[u8], Vec<u8>) {
    (paths::to_bytes(root), [paths::to_bytes(root), &[0xff]].concat())
}

impl Catalog {
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        self.all("SELECT path FROM folders ORDER BY path", [], |row| Ok(paths::from_bytes(row.get(0)?)))
    }

    pub fn exclusions(&self) -> Result<Vec<PathBuf>> {
        self.all("SELECT path FROM exclusions ORDER BY path", [], |row| Ok(paths::from_bytes(row.get(0)?)))
    }

    pub fn add_folder(&self, path: &Path) -> Result<()> {
        self.run("INSERT OR IGNORE INTO folders VALUES (?)", [paths::to_bytes(path)]).map(drop)
    }

    /// Each known file in or below `root`: its stamp, unless it has to be read again anyway, and
    /// whether it holds a photo.
    pub fn files_under(&self, root: &Path) -> Result<HashMap<PathBuf, (Option<Stamp>, bool)>> {
        let sql = "SELECT path, size, modified_ns, photo IS NOT NULL, judged_by IS ?3 FROM files
            WHERE path BETWEEN ?1 AND ?2";
        let (low, high) = range(root);
        let files = self.all(sql, (low, high, JUDGE), |row| {
            let (path, size, modified_ns, is_photo, judged): (_, _, _, bool, bool) = row.try_into()?;
            Ok((
                paths::from_bytes(path),
                ((is_photo || judged).then_some(Stamp { size, modified_ns }), is_photo),
            ))
        })?;
        Ok(files.into_iter().filter(|(path, _)| path.starts_with(root)).collect())
    }

    /// Whether `root` is a known file, or a folder above one.
    pub fn has_files_under(&self, root: &Path) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM files WHERE path = ? OR path BETWEEN ? AND ?)";
        let inside = root.join("");
        let (low, high) = range(&inside);
        Ok(root.is_absolute() && self.one(sql, (paths::to_bytes(root), low, high))?)
    }

    pub fn set_file(&self, path: &Path, stamp: Stamp, verdict: &FileVerdict) -> Result<()> {
        let (hash, problem, judged_by) = match verdict {
            FileVerdict::Photo(hash) => (Some(hash), None, None),
            FileVerdict::Bad(cause) => (None, Some(cause), Some(JUDGE)),
            FileVerdict::Unreadable(cause) => (None, Some(cause), None),
            FileVerdict::NotAnImage => (None, None, Some(JUDGE)),
        };
        let sql = "REPLACE INTO files (path, size, modified_ns, photo, problem, judged_by)
            VALUES (?, ?, ?, (SELECT id FROM photos WHERE hash = ?), ?, ?)";
        self.run(sql, (paths::to_bytes(path), stamp.size, stamp.modified_ns, hash, problem, judged_by))
            .map(drop)
    }

    pub fn remove_file(&self, path: &Path) -> Result<()> {
        self.run("DELETE FROM files WHERE path = ?", [paths::to_bytes(path)]).map(drop)
    }

    pub fn paths_of(&self, photo: PhotoId) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path FROM files WHERE photo = ? ORDER BY path";
        self.all(sql, [photo.0], |row| Ok(paths::from_bytes(row.get(0)?)))
    }

    pub fn photo_files(&self) -> Result<Vec<FileRecord>> {
        let sql = "SELECT photo, path, modified_ns, taken FROM files JOIN photos ON photos.id = photo";
        self.all(sql, [], |row| {
            let (photo, path, modified_ns, taken): (_, _, _, _) = row.try_into()?;
            let taken = super::photos::taken(taken);
            Ok(FileRecord { photo: PhotoId(photo), path: paths::from_bytes(path), modified_ns, taken })
        })
    }

    pub fn skipped(&self) -> Result<Vec<Skipped>> {
        let sql = "SELECT path, problem FROM files WHERE photo IS NULL AND problem IS NOT NULL ORDER BY path";
        self.all(sql, [], |row| Ok(Skipped { path: paths::from_bytes(row.get(0)?), cause: row.get(1)? }))
    }
}
