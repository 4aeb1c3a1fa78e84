//! Drives the real binary in temporary folders. Only the ignored tests need a download.

mod eval;
mod feedback;
mod index;
mod keywords;
mod library;
mod model;
mod sandbox;
mod search;
mod semantic;
mod trees;
