//! Drives the real binary in temporary folders. All but the ignored tests use `correlogram`, which
//! needs no download.

mod eval;
mod index;
mod keywords;
mod library;
mod model;
mod sandbox;
mod search;
mod trees;
