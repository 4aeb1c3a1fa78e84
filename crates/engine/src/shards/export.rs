//! Writes a whole library as one shard.

use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::format::{Entry, ShardWriter};
use crate::rows::Rows;
use crate::{Error, Library, Result};

/// About 10 MB of vectors.
const FILES_PER_GROUP: usize = 1024;

/// What [`Library::export_regions`] wrote.
#[derive(Debug, Default, Serialize)]
pub struct ExportReport {
    /// Files with a photo. Each copy has rows of its own.
    pub files: usize,
    /// Their regions.
    pub regions: usize,
}

impl Library {
    /// Writes every photo's regions as Parquet, and tells `progress` how many of how many are done.
    pub fn export_regions(
        &self,
        path: &Path,
        progress: &mut dyn FnMut(usize, usize),
    ) -> Result<ExportReport> {
        self.write_file(path, |out| self.write_shard(out, path, progress))
    }

    fn write_shard(
        &self,
        out: &mut (dyn Write + Send),
        path: &Path,
        progress: &mut dyn FnMut(usize, usize),
    ) -> Result<ExportReport> {
        let (catalog, mut report) = (self.catalog(), ExportReport::default());
        catalog.read(|| {
            let count = Some(catalog.row_count()?).filter(|&count| count > 0);
            let count = count.ok_or_else(|| Error::EmptyLibrary(self.folder().to_owned()))?;
            let total = catalog.photos_after(crate::catalog::PhotoId(0))?;
            let rows = Rows::open(self.folder(), self.features().dimensions(), count)?;
            let (mut shard, mut after) =
                (ShardWriter::new(out, self.features()).map_err(Error::io(path))?, 0);
            loop {
                let mut entries = Vec::new();
                for mut file in catalog.described_files(after, FILES_PER_GROUP)? {
                    file.photo.rows = rows.of(&file.stored).bytes().to_vec();
                    if file.checksum.is_some_and(|stored| stored != file.photo.checksum()) {
                        let damaged = file.path.display();
                        return Err(Error::Refused(format!(
                            "the vectors of {damaged} are damaged; run `findspot check`"
                        )));
                    }
                    (after, report.regions) = (file.id, report.regions + file.stored.regions);
                    entries.push(Entry { path: file.path, stamp: file.stamp, photo: file.photo });
                }
                if entries.is_empty() {
                    return shard.finish(&catalog.folders()?, Vec::new()).map_err(Error::io(path));
                }
                shard.write(&entries).map_err(Error::io(path))?;
                report.files += entries.len();
                progress(report.files, total.max(report.files));
            }
        })?;
        Ok(report)
    }
}
