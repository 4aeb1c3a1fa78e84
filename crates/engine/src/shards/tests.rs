//! Shards of made-up libraries. `python/tests` checks the format against pyarrow.

use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::format::{Entry, ShardWriter, read_entries};
use super::table::TableReader;
use super::{ImportReport, Shard};
use crate::codes::tests::library_of;
use crate::{Error, Features, Library, ModelStore, Result};

fn import(shards: &[PathBuf], folder: &Path) -> Result<(Library, ImportReport)> {
    let shards = Shard::all_in(shards)?;
    let library = Library::create_for(&shards, folder, ModelStore::from_environment()?)?;
    library.import_regions(&shards, &false.into(), &mut |_| ()).map(|report| (library, report))
}

fn entries_of(library: &Library) -> Vec<Entry> {
    let (path, mut entries) = (library.folder().join("all.parquet"), Vec::new());
    library.export_regions(&path, &mut |_, _| ()).unwrap();
    let keep = |entry| {
        entries.push(entry);
        true
    };
    read_entries(&TableReader::open(&path).unwrap(), Features::Siglip2, keep).unwrap();
    entries
}

fn contents(entries: Vec<Entry>) -> Vec<(PathBuf, [u8; 32], i64)> {
    let mut contents: Vec<_> =
        entries.into_iter().map(|entry| (entry.path, entry.photo.hash, entry.photo.checksum())).collect();
    contents.sort();
    contents
}

#[test]
fn any_shards_in_any_order_and_twice_give_one_library() {
    let (folder, library) = library_of(30);
    // The first ten paths once held other photos, and the next five have copies.
    let eventful = || {
        let (mut entries, more) = (entries_of(&library), entries_of(&library));
        for (at, mut entry) in more.into_iter().enumerate().take(15) {
            entry.path =
                if at < 10 { entries[at + 1].path.clone() } else { format!("/copies/{at}.jpg").into() };
            entry.stamp.modified_ns = -1;
            entries.push(entry);
        }
        entries
    };
    let mut expected = eventful();
    expected.drain(30..40);
    let expected = contents(expected);
    for seed in 0..8 {
        let (mut rng, mut entries, mut shards) = (Rng::with_seed(seed), eventful(), Vec::new());
        rng.shuffle(&mut entries);
        for (at, part) in entries.chunks(rng.usize(1..20)).enumerate() {
            shards.push(folder.path().join(format!("{seed}-{at}.parquet")));
            let mut shard =
                ShardWriter::new(std::fs::File::create(&shards[at]).unwrap(), Features::Siglip2).unwrap();
            part.chunks(3)
                .try_for_each(|group| shard.write(group))
                .and_then(|()| shard.finish(&[], Vec::new()))
                .unwrap();
        }
        let home = folder.path().join(format!("{seed}"));
        let added =
            shards.chunks(rng.usize(1..5)).map(|some| import(some, &home).unwrap().1.added).sum::<usize>();
        rng.shuffle(&mut shards);
        let (merged, again) = import(&shards, &home).unwrap();
        assert_eq!((added, again.added, again.known), (30, 0, 45));
        assert_eq!(contents(entries_of(&merged)), expected, "seed {seed}");
        assert_eq!(merged.folders().unwrap(), ["/copies", "/made-up"].map(PathBuf::from));
    }
}

#[test]
fn any_unit_vector_is_taken_however_it_was_rounded_and_no_other() {
    let (folder, library) = library_of(1);
    for (length, is_taken) in [(1.0, true), (1.2, false), (1e20, false)] {
        let (mut entries, mut vector) = (entries_of(&library), vec![0.51; 768]);
        vector[0] = 127.0;
        findspot_mining::vector::normalize(&mut vector);
        let mut row = Vec::new();
        let vector = vector.iter().map(|value| length * value).collect();
        crate::rows::encode(&findspot_vision::Description { vector, ..Default::default() }, 1.0, &mut row);
        entries[0].photo.rows[..row.len()].copy_from_slice(&row);
        let path = folder.path().join("one.parquet");
        let mut shard = ShardWriter::new(std::fs::File::create(&path).unwrap(), Features::Siglip2).unwrap();
        shard.write(&entries).and_then(|()| shard.finish(&[], Vec::new())).unwrap();
        assert_eq!(import(&[path], &folder.path().join("other")).is_ok(), is_taken);
    }
}

#[test]
fn a_damaged_shard_gives_its_true_vectors_or_a_cause() {
    let (folder, library) = library_of(2);
    let (checksums, path) = (contents(entries_of(&library)), folder.path().join("all.parquet"));
    let (sound, mut rng, mut refused) = (std::fs::read(&path).unwrap(), Rng::with_seed(0), 0);
    for case in 0..1500 {
        let mut bytes = sound.clone();
        let at = rng.usize(..bytes.len());
        if case % 10 == 0 {
            bytes.truncate(at)
        } else {
            bytes[at] = rng.u8(..)
        }
        std::fs::write(&path, bytes).unwrap();
        let is_true = |entry: Entry| {
            assert!(checksums.iter().any(|known| known.2 == entry.photo.checksum()), "case {case}");
            true
        };
        let read = Shard::open(path.clone())
            .and_then(|_| read_entries(&TableReader::open(&path)?, Features::Siglip2, is_true));
        assert!(matches!(read, Ok(()) | Err(Error::BadFile { .. })), "case {case}");
        refused += usize::from(read.is_err());
    }
    assert!(refused > 750);
}
