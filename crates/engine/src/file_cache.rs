//! A folder of files that can be made again, kept under a size.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use crate::locked;

/// Backup tools pass over a folder with this file, and so does indexing.
pub(crate) const TAG_NAME: &str = "CACHEDIR.TAG";
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";
/// A use is noted no more often than this, so that reading seldom writes.
const USE_PRECISION: Duration = Duration::from_secs(600);

pub(crate) struct FileCache {
    folder: PathBuf,
    /// Unknown until the first write.
    bytes: Mutex<Option<u64>>,
}

impl FileCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, bytes: Mutex::default() }
    }

    /// `name` starts with two hex digits, which spread the files over folders.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(&name[..2]).join(name)
    }

    pub fn get(&self, name: &str) -> Option<Vec<u8>> {
        let (mut file, mut content) = (File::open(self.path(name)).ok()?, Vec::new());
        file.read_to_end(&mut content).ok()?;
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > USE_PRECISION) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(content)
    }

    /// Drops the files unused for longest once all take more than `most_bytes`.
    pub fn put(&self, name: &str, content: &[u8], most_bytes: u64) -> io::Result<()> {
        let (path, size) = (self.path(name), content.len() as u64);
        if size > most_bytes {
            return Ok(());
        }
        let shard = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(shard)?;
        {
            let mut bytes = locked(&self.bytes);
            let held = match *bytes {
                Some(held) if held + size <= most_bytes => held,
                None => fs::write(self.folder.join(TAG_NAME), TAG).map(|()| self.trim(most_bytes - size))?,
                // With room to spare, or every write would list the folder.
                _ => self.trim((most_bytes - size) / 10 * 9),
            };
            *bytes = Some(held + size);
        }
        let mut draft = tempfile::NamedTempFile::new_in(shard)?;
        draft.write_all(content)?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    }

    /// Returns the bytes that are left.
    fn trim(&self, most_bytes: u64) -> u64 {
        let mut files = files_in(&self.folder);
        let mut held: u64 = files.iter().map(|file| file.1).sum();
        files.sort_unstable();
        for (_, size, path) in files {
            if held > most_bytes && fs::remove_file(path).is_ok() {
                held -= size;
            }
        }
        held
    }
}

fn files_in(folder: &Path) -> Vec<(SystemTime, u64, PathBuf)> {
    let describe = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.into_path()))
    };
    walkdir::WalkDir::new(folder).min_depth(2).into_iter().flatten().filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_under_its_size_and_keeps_what_was_used_last() {
        let folder = tempfile::tempdir().unwrap();
        let name = |number: u64| format!("{number:02x}");
        let cache = FileCache::new(folder.path().into());
        for number in 0..10 {
            cache.put(&name(number), &[7; 100], 1000).unwrap();
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number);
            File::options()
                .write(true)
                .open(cache.path(&name(number)))
                .unwrap()
                .set_modified(long_ago)
                .unwrap();
        }
        assert_eq!(cache.get(&name(0)), Some(vec![7; 100]));
        // A later process counts what an earlier one left.
        let cache = FileCache::new(folder.path().into());
        for number in 10..15 {
            cache.put(&name(number), &[7; 100], 1000).unwrap();
            assert!(files_in(folder.path()).iter().map(|file| file.1).sum::<u64>() <= 1000);
        }
        assert!(
            cache.get(&name(0)).is_some() && cache.get(&name(1)).is_none() && cache.get(&name(14)).is_some()
        );
    }
}
