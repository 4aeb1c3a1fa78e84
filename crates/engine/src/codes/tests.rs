//! Searches through codes against exact ones, on made-up vectors.

use fastrand::Rng;
use findspot_mining::vector::{add_scaled, normalize};
use findspot_vision::{Description, Features, Mask, ModelStore};
use tempfile::TempDir;

use super::build::LEAST_PHOTOS;
use super::file::FILE_NAME;
use crate::catalog::{FileVerdict, NewPhoto, Stamp};
use crate::search::{Meaning, Text};
use crate::{Hit, Judgement, Library, Limit, Part, Query, Results, SearchOptions, Verdict, Via, rows};

const KINDS: u64 = 60;

/// With most of its length in a few dimensions, as learnt vectors have.
fn noise(seed: u64) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    let mut vector: Vec<f32> = (0..768).map(|at| (rng.f32() - 0.5) / (at as f32 + 40.0)).collect();
    normalize(&mut vector);
    vector
}

/// Each has three things of random kinds.
fn add_photos(library: &Library, numbers: std::ops::Range<usize>) {
    let (mut writer, catalog) = (library.row_writer().unwrap(), library.catalog());
    let (kinds, mut all_rows): (Vec<_>, _) = ((0..KINDS).map(noise).collect(), Vec::new());
    let first_row = catalog.row_count().unwrap();
    let add = |number: usize| {
        let mut rng = Rng::with_seed(number as u64);
        let mut vectors = vec![vec![0.0; 768]];
        for _ in 0..3 {
            let mut vector = noise(rng.u64(KINDS..));
            add_scaled(&mut vector, &kinds[rng.usize(..kinds.len())], 0.6 + rng.f32());
            add_scaled(&mut vectors[0], &vector, 1.0);
            vectors.push(vector);
        }
        let mut rows = Vec::new();
        for (mut vector, area) in vectors.into_iter().zip([1.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0]) {
            normalize(&mut vector);
            rows::encode(&Description { vector, text_floor: 0.1, ..Description::default() }, area, &mut rows);
        }
        all_rows.extend_from_slice(&rows);
        let (hash, masks) =
            (blake3::hash(&rows).into(), (0..3).map(|at| Mask::from_fn(3, 1, |cell| cell == at)).collect());
        catalog.add_photo(&NewPhoto { hash, size: (3, 1), taken: None, is_raw: false, masks, rows })?;
        catalog.set_file(
            format!("/made-up/{number}.jpg").as_ref(),
            Stamp::default(),
            &FileVerdict::Photo(hash),
        )
    };
    catalog.write(|| numbers.into_iter().try_for_each(add)).unwrap();
    writer.write(first_row, &all_rows).unwrap();
}

pub(crate) fn library_of(photos: usize) -> (TempDir, Library) {
    let folder = tempfile::tempdir().unwrap();
    let library =
        Library::create(folder.path(), Some(Features::Siglip2), ModelStore::from_environment().unwrap())
            .unwrap();
    add_photos(&library, 0..photos);
    library.update_codes(&library.row_writer().unwrap(), false).unwrap();
    (folder, library)
}

fn recall(found: &Results, exact: &Results) -> f32 {
    assert!(found.searched < exact.searched && found.hits.len() == exact.hits.len());
    let is_found = |hit: &&Hit| found.hits.iter().any(|found| found.path == hit.path);
    exact.hits.iter().filter(is_found).count() as f32 / exact.hits.len() as f32
}

#[test]
fn codes_lose_next_to_no_hits_and_keep_up_with_the_library() {
    let (folder, library) = library_of(LEAST_PHOTOS);
    let library = library.confined();
    let options =
        |via| SearchOptions { limit: Limit::Top(30), via, no_memory: true, ..SearchOptions::default() };
    // The text "7" stands for things of that kind.
    let search = |searcher: &crate::Searcher, query: &str, options: &SearchOptions| {
        let meaning = &mut |term: &crate::Term| match term {
            crate::Term::Text(kind) => Ok(Meaning::Text(Text::of(vec![
                noise(kind.parse().unwrap()).iter().map(|value| 0.3 * value).collect(),
            ]))
            .into()),
            _ => searcher.meaning(term).map(Into::into),
        };
        searcher
            .answer(&searcher.scan(&library.parse(query).unwrap(), options, meaning).unwrap(), options)
            .unwrap()
    };
    let searcher = library.searcher().unwrap();
    for query in [
        "like:/made-up/1.jpg#1",
        "like:/made-up/2.jpg",
        "7",
        "7 AND like:/made-up/3.jpg#2",
        "(7 OR 8) AND NOT 9",
        "like:/made-up/4.jpg#3 name:*77*",
    ] {
        let [found, exact] = [Via::Auto, Via::Exact].map(|via| search(&searcher, query, &options(via)));
        assert!(recall(&found, &exact) > 0.9, "{query}");
        let all = SearchOptions { limit: Limit::Matches(usize::MAX), ..options(Via::Auto) };
        assert_eq!(search(&searcher, query, &all).hits.len(), exact.matches);
    }

    // The yeses are of another kind than the example, so they lead far from its shortlist.
    let yes = |hit: Hit| Judgement {
        photo: hit.path.into(),
        part: Part::Region(hit.regions[0].id),
        verdict: Some(Verdict::Yes),
    };
    let yeses: Vec<Judgement> =
        search(&searcher, "11", &options(Via::Exact)).hits.into_iter().map(yes).collect();
    let [found, exact] = [Via::Auto, Via::Exact].map(|via| {
        let query: Query = library.parse("like:/made-up/5.jpg#1").unwrap();
        let (saved, _) =
            searcher.save(None, &query, &SearchOptions { only_unjudged: true, ..options(via) }).unwrap();
        saved.judge(&yeses).and_then(|()| saved.results()).unwrap()
    });
    assert!(recall(&found, &exact) > 0.9);

    // A few new photos are found without codes, and many get codes from the old codebook.
    let codes = || std::fs::read(folder.path().join(FILE_NAME)).unwrap();
    let (before, mut count) = (codes(), LEAST_PHOTOS);
    for (more, are_coded) in [(100, false), (600, true)] {
        add_photos(&library, count..count + more);
        count += more;
        library.update_codes(&library.row_writer().unwrap(), false).unwrap();
        assert!((codes().len() > before.len()) == are_coded && codes()[64..100_000] == before[64..100_000]);
        let newest = format!("/made-up/{}.jpg", count - 1);
        let hits =
            search(&library.searcher().unwrap(), &format!("like:{newest}#1"), &options(Via::Auto)).hits;
        assert_eq!(hits[0].path.to_str(), Some(&*newest));
    }

    assert!(!library.has_unusable_codes().unwrap());

    // Damaged codes may cost hits until they are rebuilt, but never a panic.
    let mut rng = Rng::with_seed(0);
    for case in 0..20 {
        let mut damaged = before.clone();
        for _ in 0..2000 {
            let at = rng.usize(64..damaged.len());
            damaged[at..].iter_mut().take(40).for_each(|byte| *byte = [0xff, rng.u8(..)][case % 2]);
        }
        damaged.truncate(damaged.len() - case / 18 * 768);
        std::fs::remove_file(folder.path().join(FILE_NAME)).unwrap();
        std::fs::write(folder.path().join(FILE_NAME), damaged).unwrap();
        assert!(library.has_unusable_codes().unwrap());
        search(
            &library.searcher().unwrap(),
            ["like:/made-up/1.jpg#1", "7 NOT 8"][case / 2 % 2],
            &options(Via::Auto),
        );
    }
}
