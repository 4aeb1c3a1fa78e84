//! Trains the codebooks, and encodes rows.

use bytemuck::Zeroable;
use findspot_mining::vector::{dot, mean, normalize};
use findspot_mining::{Codebook, LANES, TrainedCodebook};
use rayon::prelude::*;

use super::file::{Block, CodeFile, FILE_NAME, FLOOR, HEIGHT, LENGTH, SCALE, Shelf};
use crate::catalog::{PhotoId, StoredPhoto};
use crate::rows::{Parts, Row, RowWriter, Rows};
use crate::space::{Scope, Space};
use crate::{Error, Library, Result};

/// Below this, scoring every photo takes only a few milliseconds.
pub(crate) const LEAST_PHOTOS: usize = 4000;
/// Photos newer than the codes are scored in every search, so only this many are left without.
const MOST_UNCODED: usize = 500;
/// The codebooks are trained anew once the library has grown by this factor.
const RETRAIN_FACTOR: usize = 2;
/// The lists for each root of a row, and the rows that each is trained on.
const LISTS_PER_ROOT: f32 = 6.0;
/// Encoding compares each row with every centre.
const MOST_LISTS: usize = 16_384;
const SAMPLE_PER_LIST: usize = 40;
/// Shorter lists would be mostly padding.
const LEAST_LIST: usize = 64;
/// Photos that are encoded between two visits to the lists.
const STRETCH: usize = 4096;

const SCOPES: [Scope; 2] = [Scope::Whole, Scope::Region];

fn rows_in(photo: Parts, scope: Scope) -> Vec<Row> {
    match scope {
        Scope::Whole => vec![photo.whole()],
        Scope::Region => photo.regions().collect(),
    }
}

/// The unit vector from `mean` towards `row`, and the distance.
fn direction(row: &Row, mean: &[f32]) -> (Vec<f32>, f32) {
    let mut vector: Vec<f32> =
        row.bytes.iter().zip(mean).map(|(&byte, mean)| f32::from(byte) * row.step - mean).collect();
    let length = dot(&vector, &vector).sqrt();
    normalize(&mut vector);
    (vector, length)
}

fn train(space: &Space, scope: Scope, pole: Vec<f32>) -> TrainedCodebook {
    let photos = space.photos.len();
    let count =
        if let Scope::Whole = scope { photos } else { space.photos.iter().map(|photo| photo.regions).sum() };
    let lists =
        ((LISTS_PER_ROOT * (count as f32).sqrt()) as usize).min(count / LEAST_LIST).clamp(1, MOST_LISTS);
    let wanted = (lists * SAMPLE_PER_LIST).max(LEAST_PHOTOS);
    // A photo's regions are much alike, so few of each teach more than all of a few.
    let (sample, each) = (space.sample(wanted), wanted.div_ceil(photos));
    let some_of = |(&photo, turn): (&usize, usize)| {
        let rows = rows_in(space.parts(photo), scope);
        let count = rows.len();
        rows.into_iter().cycle().skip(turn % count).take(each.min(count))
    };
    let rows: Vec<Row> = sample.iter().zip(0..).flat_map(some_of).collect();
    TrainedCodebook::new(&rows, |row| direction(row, space.origin(scope)).0, pole, lists.min(rows.len()))
}

/// A shelf that is being filled.
struct Draft<'a> {
    mean: &'a [f32],
    book: Codebook<'a>,
    lists: Vec<Vec<Block>>,
}

impl<'a> Draft<'a> {
    fn new(mean: &'a [f32], book: Codebook<'a>) -> Self {
        Self { mean, book, lists: vec![Vec::new(); book.centres.lengths.len()] }
    }

    fn continuing(shelf: Shelf<'a>) -> Self {
        let lists = (0..shelf.lists()).map(|list| shelf.list(list).to_vec()).collect();
        Self { mean: shelf.mean, book: shelf.book, lists }
    }

    fn add(&mut self, rows: &Rows, photos: &[StoredPhoto], scope: Scope) {
        let (book, mean) = (self.book, self.mean);
        let encode = |photo: &StoredPhoto| {
            let id = photo.id.0 as u32;
            rows_in(rows.of(photo), scope).into_iter().zip(0..=u8::MAX).map(move |(row, region)| {
                let (vector, length) = direction(&row, mean);
                (book.encode(&vector), id, region, length, row.text_floor)
            })
        };
        for stretch in photos.chunks(STRETCH) {
            for (code, id, region, length, floor) in
                stretch.par_iter().flat_map_iter(encode).collect::<Vec<_>>()
            {
                let list = &mut self.lists[code.list];
                let free = list.last().and_then(|block| block.photos.iter().position(|&id| id == 0));
                list.extend(free.is_none().then(Block::zeroed));
                let (last, lane) = (list.len() - 1, free.unwrap_or(0));
                let block = &mut list[last];
                block.signs.set(lane, code.signs);
                (block.photos[lane], block.regions[lane]) = (id, region);
                (block.scales[lane], block.heights[lane]) =
                    (SCALE.byte(code.scale), HEIGHT.byte(code.height));
                (block.lengths[lane], block.floors[lane]) = (LENGTH.byte(length), FLOOR.byte(floor));
            }
        }
    }

