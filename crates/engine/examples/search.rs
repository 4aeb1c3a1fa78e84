//! Times searches with nothing around the engine, for `bench/from_python.py`.
//!
//! `search LIBRARY` answers each query on stdin with the seconds that its 30 best hits took.

use std::time::Instant;

use findspot_engine::{Library, Limit, ModelStore, Query, SearchOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("name a library")?;
    let searcher = Library::open(folder.as_ref(), ModelStore::from_environment()?)?.searcher()?;
    let options = SearchOptions { limit: Limit::Top(30), ..SearchOptions::default() };
    for line in std::io::stdin().lines() {
        let (line, started) = (line?, Instant::now());
        searcher.search(&Query::parse(&line)?, &options)?;
        println!("{}", started.elapsed().as_secs_f64());
    }
    Ok(())
}
