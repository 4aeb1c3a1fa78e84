//! Decodes files, for `bench/formats.py`: `decode SHORT_SIDE THREADS OUT_FOLDER FILE...`.
//!
//! Saves the nth file as `n.png`, and prints a line of JSON about each.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use findspot_vision::{date_taken, decode, media_type};
use rayon::prelude::*;
use serde_json::json;

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [short_side, threads, folder, files @ ..] = &arguments[..] else {
        return Err("usage: decode SHORT_SIDE THREADS OUT_FOLDER FILE...".into());
    };
    let short_side = short_side.parse()?;
    rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?).build_global()?;
    files.par_iter().enumerate().with_max_len(1).try_for_each(|(number, file)| {
        let (bytes, started) = (std::fs::read(file)?, Instant::now());
        let outcome = decode(&bytes, file.as_ref(), short_side);
        let mut line = json!({
            "file": file,
            "milliseconds": started.elapsed().as_millis(),
            "type": media_type(&bytes, file.as_ref()),
            "taken": date_taken(&bytes).map(|time| time.to_string()),
        });
        match outcome {
            Ok(photo) => {
                photo.pixels.save(Path::new(folder).join(format!("{number}.png")))?;
                line["size"] = json!(photo.size);
            }
            Err(cause) => line["error"] = json!(cause.to_string()),
        }
        println!("{line}");
        Ok(())
    })
}
