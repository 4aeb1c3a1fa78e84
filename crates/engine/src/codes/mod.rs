//! Compact codes of every row, which lead a search of a large library to the few photos worth
//! scoring. `docs/scale.md` has the method.

mod build;
mod file;
mod nearest;
mod sweep;
#[cfg(test)]
pub(crate) mod tests;

use std::sync::OnceLock;

use self::file::CodeFile;
use self::sweep::Sweep;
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
