//! What the extractors built on a vision transformer share: a photo is cut into a grid of patches,
//! the patches are grouped into regions, and any part of the photo is a weighted mean of them.

mod colours;
mod embedding;
mod merge;
mod notes;
mod parts;
mod segment;
mod tower;

pub(crate) use self::colours::PatchColours;
pub(crate) use self::embedding::PatchEmbedding;
pub(crate) use self::parts::Parts;
pub(crate) use self::tower::{LAYERS, Pass, Tower};

use image::RgbImage;

/// How a photo is cut. Patches are numbered row by row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// The pixels along each side of a patch.
    pub side: usize,
}

impl Grid {
    pub const fn patches(self) -> usize {
        self.columns * self.rows
    }

    /// The whole photo, scaled to fill the grid.
    pub fn scale(self, photo: &RgbImage) -> RgbImage {
        crate::resize(photo, (self.columns * self.side) as u32, (self.rows * self.side) as u32)
    }

    /// The lines of pixels in one patch of a photo that fills the grid.
    fn lines(self, pixels: &RgbImage, patch: usize) -> impl Iterator<Item = &[[u8; 3]]> {
        let lines = pixels.as_raw().as_chunks().0.chunks_exact(self.columns * self.side);
        let lines = lines.skip(patch / self.columns * self.side).take(self.side);
        lines.map(move |line| &line[patch % self.columns * self.side..][..self.side])
    }
}
