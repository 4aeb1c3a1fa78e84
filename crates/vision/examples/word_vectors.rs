//! Writes the vectors of `src/siglip2/words.txt`. Run it after changing that list:
//!
//! `cargo run --release -p findspot-vision --example word_vectors > new.bin`, then move the file to
//! `src/siglip2/word_vectors.bin`.

use std::io::Write;

use findspot_mining::vector::quantize;
use findspot_vision::{Cores, Features, ModelStore, Vocabulary};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let extractor = Features::Siglip2.load(&ModelStore::from_environment()?)?;
    let mut out = std::io::stdout().lock();
    for word in Vocabulary::words() {
        let mut bytes = Vec::new();
        let step = quantize(&extractor.describe_text(word, Cores::All)?, &mut bytes);
        out.write_all(&step.to_le_bytes())?;
        out.write_all(bytemuck::cast_slice(&bytes))?;
    }
    Ok(out.flush()?)
}
