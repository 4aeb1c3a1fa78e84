//! Times the search for the nearest regions, for `bench/against_faiss.py`.
//!
//! `nearest LIBRARY` prints the vector that regions are seen from. It then answers each line of JSON on stdin,
//! `[queries, count, budget, rescored]`, with `[seconds, rows]`.

use std::time::Instant;

use findspot_engine::{Library, ModelStore};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("name a library")?;
    let searcher = Library::open(folder.as_ref(), ModelStore::from_environment()?)?.searcher()?;
    searcher.warm();
    println!("{}", serde_json::to_string(searcher.region_origin())?);
    for line in std::io::stdin().lines() {
        let (queries, count, budget, rescored): (Vec<Vec<f32>>, _, _, _) = serde_json::from_str(&line?)?;
        let started = Instant::now();
        let search = |query: &Vec<f32>| searcher.nearest_regions(query, count, budget, rescored);
        let rows = queries.iter().map(search).collect::<Result<Vec<_>, _>>()?;
        println!("{}", serde_json::to_string(&(started.elapsed().as_secs_f64(), rows))?);
    }
    Ok(())
}
