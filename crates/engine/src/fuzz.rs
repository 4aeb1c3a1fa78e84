//! Feeds damaged text and files to the engine's parsers. `docs/formats.md` says how to run it for longer.

use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::codes::tests::library_of;
use crate::{Library, Limit, ModelStore, Part, Query, SearchOptions, Work};

const SHORT_RUN: u64 = 600;
const PATIENCE: Duration = Duration::from_secs(20);
const QUERY: &str = r#"(like:"a ""b"".jpg"@0.1,0.2,0.5,0.9 OR like:id:0123456789abcdef#3) NOT keyword:“é 猫” cluster:17 in:~/a name:*.jpg after:2023-05 red car"#;

fn damaged(seed: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..1 << rng.u32(..3) {
        let [at, from] = [(); 2].map(|()| rng.usize(..bytes.len().min(seed.len())));
        let span = at..bytes.len().min(at + rng.usize(1..9));
        match rng.u32(..5) {
            0 => bytes[at] = rng.u8(..),
            1 => bytes[at] = rng.digit(10) as u8,
            2 if span.len() < bytes.len() => drop(bytes.drain(span)),
            _ => drop(bytes.splice(span, seed[from..].iter().copied().take(rng.usize(1..20)))),
        }
    }
    bytes
}

#[test]
fn damage_anywhere_gives_an_answer_or_a_cause() {
    let long_run =
        std::env::var("FUZZ_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (folder, library) = library_of(40);
    let like = |photo: usize| {
        let id = library.searcher().unwrap().photos(photo, 1).unwrap()[0].id;
        Query::parse(&format!("like:id:{id}#2")).unwrap()
    };
    let (searcher, options) =
        (library.searcher().unwrap(), SearchOptions { limit: Limit::Top(3), ..SearchOptions::default() });
    let (search, _) = searcher.save(None, &Query::Or(vec![like(0), like(1)]), &options).unwrap();
    let judge = |hit: crate::Hit| crate::Judgement {
        photo: hit.path.into(),
        part: Part::Whole,
        verdict: Some(crate::Verdict::Yes),
    };
    search.judge(&search.results().unwrap().hits.into_iter().map(judge).collect::<Vec<_>>()).unwrap();
    library.add_keyword("word", &[like(2)]).unwrap();
    let (mut work, file) = (Vec::new(), folder.path().join("work.jsonl"));
    library.export_work(&mut work).unwrap();

    let (mut rng, started, mut cases, mut imports) = (Rng::with_seed(0), Instant::now(), 0, 0);
    while long_run.map_or(cases < SHORT_RUN, |length| started.elapsed() < length) {
        let case_started = Instant::now();
        for _ in 0..20 {
            let text = crate::path_to_text(crate::paths::from_bytes(damaged(QUERY.as_bytes(), &mut rng)));
            if let Ok(query) =
                Query::parse_with(&text, &|_| false).inspect_err(|error| drop(error.to_string()))
            {
                Query::parse_with(&query.to_string(), &|_| false).unwrap();
            }
            let _ = Part::split_from(text[..text.floor_char_boundary(rng.usize(..60))].as_ref());
        }
        std::fs::write(&file, damaged(&work, &mut rng)).unwrap();
        if let Ok(read) = Work::read(&file) {
            let empty =
                Library::open(&folder.path().join("none"), ModelStore::from_environment().unwrap()).unwrap();
            let files = [read];
            if empty.import_work(&files).is_ok() {
                assert_eq!(empty.import_work(&files).unwrap(), crate::WorkReport::default(), "case {cases}");
                imports += 1;
            }
        }
        assert!(long_run.is_none() || case_started.elapsed() < PATIENCE, "case {cases} hangs");
        cases += 1;
    }
    println!("{} queries and {cases} files of work, of which {imports} were imported", 20 * cases);
    assert!(imports > 0);
}
