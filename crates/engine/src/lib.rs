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
mod error;
pub mod eval;
mod feedback;
mod index;
mod keywords;
mod learn;
mod library;
mod paths;
mod photo_file;
pub mod picture;
mod query;
mod rows;
mod search;
mod semantic;
mod space;
mod specimen;
mod status;
mod trees;
mod words;

pub use browse::{Cluster, Shelf};
pub use error::{Error, Result};
pub use feedback::{Gap, Judgement, Learner, LogReport, SavedSearch, SearchSummary, Verdict};
pub use findspot_vision::{Features, Kernel, Mask, ModelProgress, ModelStore, Rect};
pub use index::{IndexEvent, IndexReport};
pub use keywords::Keyword;
pub use learn::LearnReport;
pub use library::Library;
pub use query::{Filter, Part, Query, SyntaxError, Term};
pub use search::{Hit, HitRegion, Limit, Results, SearchOptions, Searcher, Via};
pub use semantic::KeptOutliers;
pub use status::{Folder, Skipped, Status};

use self::trees::TreeKind;
