//! The files found in the folders.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use super::folders::{IS_UNDER, under};
use super::photos::{masks_in, taken, with_hash};
use super::{Catalog, NewPhoto, PhotoId, StoredPhoto};
use crate::photo_file::ContentHash;
use crate::{Result, Skipped, paths};

/// A later findspot may read what this one cannot.
const JUDGE: &str = env!("CARGO_PKG_VERSION");

/// What tells that a file has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: i64,
    pub modified_ns: i64,
    pub changed_ns: Option<i64>,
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

/// A file with all that the catalog has on its photo.
pub(crate) struct DescribedFile {
    pub id: i64,
    pub path: PathBuf,
    pub stamp: Stamp,
    pub stored: StoredPhoto,
    /// Without its rows.
    pub photo: NewPhoto,
    pub checksum: Option<i64>,
}

/// What the last run made of a file.
pub(crate) struct KnownFile {
    /// `None` if it has to be read again anyway.
    pub stamp: Option<Stamp>,
    pub is_photo: bool,
}

const TO_READ_AGAIN: &str =
    "files INDEXED BY files_to_read_again WHERE photo ISNULL AND problem ISNULL AND judged_by ISNULL";

impl Stamp {
    pub fn still_holds(self, now: Self) -> bool {
        self == Self { changed_ns: self.changed_ns.and(now.changed_ns), ..now }
    }
}

impl Catalog {
    /// Each known file in or below `root`.
    pub fn files_under(&self, root: &Path) -> Result<HashMap<PathBuf, KnownFile>> {
        let sql = format!(
            "SELECT path, size, modified_ns, changed_ns, photo NOTNULL, judged_by IS ?4 FROM files WHERE {IS_UNDER}"
        );
        let [root, low, high] = under(root);
        let files = self.all(&sql, (root, low, high, JUDGE), |row| {
            let (path, size, modified_ns, changed_ns, is_photo, judged): (_, _, _, _, bool, bool) =
                row.try_into()?;
            let stamp = (is_photo || judged).then_some(Stamp { size, modified_ns, changed_ns });
            Ok((paths::from_bytes(path), KnownFile { stamp, is_photo }))
        })?;
        Ok(files.into_iter().collect())
    }

    /// Whether `root` is a known file, or a folder above one.
    pub fn has_files_under(&self, root: &Path) -> Result<bool> {
        let sql = format!("SELECT EXISTS (SELECT 1 FROM files WHERE {IS_UNDER})");
        Ok(root.is_absolute() && self.one(&sql, under(root))?)
    }

    /// Whether any file's photo has been dropped.
    pub fn has_files_to_read_again(&self) -> Result<bool> {
        self.one(&format!("SELECT EXISTS (SELECT 1 FROM {TO_READ_AGAIN})"), [])
    }

    pub fn set_file(&self, path: &Path, stamp: Stamp, verdict: &FileVerdict) -> Result<()> {
        let (hash, problem, judged_by) = match verdict {
            FileVerdict::Photo(hash) => (Some(hash), None, None),
            FileVerdict::Bad(cause) => (None, Some(cause), Some(JUDGE)),
            FileVerdict::Unreadable(cause) => (None, Some(cause), None),
            FileVerdict::NotAnImage => (None, None, Some(JUDGE)),
        };
        let sql = "REPLACE INTO files (path, size, modified_ns, changed_ns, photo, problem, judged_by)
            VALUES (?, ?, ?, ?, (SELECT id FROM photos WHERE hash = ?), ?, ?)";
        let Stamp { size, modified_ns, changed_ns } = stamp;
        self.run(sql, (paths::to_bytes(path), size, modified_ns, changed_ns, hash, problem, judged_by))
            .map(drop)
    }

    pub fn add_own_picture(&self, hash: &ContentHash) -> Result<()> {
        self.run("INSERT OR IGNORE INTO own_pictures VALUES (?)", [hash]).map(drop)
    }

    pub fn is_own_picture(&self, hash: &ContentHash) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM own_pictures WHERE hash = ?)", [hash])
    }

    pub fn remove_file(&self, path: &Path) -> Result<()> {
        self.run("DELETE FROM files WHERE path = ?", [paths::to_bytes(path)]).map(drop)
    }

    /// Its own, then those of the RAWs that it stands in for.
    pub fn paths_of(&self, photo: PhotoId) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path, 0 FROM files WHERE photo = ?1
            UNION ALL SELECT path, 1 FROM stand_ins JOIN files ON photo = raw WHERE twin = ?1 ORDER BY 2, 1";
        self.all(sql, [photo.0], |row| Ok(paths::from_bytes(row.get(0)?)))
    }

    /// A RAW's file counts for the twin that stands in for it.
    pub fn photo_files(&self) -> Result<Vec<FileRecord>> {
        let sql =
            "SELECT coalesce((SELECT twin FROM stand_ins WHERE raw = photo), photo), path, modified_ns, taken
            FROM files JOIN photos ON photos.id = photo";
        self.all(sql, [], |row| {
            let (photo, path, modified_ns, date): (_, _, _, _) = row.try_into()?;
            Ok(FileRecord {
                photo: PhotoId(photo),
                path: paths::from_bytes(path),
                modified_ns,
                taken: taken(date),
            })
        })
    }

    /// The next files that hold a photo, by id.
    pub fn described_files(&self, after: i64, most: usize) -> Result<Vec<DescribedFile>> {
        let sql = "SELECT photos.id, hash, first_row, regions, width, height, taken, is_raw, masks, checksum,
                files.id, path, size, modified_ns, changed_ns
            FROM files CROSS JOIN photos ON photos.id = files.photo JOIN masks ON masks.photo = photos.id
            WHERE files.id > ? ORDER BY files.id LIMIT ?";
        self.all(sql, (after, most as u32), |row| {
            let ((stored, hash), size) = (with_hash(row)?, (row.get(4)?, row.get(5)?));
            let (taken, is_raw, masks) =
                (taken(row.get(6)?), row.get(7)?, masks_in(&row.get::<_, Vec<u8>>(8)?));
            Ok(DescribedFile {
                id: row.get(10)?,
                path: paths::from_bytes(row.get(11)?),
                stamp: Stamp { size: row.get(12)?, modified_ns: row.get(13)?, changed_ns: row.get(14)? },
                stored,
                photo: NewPhoto { hash, size, taken, is_raw, masks, rows: Vec::new() },
                checksum: row.get(9)?,
            })
        })
    }

    /// What is known of a path: its stamp, and the hash of its photo if it has one.
    pub fn file_at(&self, path: &Path) -> Result<Option<(Stamp, Option<ContentHash>)>> {
        let sql = "SELECT size, modified_ns, changed_ns, hash FROM files LEFT JOIN photos ON photo = photos.id WHERE path = ?";
        let read = |row: &rusqlite::Row| {
            let (size, modified_ns, changed_ns, hash) = row.try_into()?;
            Ok((Stamp { size, modified_ns, changed_ns }, hash))
        };
        Ok(self.all(sql, [paths::to_bytes(path)], read)?.pop())
    }

    pub fn skipped(&self) -> Result<Vec<Skipped>> {
        let sql = "SELECT path, problem FROM files WHERE photo IS NULL AND problem IS NOT NULL ORDER BY path";
        self.all(sql, [], |row| Ok(Skipped { path: paths::from_bytes(row.get(0)?), cause: row.get(1)? }))
    }
}
