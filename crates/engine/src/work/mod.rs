//! The user's work apart from any extractor: as text, and described anew.

mod describe;
mod export;
pub(crate) mod format;
mod import;

use serde::Serialize;

pub use self::import::Work;

/// How much work was written, or was new.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct WorkReport {
    /// Keywords; on import, those that gained an example.
    pub keywords: usize,
    /// Saved searches.
    pub searches: usize,
    /// Entries of the log.
    pub judgements: usize,
}
