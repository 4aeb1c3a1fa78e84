//! Getting a model's files, and keeping them in a form that maps straight from disk.

mod checkpoint;
mod converter;
mod download;
mod packed;
mod seal;
mod store;

pub(crate) use checkpoint::Checkpoint;
pub(crate) use converter::{BlockNames, Converter, Form};
pub(crate) use packed::{Array, Packed, PackedWriter};
pub(crate) use store::{Model, SourceFile};
pub use store::{ModelProgress, ModelStore};
