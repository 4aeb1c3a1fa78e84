//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};

use findspot_vision::DecodeError;

use crate::{PhotoName, SyntaxError};

/// The result of most calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Each message is complete, and says what to do where there is something to do.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each case is")]
pub enum Error {
    // What the user asked for cannot be done.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("{}: {cause}", path.display())]
    BadPhoto { path: PathBuf, cause: DecodeError },
    #[error("{0} is not a photo of this library")]
    NoSuchPhoto(PhotoName),
    #[error("{} is offline, or has changed since it was indexed", .0.display())]
    Offline(PathBuf),
    #[error("{photo} has regions 1 to {count}, and no region {asked}")]
    NoSuchRegion { photo: PhotoName, asked: usize, count: usize },
    #[error("there is no cluster {0}; `findspot clusters` lists them")]
    NoSuchCluster(u32),
    #[error("cluster {0} is from before the last rebuild; it still works as the term cluster:{0}")]
    RetiredCluster(u32),
    #[error("{0}")]
    Refused(String),
    #[error("there is no saved search {0:?}; `findspot searches` lists them")]
    NoSuchSearch(String),
    #[error("there is no keyword {0:?}; `findspot keyword list` lists them")]
    NoSuchKeyword(String),
    #[error("the library {} has no photos yet; add some with `findspot index FOLDER`", .0.display())]
    EmptyLibrary(PathBuf),
    #[error("{} holds photos, and findspot needs a folder of its own", .0.display())]
    AmongPhotos(PathBuf),
    #[error("{} is one of your photos; write somewhere else", .0.display())]
    WouldOverwritePhoto(PathBuf),
    #[error("{0} has no example within reach; index the folder that its photos came from")]
    Undescribed(String),
    #[error("{}: {cause}", path.display())]
    BadFile { path: PathBuf, cause: String },

    // The library, the model or the machine is at fault.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Vision(#[from] findspot_vision::Error),
    #[error("the library's catalog is damaged; run `findspot check`")]
    DamagedCatalog,
    #[error("the library's catalog failed: {0}")]
    Catalog(rusqlite::Error),
    #[error("another findspot has changed the library's extractor; run the command again")]
    Switched,
    #[error("{} is not a findspot catalog", .0.display())]
    NotALibrary(PathBuf),
    #[error("the library {} has {found}, and this findspot reads {known}; it needs a newer findspot", path.display())]
    NewerLibrary { path: PathBuf, found: String, known: String },
    #[error("{} is missing or cut short; `findspot index` rebuilds it", .0.display())]
    RowsLost(PathBuf),
    #[error("another findspot is building the trees of {}; try again in a moment", .0.display())]
    Busy(PathBuf),
    #[error("this user has no data folder; name a library with --library")]
    NoDataFolder,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseCorrupt) => Self::DamagedCatalog,
            _ => Self::Catalog(error),
        }
    }
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
