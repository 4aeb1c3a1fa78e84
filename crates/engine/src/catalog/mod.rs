//! The SQLite database that says what a library holds.

mod clusters;
mod examples;
mod files;
mod folders;
mod keywords;
mod microclusters;
mod photos;
mod pool;
mod repair;
mod searches;
mod work;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use findspot_vision::Features;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::clusters::{Exemplar, Placement, StoredNode};
pub(crate) use self::files::{FileRecord, FileVerdict, KnownFile, Stamp};
pub(crate) use self::photos::{NewPhoto, PhotoId, StoredPhoto};
pub(crate) use self::pool::{Lease, Pool};
pub(crate) use self::searches::{LogState, Logged, SearchId, StoredTerm};
use crate::{Error, Result};

pub(crate) const FILE_NAME: &str = "catalog.sqlite";
/// Covers every file in the library's folder.
pub(crate) const FORMAT_VERSION: u32 = 2;
/// From each format to the next.
const MIGRATIONS: [&str; FORMAT_VERSION as usize - 1] = [include_str!("to_format_2.sql")];
const PATIENCE: Duration = Duration::from_secs(60);
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"fspt");

/// One connection.
pub(crate) struct Catalog(Connection, Arc<Common>);

/// What the connections of one library share.
#[derive(Default)]
struct Common {
    /// Writers queue here, since SQLite would have them poll.
    writing: Mutex<()>,
    /// The extractor that this process works with. No transaction runs once the catalog has another.
    features: OnceLock<Features>,
}

/// A column of JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

fn to_words<T: bytemuck::Pod>(numbers: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(numbers).to_vec()
}

fn from_words<T: bytemuck::Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

impl Catalog {
    /// Opens the catalog in `folder`, creating it for `features` if there is none.
    pub fn open(folder: &Path, features: Features) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let catalog = Self(Connection::open(&path)?, Arc::default());
        catalog.0.busy_timeout(PATIENCE)?;
        let identity = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
            FROM pragma_application_id, pragma_user_version";
        match catalog.0.query_row(identity, [], |row| <(i32, u32, u32)>::try_from(row)) {
            Ok((APPLICATION_ID, FORMAT_VERSION, _)) => {}
            Ok((APPLICATION_ID, version, _)) if version > FORMAT_VERSION => {
                let [found, known] = [version, FORMAT_VERSION].map(|version| format!("format {version}"));
                return Err(Error::NewerLibrary { path: folder.to_owned(), found, known });
            }
            Ok((APPLICATION_ID, 1.., _)) => catalog.migrate()?,
            Ok((0, 0, 0)) => catalog.create(features)?,
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
                return Err(error.into());
            }
            _ => return Err(Error::NotALibrary(path)),
        }
        catalog.configured()
    }

    /// A further connection to a catalog that is open.
    fn reopen(folder: &Path, common: Arc<Common>) -> Result<Self> {
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
        Self(Connection::open_with_flags(folder.join(FILE_NAME), flags)?, common).configured()
    }

    fn configured(self) -> Result<Self> {
        self.0.busy_timeout(PATIENCE)?;
        self.0.set_prepared_statement_cache_capacity(64);
        self.0.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;")?;
        Ok(self)
    }

    fn migrate(&self) -> Result<()> {
        self.write(|| {
            // Another process may have got here first.
            let version = self.one::<u32>("PRAGMA user_version", [])?;
            MIGRATIONS.iter().skip(version as usize - 1).try_for_each(|step| self.0.execute_batch(step))?;
            Ok(self.0.pragma_update(None, "user_version", FORMAT_VERSION.max(version))?)
        })
    }

    /// Stands in for a library that does not exist yet.
    pub fn empty() -> Result<Self> {
        let catalog = Self(Connection::open_in_memory()?, Arc::default());
        catalog.create(Features::default())?;
        Ok(catalog)
    }

    fn create(&self, features: Features) -> Result<()> {
        self.0.pragma_update(None, "journal_mode", "WAL")?;
        self.write(|| {
            // Another process may have got here first.
            if self.one::<u32>("PRAGMA user_version", [])? == 0 {
                self.0.execute_batch(include_str!("schema.sql"))?;
                self.0.execute(
                    "INSERT INTO library (features, features_version) VALUES (?, ?)",
                    (features.name(), features.version()),
                )?;
                self.0.pragma_update(None, "application_id", APPLICATION_ID)?;
                self.0.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            Ok(())
        })
    }

    /// A copy in `folder`, with no keyword or search.
    pub fn copy_without_work(&self, folder: &Path, features: Features) -> Result<Self> {
        self.run("VACUUM INTO CAST(? AS TEXT)", [crate::paths::to_bytes(&folder.join(FILE_NAME))])?;
        let copy = Self::open(folder, features)?;
        copy.0.execute_batch("PRAGMA journal_mode = WAL; DELETE FROM keywords; DELETE FROM searches")?;
        Ok(copy)
    }

    /// The name and version of the library's extractor.
    pub fn features(&self) -> Result<(String, u32)> {
        Ok(self.0.query_row("SELECT features, features_version FROM library", [], |row| row.try_into())?)
    }

    /// From now on, transactions fail if the library changes to another extractor.
    pub fn expect_features(&self, features: Features) {
        self.1.features.get_or_init(|| features);
    }

    pub fn check_features(&self) -> Result<()> {
        let Some(expected) = self.1.features.get() else { return Ok(()) };
        let has: String = self.one("SELECT features FROM library", [])?;
        if has == expected.name() { Ok(()) } else { Err(Error::Switched) }
    }

    pub fn revision(&self) -> Result<i64> {
        self.one("SELECT revision FROM library", [])
    }

    /// Tells those who hold a searcher that the photos, or what is derived from them, have changed.
    pub fn revise(&self) -> Result<()> {
        self.run("UPDATE library SET revision = revision + 1", []).map(drop)
    }

    /// Makes all of the changes in `work` durable, or none.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _turn = crate::locked(&self.1.writing);
        self.transaction(TransactionBehavior::Immediate, work)
    }

    /// Shows `work` the catalog as it was at one moment.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Deferred, work)
    }

    fn transaction<T>(&self, behavior: TransactionBehavior, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.0, behavior)?;
        self.check_features()?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(parameters)?)
    }

    fn one<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<T> {
        Ok(self.0.prepare_cached(sql)?.query_row(parameters, |row| row.get(0))?)
    }

    fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>()?)
    }
}
