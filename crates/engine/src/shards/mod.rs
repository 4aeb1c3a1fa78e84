//! Regions as Parquet files, to carry them between machines and into other tools. `docs/exchange.md` has the format.

mod export;
mod extract;
mod format;
mod import;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use findspot_vision::Features;
use walkdir::WalkDir;

pub use self::export::ExportReport;
pub use self::extract::{Backlog, ShardMaker};
use self::format::Notes;
pub use self::import::ImportReport;
use self::table::TableReader;
use crate::{Error, Result};

/// A Parquet file of regions, whose columns have been checked.
pub struct Shard {
    path: PathBuf,
    /// `None` if it holds nothing that tells.
    features: Option<Features>,
    rows: usize,
}

impl Shard {
    /// Each of `paths` is a shard, or a folder whose `.parquet` files are. All are of one extractor.
    pub fn all_in(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut shards = Vec::new();
        for path in paths {
            let found = Self::found_in(path)?;
            if found.is_empty() {
                return Err(Error::BadFile { path: path.clone(), cause: "it holds no .parquet file".into() });
            }
            shards.extend(found);
        }
        if let Some(features) = Self::features_of(&shards) {
            shards.iter().try_for_each(|shard| shard.expect(features, "the shards before it are"))?;
        }
        Ok(shards)
    }

    fn found_in(path: &Path) -> Result<Vec<Self>> {
        let is_seen = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut shards = Vec::new();
        for entry in
            WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_seen)
        {
            let entry = entry.map_err(|error| {
                let place = error.path().unwrap_or(path).to_owned();
                Error::io(&place)(
                    error
                        .into_io_error()
                        .unwrap_or_else(|| std::io::Error::other("a link leads in a circle")),
                )
            })?;
            let is_named =
                entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("parquet"));
            if entry.file_type().is_file() && (is_named || entry.depth() == 0) {
                shards.push(Self::open(entry.into_path())?);
            }
        }
        Ok(shards)
    }

    fn open(path: PathBuf) -> Result<Self> {
        let table = TableReader::open(&path)?;
        let features = format::features_of(&table, &Notes::of(&table)?)?;
        Ok(Self { rows: table.rows(), path, features })
    }

    /// The extractor of some shards that were opened together.
    pub fn features_of(shards: &[Self]) -> Option<Features> {
        shards.iter().find_map(|shard| shard.features)
    }

    fn expect(&self, wanted: Features, others: &str) -> Result<()> {
        match self.features.filter(|&own| own != wanted) {
            Some(own) => Err(Error::BadFile {
                path: self.path.clone(),
                cause: format!(
                    "it is from the extractor {}, and {others} from {}",
                    own.name(),
                    wanted.name()
                ),
            }),
            None => Ok(()),
        }
    }
}
