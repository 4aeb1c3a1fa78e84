//! Feeds damaged copies of every kind of file to every parser. `docs/formats.md` says how to run it for longer.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::*;

const SHORT_RUN: u64 = 3000;
/// In a long run, a case that takes longer is reported as a hang.
const PATIENCE: Duration = Duration::from_secs(20);

fn damage(bytes: &mut Vec<u8>, other: &[u8], rng: &mut Rng) {
    for _ in 0..1 << rng.u32(..3) {
        // Headers and directories lie near the ends.
        let near = rng.usize(..bytes.len().min(600));
        let at = [near, near, bytes.len() - 1 - near, rng.usize(..bytes.len())][rng.usize(..4)];
        let span = at..bytes.len().min(at + (1 << rng.u32(..4)));
        match rng.u32(..12) {
            0..=2 => bytes[at] ^= 1 << rng.u32(..8),
            3..=5 => bytes[at] = rng.u8(..),
            6 => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-4..=4)),
            7 | 8 => bytes[span].fill([0, 0x7f, 0x80, 0xff][rng.usize(..4)]),
            9 => {
                let from = rng.usize(..bytes.len() - span.len() + 1);
                bytes.copy_within(from..from + span.len(), at);
            }
            10 => drop(
                bytes.splice(span, other[rng.usize(..other.len())..].iter().copied().take(rng.usize(1..64))),
            ),
            _ => bytes.truncate(at + 1),
        }
    }
}

#[test]
fn damage_anywhere_gives_a_photo_or_a_cause() {
    let number = |name| crate::setting(name).map(|value| value.to_str().unwrap().parse::<u64>().unwrap());
    let long_run = number("FUZZ_SECONDS").map(Duration::from_secs);
    let seeds = crate::setting("FUZZ_FOLDER")
        .map(|folder| fixtures::files_in(folder.as_ref()))
        .unwrap_or_else(|| {
            let plain = FORMATS.map(|format| (format!("{format:?}"), encode(scene(40, 24), format)));
            [fixtures::fixtures(), raws::raws(), plain.into()].concat()
        });
    let (mut rng, started) = (Rng::with_seed(number("FUZZ_SEED").unwrap_or(2)), Instant::now());
    let last_case = std::env::temp_dir().join("findspot-fuzz-case");
    let (mut cases, mut photos, mut panics) = (0, 0, std::collections::BTreeMap::new());
    while long_run.map_or(cases < SHORT_RUN, |length| started.elapsed() < length) {
        let [(name, seed), (_, other)] = [(); 2].map(|()| &seeds[rng.usize(..seeds.len())]);
        let (mut bytes, case_started) = (seed.clone(), Instant::now());
        damage(&mut bytes, other, &mut rng);
        if long_run.is_some() {
            // It outlives an abort.
            std::fs::write(&last_case, &bytes).unwrap();
        }
        let photo = decode(&bytes, name.as_ref(), [8, 40, 336][rng.usize(..3)]);
        assert!(photo.iter().all(|photo| !photo.pixels.is_empty()), "case {cases}, from {name}");
        photos += u64::from(photo.is_ok());
        for error in [photo.err(), panics::contain(|| exif::read_date(&bytes)).err()] {
            if let Some(DecodeError::DecoderFailed(place)) = error {
                assert!(!place.starts_with("vision/"), "case {cases}, from {name}, panics at {place}");
                *panics.entry(place).or_insert(0) += 1;
            }
        }
        assert!(long_run.is_none() || case_started.elapsed() < PATIENCE, "case {cases}, from {name}, hangs");
        cases += 1;
    }
    println!("{cases} cases, {photos} photos; panics contained in libraries: {panics:?}");
}
