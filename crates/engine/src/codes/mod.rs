//! Compact codes of every row, which lead a search of a large library to the few photos worth
//! scoring. `docs/scale.md` has the method.

mod build;
mod file;
mod nearest;
#[cfg(test)]
pub(crate) mod tests;

use std::sync::OnceLock;

use findspot_mining::vector::dot;
use findspot_mining::{LANES, SignQuery, with_popcount};

use self::file::{Block, CodeFile, FLOOR, LENGTH, SCALE, Shelf};
use crate::space::{Scope, Space};
use crate::{Library, Result};

/// Lower than any estimate.
pub(crate) const NOTHING: f32 = -1e3;

/// The codes of a library, as far as they were built.
pub(crate) struct Codes {
    file: CodeFile,
    /// For each id up to the last that has codes, the photo's place in the space, or `u32::MAX`.
    places: OnceLock<Vec<u32>>,
}

/// What is estimated of each row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    /// The product of a vector with the row's [direction](Space::direction).
    Along,
    /// Its product with the row as it was extracted, less the row's text floor.
    AboveFloor,
}

impl Codes {
    /// `None` if there are none, or they are damaged or another catalog's.
    pub fn open(library: &Library) -> Result<Option<Self>> {
        Ok(CodeFile::open(library)?.map(|file| Self { file, places: OnceLock::new() }))
    }

    pub fn warm(&self, space: &Space) {
        self.file.warm();
        self.places(space);
    }

    /// One more than the last id that has codes.
    pub fn ids(&self) -> usize {
        self.file.last_id as usize + 1
    }

    /// The photos from this place on are newer than the codes.
    pub fn covered(&self, space: &Space) -> usize {
        space.photos.partition_point(|photo| (photo.id.0 as usize) < self.ids())
    }

    pub fn places(&self, space: &Space) -> &[u32] {
        self.places.get_or_init(|| {
            let mut places = vec![u32::MAX; self.ids()];
            (0..self.covered(space))
                .for_each(|place| places[space.photos[place].id.0 as usize] = place as u32);
            places
        })
    }

    /// By id, about the highest `measure` of any of `vectors` among each photo's rows of one `scope`.
    /// For each vector it reads the most promising lists, until those hold `budget` codes.
    pub fn estimate(&self, scope: Scope, vectors: &[Vec<f32>], measure: Measure, budget: usize) -> Vec<f32> {
        let shelf = self.file.shelf(scope);
        let sweeps: Vec<Sweep> =
            vectors.iter().map(|vector| Sweep::new(shelf, vector, measure, budget)).collect();
        let unread = sweeps.iter().map(|sweep| sweep.unread).fold(NOTHING, f32::max);
        let mut best = vec![unread; self.ids()];
        for sweep in &sweeps {
            sweep.run(
                #[inline(always)]
                |block, estimates| {
                    // Otherwise the compiler stores the whole register anew for each lane.
                    for (&id, &estimate) in block.photos.iter().zip(std::hint::black_box(&estimates)) {
                        if let Some(best) = best.get_mut(id as usize) {
                            *best = if estimate > *best { estimate } else { *best };
                        }
                    }
                },
            );
        }
        best
    }
}

/// One vector's way through the lists.
struct Sweep<'a> {
    shelf: Shelf<'a>,
    signs: SignQuery,
    by_centre: Vec<f32>,
    /// Under [`Measure::AboveFloor`], the vector's product with the mean row.
    by_mean: Option<f32>,
    /// The most promising first.
    lists: Vec<usize>,
    /// What a row of the other lists is taken to measure.
    unread: f32,
}

impl<'a> Sweep<'a> {
    fn new(shelf: Shelf<'a>, vector: &[f32], measure: Measure, budget: usize) -> Self {
        let (by_centre, signs) = shelf.book.query(vector);
        let by_mean = (measure == Measure::AboveFloor).then(|| dot(vector, shelf.mean));
        let promise = |(&product, &[length, floor]): (&f32, &[f32; 2])| {
            by_mean.map_or(product, |by_mean| by_mean + length * product - floor)
        };
        let mut ranked: Vec<(f32, u32)> = by_centre.iter().zip(shelf.usual).map(promise).zip(0..).collect();
        // Sorting them all would take longer than a short sweep.
        let likely =
            (8 + 3 * budget.min(1 << 32) * ranked.len() / (LANES * shelf.blocks.len())).min(ranked.len());
        let by_promise = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0);
        ranked.select_nth_unstable_by(likely - 1, by_promise);
        ranked[..likely].sort_unstable_by(by_promise);
        let (mut lists, mut codes) = (Vec::new(), 0);
        while lists.len() < likely && codes < budget {
            lists.push(ranked[lists.len()].1 as usize);
            codes += LANES * shelf.list(lists[lists.len() - 1]).len();
        }
        let unread = if lists.len() < ranked.len() { ranked[lists.len() - 1].0 } else { NOTHING };
        Self { shelf, signs, by_centre, by_mean, lists, unread }
    }

    #[inline(always)]
    fn run(&self, mut visit: impl FnMut(&'a Block, [f32; LANES])) {
        with_popcount(
            #[inline(always)]
            || {
                for &list in &self.lists {
                    let by_centre = self.by_centre[list];
                    let blocks = self.shelf.list(list);
                    for (at, block) in blocks.iter().enumerate() {
                        blocks.get(at + 3).inspect(|&later| crate::rows::prefetch(bytemuck::bytes_of(later)));
                        let mut estimates = self.signs.products(&block.signs);
                        for (estimate, &scale) in estimates.iter_mut().zip(&block.scales) {
                            *estimate = by_centre + SCALE.value(scale) * *estimate;
                        }
                        if let Some(by_mean) = self.by_mean {
                            for ((estimate, &length), &floor) in
                                estimates.iter_mut().zip(&block.lengths).zip(&block.floors)
                            {
                                *estimate = by_mean + LENGTH.value(length) * *estimate - FLOOR.value(floor);
                            }
                        }
                        visit(block, estimates);
                    }
                }
            },
        );
    }
}
