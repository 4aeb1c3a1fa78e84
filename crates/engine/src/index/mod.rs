//! Brings a library up to date with its folders.

mod twins;
mod walk;
mod worker;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::Serialize;

pub(crate) use self::walk::{Bounds, Changes, is_offline, stamp};
use self::worker::Worker;
pub(crate) use self::worker::{read_if_image, refusal};
use crate::catalog::{Catalog, FileVerdict, NewPhoto, Stamp};
use crate::rows::RowWriter;
use crate::{Error, Library, Result, Skipped, paths};

/// The most work that an interruption can lose.
const COMMIT_INTERVAL: Duration = Duration::from_secs(1);

/// Under [`IndexOptions::codes_early`], the new photos that get their codes together.
const CODED_TOGETHER: usize = 4000;

/// News from a run of [`Library::index`].
#[derive(Debug)]
pub enum IndexEvent {
    /// The folders have been walked.
    Scanned,
    /// This many of the new and changed files have been read.
    Progress {
        /// Files read so far.
        done: usize,
        /// Files to read in this run.
        total: usize,
    },
    /// The photos are stored, and the trees are taking them in.
    Arranging,
    /// A file or folder could not be read, and the run goes on.
    Skipped(Skipped),
}

/// How [`Library::index_with`] runs.
#[derive(Default)]
pub struct IndexOptions {
    /// Once this is set, the run commits what it has and returns.
    pub stop: AtomicBool,
    /// If not zero, new photos' thumbnails are cached on the way, under this many bytes.
    pub thumbnail_bytes: u64,
    /// Gives new photos their codes during a long run too, so that searches meanwhile stay fast.
    pub codes_early: bool,
}

/// What a run of [`Library::index`] did.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct IndexReport {
    /// Photos extracted.
    pub added: usize,
    /// New files whose content was known: copies and moves.
    pub copies: usize,
    /// Files that hold the same photo as before.
    pub unchanged: usize,
    /// Files with a photo that are no longer there.
    pub removed: usize,
    /// Images that this run could not read.
    pub skipped: usize,
}

enum Finding {
    Photo(NewPhoto),
    /// The verdict on the file with this place in the list to read.
    File(usize, Result<FileVerdict>),
}

impl Library {
    /// Indexes the new and changed files in `folders`, or in all known folders if none is given,
    /// on every core. What is done is committed as the run goes on.
    pub fn index(&self, folders: &[PathBuf], report: &mut dyn FnMut(IndexEvent)) -> Result<IndexReport> {
        self.index_with(folders, &IndexOptions::default(), report)
    }

    /// [`index`](Self::index), with options. Several runs, in any processes, may go on at once.
    pub fn index_with(
        &self,
        folders: &[PathBuf],
        options: &IndexOptions,
        report: &mut dyn FnMut(IndexEvent),
    ) -> Result<IndexReport> {
        self.forget_lost_rows()?;
        let (roots, bounds, mut changes) = (self.roots(folders)?, self.bounds()?, Changes::default());
        for root in &roots {
            let known = self.catalog().files_under(root)?;
            changes.add(root, known, &bounds);
        }
        report(IndexEvent::Scanned);
        changes.closed.into_iter().map(IndexEvent::Skipped).for_each(&mut *report);
        {
            let catalog = self.catalog();
            catalog.write(|| {
                catalog.replace_mounts(&roots, &changes.mounts)?;
                changes.gone.iter().try_for_each(|(path, _)| catalog.remove_file(path))?;
                if changes.gone.is_empty() { Ok(()) } else { catalog.revise() }
            })?;
        }
        // People look for their newest photos first.
        changes.to_read.sort_by_key(|(_, stamp)| std::cmp::Reverse(stamp.modified_ns / 1_000_000_000));
        let mut totals = self.read_files(&changes.to_read, options, report)?;
        totals.unchanged += changes.unchanged_photos;
        totals.removed = changes.gone.iter().filter(|(_, is_photo)| *is_photo).count();
        if options.stop.load(Ordering::Relaxed) {
            return Ok(totals);
        }
        // Unplaced photos tell of a run that was cut short.
        if !changes.to_read.is_empty() || self.catalog().has_unplaced_photos()? {
            self.pair_twins()?;
        }
        self.arrange(report).map(|()| totals)
    }

    /// Brings the codes, the trees and the semantic clusters up to date, as far as that is due.
    pub fn arrange(&self, report: &mut dyn FnMut(IndexEvent)) -> Result<()> {
        // A library without photos may have no folder to lock.
        if self.catalog().row_count()? == 0 {
            return Ok(());
        }
        self.update_codes(&self.row_writer()?, false)?;
        self.describe_pending_work()?;
        if self.catalog().has_unplaced_photos()? {
            report(IndexEvent::Arranging);
            self.row_writer().and_then(|rows| self.searcher()?.update_trees(&rows))?;
        }
        self.learn_if_due()
    }

    pub(crate) fn forget_lost_rows(&self) -> Result<()> {
        self.row_writer().and_then(|rows| self.catalog().forget_photos_beyond(rows.count()?))
    }

    pub(crate) fn row_writer(&self) -> Result<RowWriter> {
        RowWriter::lock(self.folder(), self.features().dimensions())
    }

    /// The folders to walk, as absolute paths, none inside another. Dropped photos may lie in any.
    fn roots(&self, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut roots = self.add_folders(folders)?;
        if roots.is_empty() || self.catalog().has_files_to_read_again()? {
            roots = self.folders()?;
        }
        if roots.is_empty() {
            return Err(Error::EmptyLibrary(self.folder().to_owned()));
        }
        Ok(paths::outermost(roots))
    }

