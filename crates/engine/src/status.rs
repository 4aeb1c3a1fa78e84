//! What a library holds.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::index::is_offline;
use crate::{Library, Result, catalog, paths};

/// Counts for a whole library.
#[derive(Debug, Serialize)]
pub struct Status {
    /// The library's folder.
    #[serde(serialize_with = "paths::serialize")]
    pub library: PathBuf,
    /// The version of its format.
    pub format: u32,
    /// The name of its extractor.
    pub features: &'static str,
    /// Distinct contents.
    pub photos: usize,
    /// Files that hold a photo; more than `photos` when there are copies.
    pub files: usize,
    /// Regions in all photos.
    pub regions: usize,
    /// Photos whose every file lies in an offline folder.
    pub offline: usize,
    /// Images that could not be read.
    pub skipped: usize,
    /// The library's size on disk.
    pub bytes: u64,
    /// What was indexed, and any drive inside those that is offline.
    pub folders: Vec<Folder>,
    /// Folders inside those that are left out.
    #[serde(serialize_with = "paths::serialize_all")]
    pub excluded: Vec<PathBuf>,
}

/// A folder that was indexed.
#[derive(Debug, Serialize)]
pub struct Folder {
    /// Its absolute path.
    #[serde(serialize_with = "paths::serialize")]
    pub path: PathBuf,
    /// Whether it is missing or empty now, as when a drive is not mounted.
    pub offline: bool,
}

/// A file or folder that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Skipped {
    /// Its absolute path.
    #[serde(flatten, serialize_with = "paths::serialize_exactly")]
    pub path: PathBuf,
    /// Why.
    pub cause: String,
}

impl Library {
    /// Counts what the library holds.
    pub fn status(&self) -> Result<Status> {
        let catalog = self.catalog();
        let (photos, files, folders, skipped) = catalog.read(|| {
            Ok((catalog.photos()?, catalog.photo_files()?, catalog.folders()?, catalog.skipped()?))
        })?;
        let folder = |path: PathBuf| Folder { offline: is_offline(&path), path };
        let has_photos = |mount: &Folder| files.iter().any(|file| file.path.starts_with(&mount.path));
        let mounts = catalog.mounts()?.into_iter().filter(|mount| !folders.contains(mount)).map(folder);
        let mounts: Vec<Folder> = mounts.filter(|mount| mount.offline && has_photos(mount)).collect();
        let folders: Vec<Folder> = folders.into_iter().map(folder).chain(mounts).collect();
        let is_online =
            |path: &PathBuf| !folders.iter().any(|folder| folder.offline && path.starts_with(&folder.path));
        let online: HashSet<_> =
            files.iter().filter(|file| is_online(&file.path)).map(|file| file.photo).collect();
        let entries = self.folder().read_dir().into_iter().flatten().flatten();
        Ok(Status {
            library: self.folder().to_owned(),
            format: catalog::FORMAT_VERSION,
            features: self.features().name(),
            photos: photos.len(),
            files: files.len(),
            regions: photos.iter().map(|photo| photo.regions).sum(),
            offline: photos.len() - online.len(),
            skipped: skipped.len(),
            bytes: entries
                .filter_map(|entry| entry.metadata().ok())
                .filter(|file| file.is_file())
                .map(|file| file.len())
                .sum(),
            folders,
            excluded: catalog.exclusions()?,
        })
    }

    /// The images that could not be read.
    pub fn skipped(&self) -> Result<Vec<Skipped>> {
        self.catalog().skipped()
    }
}
