//! Makes shards straight from files, with no library, so that many machines can share the work.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use findspot_vision::{Extractor, Features};

use super::Shard;
use super::format::{Entry, Notes, Other, ShardWriter};
use super::table::TableReader;
use crate::catalog::{FileVerdict, NewPhoto, Stamp};
use crate::folders::spelled;
use crate::index::{Bounds, Changes, read_if_image, refusal, stamp};
use crate::output_file::{refuse_among_photos, replace_file};
use crate::{Error, Result, Skipped, path_to_text, paths};

/// The files of some folders that are in no shard yet.
pub struct Backlog {
    /// As a library spells them.
    pub folders: Vec<PathBuf>,
    /// New and changed ones.
    pub files: Vec<PathBuf>,
    /// Files that earlier shards hold as they are now.
    pub done: usize,
    /// The images among those that could not be read, and folders that cannot be.
    pub skipped: Vec<Skipped>,
}

impl Backlog {
    /// Walks `folders` as indexing does, and creates the folder of `shards` if need be.
    pub fn new(folders: &[PathBuf], shards: &Path, features: Features) -> Result<Self> {
        let found =
            |folder: &PathBuf| folder.metadata().map_err(Error::io(folder)).and_then(|_| spelled(folder));
        let folders = paths::outermost(folders.iter().map(found).collect::<Result<_>>()?);
        refuse_among_photos(shards)?;
        let (bounds, mut changes) =
            (Bounds { excluded: vec![spelled(shards)?], mounts: Vec::new() }, Changes::default());
        if folders.iter().any(|folder| folder.starts_with(&bounds.excluded[0])) {
            return Err(Error::AmongPhotos(shards.to_owned()));
        }
        std::fs::create_dir_all(shards).map_err(Error::io(shards))?;
        folders.iter().for_each(|folder| changes.add(folder, HashMap::new(), &bounds));

        // A file's time of change may differ from one machine to the next.
        let mut waiting: HashMap<PathBuf, [i64; 2]> = changes
            .to_read
            .into_iter()
            .map(|(path, stamp)| (path, [stamp.size, stamp.modified_ns]))
            .collect();
        let (total, mut skipped) = (waiting.len(), changes.closed);
        let mut strike =
            |path: &Path, stamp| waiting.get(path) == Some(&stamp) && waiting.remove(path).is_some();
        for shard in Shard::found_in(shards)? {
            shard.expect(features, "this run's vectors are")?;
            let table = TableReader::open(&shard.path)?;
            table.read(
                ["region", "path", "file_size", "modified_ns"],
                |[region, path, size, modified]| {
                    if let (Some(0), Some(path), Some(size), Some(modified)) =
                        (region.integer(), path.text(), size.integer(), modified.integer())
                    {
                        strike(&paths::from_text(path), [size, modified]);
                    }
                    Ok(true)
                },
            )?;
            for Other { path, stamp, cause } in Notes::of(&table)?.others {
                let path = paths::from_text(&path);
                if strike(&path, [stamp.size, stamp.modified_ns]) {
                    skipped.extend(cause.map(|cause| Skipped { path, cause }));
                }
            }
        }
        let mut files: Vec<PathBuf> = waiting.into_keys().collect();
        files.sort();
        Ok(Self { folders, done: total - files.len(), files, skipped })
    }

    /// Puts a shard into a folder of them, under a name that its content gives. It is whole or absent.
    pub fn store(shard: &[u8], shards: &Path) -> Result<()> {
        let path = shards.join(format!("{}.parquet", &blake3::hash(shard).to_hex()[..32]));
        replace_file(&path, |out| out.write_all(shard).map_err(Error::io(&path)))
    }
}

/// Gathers the files of one shard.
pub struct ShardMaker {
    features: Features,
    entries: Vec<Entry>,
    others: Vec<Other>,
    skipped: Vec<Skipped>,
}

impl ShardMaker {
    /// With no file yet.
    pub fn new(features: Features) -> Self {
        Self { features, entries: Vec::new(), others: Vec::new(), skipped: Vec::new() }
    }

    /// Extracts one file on one core.
    pub fn add(&mut self, path: &Path, extractor: &dyn Extractor) {
        let Some(stamp) = self.stamp_of(path) else { return };
        let extract = || {
            let (file, _room) = read_if_image(path, stamp.size as u64)?;
            let photo = file.decode(self.features.short_side()).map_err(refusal)?;
            Ok(NewPhoto::extracted(extractor, &file, file.hash(), &photo))
        };
        match extract() {
            Ok(photo) => self.entries.push(Entry { path: path.to_owned(), stamp, photo }),
            // It stays out of the shard, so the next run tries again.
            Err(FileVerdict::Unreadable(cause)) => {
                self.skipped.push(Skipped { path: path.to_owned(), cause })
            }
            Err(FileVerdict::Bad(cause)) => self.note(path, stamp, Some(cause)),
            Err(_) => self.note(path, stamp, None),
        }
    }

    /// Notes a file as an image that cannot be read, without opening it.
    pub fn refuse(&mut self, path: &Path, cause: String) {
        if let Some(stamp) = self.stamp_of(path) {
            self.note(path, stamp, Some(cause));
        }
    }

    /// A file that has none is skipped.
    fn stamp_of(&mut self, path: &Path) -> Option<Stamp> {
        let skip =
            |error: io::Error| self.skipped.push(Skipped { path: path.to_owned(), cause: error.to_string() });
        path.metadata().map(|metadata| stamp(&metadata)).map_err(skip).ok()
    }

    fn note(&mut self, path: &Path, stamp: Stamp, cause: Option<String>) {
        self.skipped.extend(cause.clone().map(|cause| Skipped { path: path.to_owned(), cause }));
        self.others.push(Other { path: path_to_text(path), stamp, cause });
    }

    /// Writes the shard, whose files lie in `folders`. Returns how many held a photo, and the images that could not be read.
    pub fn finish(self, folders: &[PathBuf], out: impl Write + Send) -> io::Result<(usize, Vec<Skipped>)> {
        let mut shard = ShardWriter::new(out, self.features)?;
        shard.write(&self.entries)?;
        shard.finish(folders, self.others).map(|()| (self.entries.len(), self.skipped))
    }
}
