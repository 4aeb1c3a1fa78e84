//! A [`Library`] of photos: indexing it, and searching it with a [`Query`].
//!
//! ```no_run
//! use findspot_engine::{Library, ModelStore, Query, SearchOptions};
//!
//! let library = Library::create("my-library".as_ref(), None, ModelStore::from_environment()?)?;
//! library.index(&["Pictures".into()], &mut |_| ())?;
//! let query = Query::parse("bicycle AND NOT person")?;
//! for hit in library.searcher()?.search(&query, &SearchOptions::default())?.hits {
//!     println!("{:.2} {}", hit.score, hit.path.display());
//! }
//! # Ok::<(), findspot_engine::Error>(())
//! ```

mod browse;
mod catalog;
mod check;
mod coco;
mod codes;
mod error;
pub mod eval;
mod feedback;
mod file_cache;
mod folders;
#[cfg(test)]
mod fuzz;
mod index;
mod keywords;
mod learn;
mod library;
mod output_file;
mod paths;
mod photo_file;
mod photo_name;
pub mod picture;
mod query;
mod recent;
mod rows;
mod search;
mod semantic;
mod shards;
mod source;
mod space;
mod specimen;
mod status;
mod thumbnail;
mod timeline;
mod trees;
mod words;
mod work;

pub use browse::{Cluster, Shelf};
pub use check::CheckReport;
pub use coco::{Coco, CocoOptions, CocoReport};
pub use error::{Error, Result};
pub use feedback::{Gap, Judgement, Learner, LogReport, SavedSearch, SearchSummary, Verdict};
pub use findspot_vision::{
    Error as VisionError, Features, Kernel, Mask, ModelProgress, ModelStore, Rect, Ring,
};
pub use index::{IndexEvent, IndexOptions, IndexReport};
pub use keywords::Keyword;
pub use learn::LearnReport;
pub use library::Library;
pub use paths::path_to_text;
pub use photo_file::PhotoFile;
pub use photo_name::{ContentId, PhotoName};
pub use query::{Filter, Part, Query, SyntaxError, Term};
pub use search::{Hit, HitRegion, Limit, Results, SearchOptions, Searcher, Via};
pub use semantic::KeptOutliers;
pub use shards::{Backlog, ExportReport, ImportReport, Shard, ShardMaker};
pub use source::MAX_UPLOAD_BYTES;
pub use status::{Folder, Skipped, Status};
pub use thumbnail::{Original, Size};
pub use timeline::Photo;
pub use work::{Work, WorkReport};

use self::trees::TreeKind;

/// What these locks guard stays sound if a holder panics.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
