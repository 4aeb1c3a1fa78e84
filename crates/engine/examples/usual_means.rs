//! Writes the mean region vector and the mean whole-photo vector of a `siglip2` or `dinov2` library.
//!
//! `cargo run --release -p findspot-engine --example usual_means LIBRARY > new.bin`, then move the
//! file to that extractor's `usual_means.bin`. The library should be large and varied.

use std::io::Write;

use findspot_engine::{Library, ModelStore};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("name a library")?;
    let library = Library::open(folder.as_ref(), ModelStore::from_environment()?)?;
    let [whole, region] = library.searcher()?.mean_vectors();
    let bytes: Vec<u8> = region.iter().chain(&whole).flat_map(|value| value.to_le_bytes()).collect();
    Ok(std::io::stdout().write_all(&bytes)?)
}
