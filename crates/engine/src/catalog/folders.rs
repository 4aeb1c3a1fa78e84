//! The folders that are indexed, left out, or liable to go offline.

use std::path::{Path, PathBuf};

use super::Catalog;
use crate::{Result, paths};

/// With the values of [`under`].
pub(super) const IS_UNDER: &str = "(path = ?1 OR path BETWEEN ?2 AND ?3)";

/// `root`, and the bounds between which the paths below it sort.
pub(super) fn under(root: &Path) -> [Vec<u8>; 3] {
    let inside = paths::to_bytes(&root.join("")).to_vec();
    // No name is this long.
    let last = [&inside[..], &[0xff; 1024]].concat();
    [paths::to_bytes(root).to_vec(), inside, last]
}

impl Catalog {
    fn paths_in(&self, table: &str) -> Result<Vec<PathBuf>> {
        self.all(&format!("SELECT path FROM {table} ORDER BY path"), [], |row| {
            Ok(paths::from_bytes(row.get(0)?))
        })
    }

    fn add_path(&self, table: &str, path: &Path) -> Result<()> {
        self.run(&format!("INSERT OR IGNORE INTO {table} VALUES (?)"), [paths::to_bytes(path)]).map(drop)
    }

    fn remove_under(&self, table: &str, root: &Path) -> Result<usize> {
        self.run(&format!("DELETE FROM {table} WHERE {IS_UNDER}"), under(root))
    }

    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        self.paths_in("folders")
    }

    pub fn add_folder(&self, path: &Path) -> Result<()> {
        self.add_path("folders", path)
    }

    /// Forgets all that is in or below `root`, but for its photos' rows. Returns how many files held a photo.
    pub fn remove_folder(&self, root: &Path) -> Result<usize> {
        let photos: u32 =
            self.one(&format!("SELECT count(photo) FROM files WHERE {IS_UNDER}"), under(root))?;
        ["folders", "mounts", "files"]
            .iter()
            .try_for_each(|table| self.remove_under(table, root).map(drop))?;
        self.revise().map(|()| photos as usize)
    }

    pub fn exclusions(&self) -> Result<Vec<PathBuf>> {
        self.paths_in("exclusions")
    }

    pub fn add_exclusion(&self, path: &Path) -> Result<()> {
        self.add_path("exclusions", path)
    }

    /// Whether there was one.
    pub fn remove_exclusion(&self, path: &Path) -> Result<bool> {
        Ok(self.run("DELETE FROM exclusions WHERE path = ?", [paths::to_bytes(path)])? > 0)
    }

    pub fn mounts(&self) -> Result<Vec<PathBuf>> {
        self.paths_in("mounts")
    }

    pub fn replace_mounts(&self, roots: &[PathBuf], mounts: &[PathBuf]) -> Result<()> {
        let is_walked = |mount: &PathBuf| roots.iter().any(|root| mount.starts_with(root) && mount != root);
        for stale in self.mounts()?.into_iter().filter(|mount| is_walked(mount) && !mounts.contains(mount)) {
            self.run("DELETE FROM mounts WHERE path = ?", [paths::to_bytes(&stale)])?;
        }
        mounts.iter().filter(|mount| is_walked(mount)).try_for_each(|mount| self.add_path("mounts", mount))
    }
}
