//! Merges shards into a library.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};

use serde::Serialize;

use super::Shard;
use super::format::{self, Entry, Notes};
use super::table::TableReader;
use crate::catalog::{Catalog, FileVerdict, NewPhoto, Stamp};
use crate::index::stamp;
use crate::photo_file::ContentHash;
use crate::{IndexEvent, Library, ModelStore, Result, paths};

/// Each commit waits for the disk twice.
const FILES_PER_COMMIT: usize = 2048;

/// What [`Library::import_regions`] did.
#[derive(Debug, Default, Serialize)]
pub struct ImportReport {
    /// Photos that were new to the library.
    pub added: usize,
    /// Files whose photo it had already, or that are copies of others.
    pub known: usize,
}

#[derive(Default)]
struct Batch {
    photos: Vec<NewPhoto>,
    contents: HashSet<ContentHash>,
    files: Vec<(PathBuf, Stamp, FileVerdict)>,
    /// Those that the files lie in.
    folders: HashSet<PathBuf>,
    /// The rows of shards that it comes from.
    rows: usize,
}

impl Batch {
    fn add(&mut self, path: PathBuf, stamp: Stamp, verdict: FileVerdict, folders: &HashSet<PathBuf>) {
        let named = path.ancestors().filter(|&above| folders.contains(above)).last();
        self.folders.extend(named.or(path.parent()).map(Path::to_owned));
        self.files.push((path, stamp, verdict));
    }
}

impl Library {
    /// Opens the library in `folder`. One that has no photos yet takes the extractor of `shards`.
    pub fn create_for(shards: &[Shard], folder: &Path, store: ModelStore) -> Result<Self> {
        let is_blank = Self::open(folder, store.clone())?.is_blank()?;
        Self::create(folder, Shard::features_of(shards).filter(|_| is_blank), store)
    }

    fn is_blank(&self) -> Result<bool> {
        Ok(self.catalog().row_count()? == 0 && self.folders()?.is_empty())
    }

    /// Adds what is new in `shards`, which can be searched at once; [`arrange`](Self::arrange) is left to the
    /// caller. Progress is counted in rows. What was committed before an error or a `stop` stays.
    pub fn import_regions(
        &self,
        shards: &[Shard],
        stop: &AtomicBool,
        report: &mut dyn FnMut(IndexEvent),
    ) -> Result<ImportReport> {
        shards.iter().try_for_each(|shard| shard.expect(self.features(), "the library's vectors are"))?;
        self.forget_lost_rows()?;
        let (mut totals, mut done) = (ImportReport::default(), 0);
        let total = shards.iter().fold(0usize, |total, shard| total.saturating_add(shard.rows));
        std::thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(2);
            let failures = sender.clone();
            scope.spawn(move || self.read(shards, &sender).map_err(|error| drop(failures.send(Err(error)))));
            for batch in batches.into_iter().take_while(|_| !stop.load(Ordering::Relaxed)) {
                let batch: Batch = batch?;
                let photo_files =
                    batch.files.iter().filter(|file| matches!(file.2, FileVerdict::Photo(_))).count();
                done += batch.rows;
                let added = self.merge(batch)?;
                (totals.added, totals.known) = (totals.added + added, totals.known + photo_files - added);
                report(IndexEvent::Progress { done, total });
            }
            Ok::<_, crate::Error>(())
        })?;
        self.pair_twins()?;
        self.describe_pending_work()?;
        Ok(totals)
    }

    /// It ends early if nobody takes its batches.
    fn read(&self, shards: &[Shard], out: &SyncSender<Result<Batch>>) -> Result<()> {
        let (mut batch, mut is_heard) = (Batch::default(), true);
        for shard in shards {
            let table = TableReader::open(&shard.path)?;
            let notes = Notes::of(&table)?;
            let folders = notes.folders().into_iter().filter(|folder| paths::is_plain(folder)).collect();
            for other in notes.others {
                let path = paths::from_text(&other.path);
                if paths::is_plain(&path) {
                    let verdict = other.cause.map_or(FileVerdict::NotAnImage, FileVerdict::Bad);
                    batch.add(path, other.stamp, verdict, &folders);
                }
            }
            format::read_entries(&table, self.features(), |Entry { path, stamp, photo }| {
                batch.add(path, stamp, FileVerdict::Photo(photo.hash), &folders);
                batch.rows += 1 + photo.masks.len();
                batch.photos.extend(batch.contents.insert(photo.hash).then_some(photo));
                is_heard =
                    batch.files.len() < FILES_PER_COMMIT || out.send(Ok(std::mem::take(&mut batch))).is_ok();
                is_heard
            })?;
            if !is_heard {
                return Ok(());
            }
        }
        drop(out.send(Ok(batch)));
        Ok(())
    }

    fn merge(&self, Batch { photos, files, folders, .. }: Batch) -> Result<usize> {
        let catalog = self.catalog();
        let mut covered: HashSet<PathBuf> =
            [catalog.folders()?, catalog.exclusions()?].concat().into_iter().collect();
        let mut new: Vec<PathBuf> = folders.into_iter().collect();
        new.sort();
        new.retain(|folder| !paths::is_within(&covered, folder) && covered.insert(folder.clone()));
        if !new.is_empty() {
            catalog.write(|| new.iter().try_for_each(|folder| catalog.add_folder(folder)))?;
        }
        self.commit(photos, &files, is_news)
    }
}

/// Of two accounts of one path, the one that fits the disk counts, or else the later. So the order of shards does not matter.
fn is_news(catalog: &Catalog, path: &Path, told: Stamp, verdict: &FileVerdict) -> Result<bool> {
    let hash = if let FileVerdict::Photo(hash) = verdict { Some(*hash) } else { None };
    if hash.map_or(Ok(false), |hash| catalog.is_own_picture(&hash))? {
        return Ok(false);
    }
    let Some((known, known_hash)) = catalog.file_at(path)? else { return Ok(true) };
    let on_disk = (known != told).then(|| path.metadata().ok()).flatten().map(|metadata| stamp(&metadata));
    let claim = |stamp: Stamp, hash| {
        let fits =
            on_disk.map(|now| (stamp.still_holds(now), Stamp { changed_ns: None, ..stamp }.still_holds(now)));
        (fits, stamp.changed_ns.unwrap_or(stamp.modified_ns), stamp.modified_ns, hash)
    };
    Ok(claim(told, hash) > claim(known, known_hash))
}
