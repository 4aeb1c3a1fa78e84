//! Prints the seconds that the slowest of four rounds of feedback takes, for `bench/scale.py`.
//!
//! `rounds LIBRARY QUERY`. A round is ten judgements onto the disk, then the next 30 hits.

use std::time::{Duration, Instant};

use findspot_engine::{Hit, Judgement, Library, Limit, ModelStore, Part, Query, SearchOptions, Verdict};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, query] = <[String; 2]>::try_from(std::env::args().skip(1).collect::<Vec<_>>())
        .or(Err("name a library and a query"))?;
    let library = Library::open(folder.as_ref(), ModelStore::from_environment()?)?;
    let (searcher, options) = (
        library.searcher()?,
        SearchOptions { limit: Limit::Top(30), only_unjudged: true, ..SearchOptions::default() },
    );
    let (search, _) = searcher.save(None, &Query::parse(&query)?, &options)?;
    let (mut hits, mut slowest) = (search.results()?.hits, Duration::ZERO);
    for _ in 0..4 {
        let judge = |(hit, rank): (Hit, usize)| Judgement {
            photo: hit.path.into(),
            part: Part::Whole,
            verdict: Some(if rank < 7 { Verdict::Yes } else { Verdict::No }),
        };
        let started = Instant::now();
        search.judge(&hits.into_iter().zip(0..10).map(judge).collect::<Vec<_>>())?;
        hits = search.results()?.hits;
        slowest = slowest.max(started.elapsed());
    }
    println!("{}", slowest.as_secs_f32());
    Ok(library.remove_search(search.id())?)
}