    /// The usual values, starts and blocks of a [`Shelf`].
    fn flatten(&mut self) -> ([Vec<f32>; 3], Vec<u32>, Vec<Block>) {
        let (mut usual, mut starts) = (<[Vec<f32>; 3]>::default(), vec![0]);
        let mut blocks = Vec::with_capacity(self.lists.iter().map(Vec::len).sum());
        for list in self.lists.drain(..) {
            let lanes = list.iter().flat_map(|block| (0..LANES).map(move |lane| (block, lane)));
            let means = mean(lanes.filter(|(block, lane)| block.photos[*lane] != 0).map(|(block, lane)| {
                [
                    HEIGHT.value(block.heights[lane]),
                    LENGTH.value(block.lengths[lane]),
                    FLOOR.value(block.floors[lane]),
                ]
            }));
            // An empty list promises nothing to text.
            let means = means.try_into().unwrap_or([0.0, 0.0, 1.0]);
            usual.iter_mut().zip(means).for_each(|(usual, mean)| usual.push(mean));
            blocks.extend(list);
            starts.push(blocks.len() as u32);
        }
        (usual, starts, blocks)
    }
}

fn last_coded(codes: Option<&CodeFile>) -> PhotoId {
    PhotoId(codes.map_or(0, |codes| codes.last_id.into()))
}

impl Library {
    /// The direction that all texts share. It is nine tenths of their length.
    fn pole(&self) -> Vec<f32> {
        let words = self.features().vocabulary().map(|vocabulary| mean(vocabulary.vectors()));
        let mut pole = words.unwrap_or_else(|| vec![0.0; self.features().dimensions()]);
        normalize(&mut pole);
        pole
    }

    pub(crate) fn has_unusable_codes(&self) -> Result<bool> {
        Ok(self.folder().join(FILE_NAME).exists()
            && !CodeFile::open(self)?.is_some_and(|codes| codes.is_intact()))
    }

    /// They would be another extractor's, or name photos that have been dropped.
    pub(crate) fn discard_codes(&self) {
        let _ = std::fs::remove_file(self.folder().join(FILE_NAME));
    }

    /// Whether searches are slower than they would be after [`arrange`](Self::arrange).
    pub fn are_codes_due(&self) -> Result<bool> {
        self.lacks_codes(self.catalog().photos_after(PhotoId(0))?, last_coded(CodeFile::open(self)?.as_ref()))
    }

    fn lacks_codes(&self, photos: usize, last_coded: PhotoId) -> Result<bool> {
        Ok(self.features().metric().is_cosine()
            && photos >= LEAST_PHOTOS
            && self.catalog().photos_after(last_coded)? > MOST_UNCODED)
    }

    /// Gives codes to the photos that have none, if those are many; or under `anew` to all. Photos
    /// without a file get theirs too, since they may come back.
    pub(crate) fn update_codes(&self, _lock: &RowWriter, anew: bool) -> Result<()> {
        let count = self.catalog().photos_after(PhotoId(0))?;
        let old = CodeFile::open(self)?.filter(|old| !anew && count < RETRAIN_FACTOR * old.trained_on);
        let last_coded = last_coded(old.as_ref());
        if !self.lacks_codes(count, last_coded)? {
            return Ok(());
        }
        let photos = self.catalog().stored_photos(last_coded)?;
        let trained = match old.is_none().then(|| Space::open(self)) {
            Some(Err(Error::EmptyLibrary(_))) => return Ok(()),
            space => space.transpose()?.map(|space| {
                SCOPES.map(|scope| (space.origin(scope).to_vec(), train(&space, scope, self.pole())))
            }),
        };
        let mut drafts: Vec<Draft> = match &old {
            Some(old) => SCOPES.map(|scope| Draft::continuing(old.shelf(scope))).into(),
            None => trained.iter().flatten().map(|(mean, book)| Draft::new(mean, book.borrowed())).collect(),
        };
        let Some(last) = photos.last() else { return Ok(()) };
        let rows =
            Rows::open(self.folder(), self.features().dimensions(), last.first_row + 1 + last.regions)?;
        let flat = SCOPES.map(|scope| {
            drafts[scope as usize].add(&rows, &photos, scope);
            drafts[scope as usize].flatten()
        });
        let shelves = [0, 1].map(|at| {
            let (Draft { mean, book, .. }, (usual, starts, blocks)) = (&drafts[at], &flat[at]);
            Shelf { mean, book: *book, usual: usual.each_ref().map(Vec::as_slice), starts, blocks }
        });
        CodeFile::write(self, last, old.as_ref().map_or(count, |old| old.trained_on), shelves)?;
        self.catalog().revise()
    }
}
