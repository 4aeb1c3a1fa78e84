//! Finds damage, and rebuilds what is derived.

use std::fs::{self, File};
use std::path::Path;

use findspot_vision::{ModelProgress, ModelStore};
use rayon::prelude::*;
use serde::Serialize;

use crate::catalog::{self, Catalog, PhotoId};
use crate::rows::{self, Rows};
use crate::{Error, IndexEvent, Library, Result};

/// Photos whose masks are held in memory at once.
const BATCH: usize = 4096;
/// In the squared length of a unit vector. Rounding seldom goes further, and then costs only an extraction.
const SLACK: f32 = 0.02;

/// What [`Library::check`] found.
#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// Photos in the library afterwards.
    pub photos: usize,
    /// Damage that has been mended.
    pub repaired: Vec<String>,
    /// Damage that could not be mended.
    pub lost: Vec<String>,
}

impl Library {
    /// Checks the catalog, every vector and the model; extracts anew what is damaged; and rebuilds
    /// the trees. It takes a folder, since the library may be too damaged to open.
    pub fn check(
        folder: &Path,
        store: ModelStore,
        progress: &mut dyn FnMut(IndexEvent),
    ) -> Result<CheckReport> {
        let mut report = CheckReport::default();
        let open = || Self::open(folder, store.clone());
        let fault = match open().and_then(|library| library.catalog().fault()) {
            Err(Error::DamagedCatalog) => Some("a page cannot be read".into()),
            fault => fault?,
        };
        let was_rescued = fault.is_some();
        fault.map_or(Ok(()), |fault| rescue(folder, &fault, &mut report))?;
        let library = open()?;
        if library.folders()?.is_empty() && library.catalog().row_count()? == 0 {
            let has_rows = folder.join(rows::FILE_NAME).metadata().is_ok_and(|rows| rows.len() > 0);
            report.lost.extend(has_rows.then(|| "the catalog is missing or empty".into()));
            return Ok(report);
        }
        if library.has_unusable_codes()? {
            report.repaired.push("the codes were damaged, or from another version".into());
        }
        report.repaired.extend(library.check_model(&store)?);
        let damaged = library.forget_damaged_photos()?;
        if damaged > 0 {
            report.repaired.push(format!(
                "the vectors of {damaged} photo{} were damaged or missing",
                if damaged == 1 { "" } else { "s" }
            ));
        }
        library.discard_codes();
        library.catalog().void_misshapen_work(rows::row_size(library.features().dimensions()))?;
        // Without trees, nothing reads damaged ones on the way to the new.
        library.row_writer().and_then(|_writer| library.catalog().void_trees())?;
        if library.catalog().has_files_to_read_again()? || was_rescued {
            library.index(&[], progress)?;
        }
        library.describe_pending_work()?;
        report.photos = match library.learn(None) {
            Err(Error::EmptyLibrary(_)) => 0,
            learnt => learnt?.photos,
        };
        Ok(report)
    }

    fn check_model(&self, store: &ModelStore) -> Result<Option<String>> {
        let (sender, steps) = std::sync::mpsc::channel();
        let shown = store.progress.clone();
        let progress = std::sync::Arc::new(move |step| {
            let _ = sender.send(step);
            shown(step);
        });
        self.features().load(&ModelStore { distrusts_cache: true, progress, ..store.clone() })?;
        Ok(steps
            .try_iter()
            .any(|step| step == ModelProgress::Converting)
            .then(|| "the model was damaged or missing".into()))
    }

    /// Their files are left to be read again.
    fn forget_damaged_photos(&self) -> Result<usize> {
        let (writer, catalog) = (self.row_writer()?, self.catalog());
        let (count, mut damaged, mut after) = (writer.count()?, Vec::new(), PhotoId(0));
        let rows = Rows::open(self.folder(), self.features().dimensions(), count)?;
        let slack = self.features().metric().is_cosine().then_some(SLACK);
        loop {
            let batch = catalog.photos_to_check(after, BATCH)?;
            let Some((last, ..)) = batch.last() else { break };
            after = last.id;
            let checksums: Vec<Option<i64>> = (batch.par_iter())
                .map(|(photo, masks, stored)| {
                    let parts =
                        (photo.first_row.saturating_add(photo.regions) < count).then(|| rows.of(photo))?;
                    let checksum = rows::checksum(parts.bytes(), masks);
                    stored
                        .map_or_else(|| parts.is_plausible(masks, slack), |stored| stored == checksum)
                        .then_some(checksum)
                })
                .collect();
            catalog.write(|| {
                for ((photo, _, stored), checksum) in batch.iter().zip(checksums) {
                    match (stored, checksum) {
                        (_, None) => damaged.push(photo.id),
                        (None, Some(checksum)) => catalog.set_checksum(photo.id, checksum)?,
                        _ => {}
                    }
                }
                Ok(())
            })?;
        }
        catalog.write(|| catalog.forget_photos(&damaged)).map(|()| damaged.len())
    }
}

/// Replaces the catalog with what can be read of it, and keeps the damaged one beside it.
fn rescue(folder: &Path, fault: &str, report: &mut CheckReport) -> Result<()> {
    let users = File::create(folder.join(crate::library::USE_LOCK)).map_err(Error::io(folder))?;
    // Another process would go on writing to the old file.
    users.try_lock().map_err(|_| {
        Error::Refused("the catalog is damaged; stop every other findspot, and check again".into())
    })?;
    let (path, draft) =
        (folder.join(catalog::FILE_NAME), tempfile::tempdir_in(folder).map_err(Error::io(folder))?);
    let kept = folder.join(format!("damaged-{}.sqlite", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S")));
    let short = Catalog::rescue(folder, draft.path())?;
    let swap = || {
        fs::copy(&path, &kept)?;
        let log = path.with_extension("sqlite-wal");
        if log.exists() {
            fs::rename(log, kept.with_extension("sqlite-wal"))?;
        }
        fs::rename(draft.path().join(catalog::FILE_NAME), &path)
    };
    swap().map_err(Error::io(&path))?;
    let fault = fault.lines().last().unwrap_or_default();
    report
        .repaired
        .push(format!("the catalog was damaged ({fault}); the old one is kept as {}", kept.display()));
    report.lost.extend(
        short.iter().map(|table| format!("part of the catalog's table of {table} could not be read")),
    );
    Ok(())
}