    fn bounds(&self) -> Result<Bounds> {
        let catalog = self.catalog();
        let (mut excluded, mut mounts) =
            (catalog.exclusions()?, [catalog.folders()?, catalog.mounts()?].concat());
        excluded.push(self.folder().to_owned());
        mounts.sort();
        mounts.dedup();
        Ok(Bounds { excluded, mounts })
    }

    fn read_files(
        &self,
        files: &[(PathBuf, Stamp)],
        options: &IndexOptions,
        report: &mut dyn FnMut(IndexEvent),
    ) -> Result<IndexReport> {
        if files.is_empty() {
            return Ok(IndexReport::default());
        }
        let (worker, next) = (&Worker::new(self, options.thumbnail_bytes)?, &AtomicUsize::new(0));
        report(IndexEvent::Progress { done: 0, total: files.len() });
        std::thread::scope(|scope| {
            let (sender, findings) = mpsc::sync_channel(1024);
            for _ in 0..rayon::current_num_threads() {
                let sender = sender.clone();
                // A failed send means that the writer has stopped on an error.
                scope.spawn(move || {
                    while !options.stop.load(Ordering::Relaxed) {
                        let at = next.fetch_add(1, Ordering::Relaxed);
                        let Some((path, stamp)) = files.get(at) else { return };
                        let verdict = worker.examine(path, stamp.size as u64, |photo| {
                            drop(sender.send(Finding::Photo(photo)))
                        });
                        if sender.send(Finding::File(at, verdict)).is_err() {
                            return;
                        }
                    }
                });
            }
            drop(sender);
            self.store_findings(findings, files, options, report)
        })
    }

    fn store_findings(
        &self,
        findings: Receiver<Finding>,
        files: &[(PathBuf, Stamp)],
        options: &IndexOptions,
        report: &mut dyn FnMut(IndexEvent),
    ) -> Result<IndexReport> {
        let (mut totals, mut done, mut finished) = (IndexReport::default(), 0, false);
        while !finished {
            let (mut photos, mut verdicts) = (Vec::new(), Vec::new());
            let deadline = Instant::now() + COMMIT_INTERVAL;
            while let Some(patience) = deadline.checked_duration_since(Instant::now()).filter(|_| !finished) {
                match findings.recv_timeout(patience) {
                    Ok(Finding::Photo(photo)) => photos.push(photo),
                    Ok(Finding::File(at, verdict)) => {
                        let ((path, stamp), verdict) = (&files[at], verdict?);
                        if let FileVerdict::Photo(hash) = &verdict {
                            let was = self.catalog().photo_at(path)?.map(|(_, hash)| hash);
                            *if was == Some(*hash) { &mut totals.unchanged } else { &mut totals.copies } += 1;
                        }
                        if let FileVerdict::Bad(cause) | FileVerdict::Unreadable(cause) = &verdict {
                            totals.skipped += 1;
                            report(IndexEvent::Skipped(Skipped { path: path.clone(), cause: cause.clone() }));
                        }
                        verdicts.push((path.as_path(), *stamp, verdict));
                        done += 1;
                        report(IndexEvent::Progress { done, total: files.len() });
                    }
                    Err(reason) => finished = reason == RecvTimeoutError::Disconnected,
                }
            }
            let before = totals.added;
            totals.added += self.commit(photos, &verdicts, |_, _, _, _| Ok(true))?;
            if options.codes_early && totals.added / CODED_TOGETHER > before / CODED_TOGETHER {
                self.update_codes(&self.row_writer()?, false)?;
            }
        }
        totals.copies = totals.copies.saturating_sub(totals.added);
        Ok(totals)
    }

    /// Rows reach the disk before the catalog names them, so a crash between the two loses only work.
    /// Returns how many of the photos no other run had stored meanwhile.
    pub(crate) fn commit(
        &self,
        photos: Vec<NewPhoto>,
        verdicts: &[(impl AsRef<Path>, Stamp, FileVerdict)],
        is_wanted: fn(&Catalog, &Path, Stamp, &FileVerdict) -> Result<bool>,
    ) -> Result<usize> {
        if photos.is_empty() && verdicts.is_empty() {
            return Ok(0);
        }
        let (mut rows, catalog, mut new) = (self.row_writer()?, self.catalog(), Vec::new());
        // This also checks the extractor, since rows of another size would wreck the file.
        catalog.read(|| {
            for photo in photos {
                new.extend(catalog.photo_with_hash(&photo.hash)?.is_none().then_some(photo));
            }
            Ok(())
        })?;
        if !new.is_empty() {
            let bytes: Vec<&[u8]> = new.iter().map(|photo| photo.rows.as_slice()).collect();
            rows.write(catalog.row_count()?, &bytes.concat())?;
        }
        catalog.write(|| {
            new.iter().try_for_each(|photo| catalog.add_photo(photo))?;
            // A folder may have been left out since it was walked.
            let [folders, excluded] = [catalog.folders()?, catalog.exclusions()?].map(HashSet::from_iter);
            for (path, stamp, verdict) in verdicts {
                let path = path.as_ref();
                let is_covered = paths::is_within(&folders, path) && !paths::is_within(&excluded, path);
                if is_covered && is_wanted(&catalog, path, *stamp, verdict)? {
                    catalog.set_file(path, *stamp, verdict)?;
                }
            }
            catalog.revise().map(|()| new.len())
        })
    }
}
