//! From a file's bytes to regions and their vectors.
//!
//! [`decode`] gives a [`Photo`]. [`Features`] names the extractors and loads one, and an
//! [`Extractor`] turns the photo into an [`Extraction`].
//!
//! ```no_run
//! use findspot_vision::{Cores, Features, ModelStore, decode};
//!
//! let features = Features::Siglip2;
//! let extractor = features.load(&ModelStore::from_environment()?)?;
//! let photo = decode(&std::fs::read("cat.jpg")?, "cat.jpg".as_ref(), features.short_side())?;
//! for region in extractor.extract(&photo.pixels, &[], Cores::All).regions {
//!     println!("{:?}", region.mask.bounds());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blobworld;
mod colour;
mod contour;
mod correlogram;
mod decode;
mod dinov2;
mod error;
mod extractor;
mod features;
mod geometry;
mod model;
mod nn;
mod outline;
mod patches;
mod pool;
mod resize;
mod siglip2;

pub use colour::Palette;
pub use contour::Ring;
pub use correlogram::colour_histogram;
pub use decode::{
    DecodeError, HEAD_LENGTH, MAX_FILE_BYTES, MemoryBudget, Photo, Reservation, contain_panics, date_taken,
    decode, is_image, is_raw, media_type,
};
pub use error::Error;
pub use extractor::{Cores, Description, Extraction, Extractor, Region};
pub use features::{Features, Metric};
pub use geometry::{Mask, Rect};
pub use model::{ModelProgress, ModelStore};
pub use nn::Kernel;
pub use outline::{Outlines, outlines};
pub use resize::{fit, resize};
pub use siglip2::Vocabulary;

/// An environment variable, unless it is unset or empty.
fn setting(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
