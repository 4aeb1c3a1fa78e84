//! What can go wrong with a model or a request to it.

use std::io;
use std::path::{Path, PathBuf};

/// A failure to get or run an extractor.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each case is")]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "cannot get the model: {cause}\nTo work without a download, put {} from {page} in a folder \
         and set FINDSPOT_MODEL_DIR to it; or index with --features correlogram, which needs no model.",
        files.join(" and ")
    )]
    ModelUnavailable { cause: String, files: Vec<&'static str>, page: String },
    #[error("the model is not on this machine yet")]
    ModelNotReady,
    #[error("the model file {} is damaged: {cause}", path.display())]
    DamagedModel { path: PathBuf, cause: String },
    #[error("this user has no cache folder; set FINDSPOT_CACHE to a folder for models")]
    NoCacheFolder,
    #[error("FINDSPOT_KERNEL is {wanted:?}, but this processor runs only: {}", available.join(", "))]
    UnknownKernel { wanted: String, available: Vec<&'static str> },
    #[error(
        "{0} cannot search by text. Name an example with `findspot keyword add WORD like:PHOTO#N` and \
         search keyword:WORD, or index into a new library with --features siglip2"
    )]
    NoText(&'static str),
    #[error("the text is too long: the model reads {limit} tokens, about {} words", limit * 3 / 4)]
    TextTooLong { limit: usize },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn damaged_model(path: &Path, cause: impl Into<String>) -> Self {
        Self::DamagedModel { path: path.to_owned(), cause: cause.into() }
    }
}
