//! A region's shape, colour autocorrelogram and texture.

use std::f32::consts::PI;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::blocks::{BLOCK, Blocks};
use super::hsv::BINS;
use crate::{Description, Mask, Metric};

const DISTANCES: [usize; 4] = [1, 3, 5, 7];
/// Area, compactness and centroid.
const SHAPE: usize = 4;
const COLOUR: usize = BINS * DISTANCES.len();
const TEXTURE: usize = 3;
pub(crate) const DIMENSIONS: usize = SHAPE + COLOUR + TEXTURE;
/// Brings mean energies, which are small, to the range of the other values, since all share one step.
const TEXTURE_GAIN: f32 = 4.0;

/// The weights put unrelated regions about one apart.
pub(crate) fn metric() -> Metric {
    let weights = [&[0.1, 0.1, 0.0, 0.0][..], &[0.13; COLOUR], &[0.4; TEXTURE]].concat();
    Metric::Manhattan { weights, groups: vec![0..SHAPE, SHAPE..SHAPE + COLOUR, SHAPE + COLOUR..DIMENSIONS] }
}

/// What a region's vector is made from. Tallies add up to that of the regions' union.
#[derive(Clone)]
struct Tally {
    blocks: f32,
    /// Sides of blocks that face another region or the photo's edge.
    perimeter: f32,
    /// Sums over blocks.
    position: [f32; 2],
    energies: [f32; TEXTURE],
    pixels: [u32; BINS],
    /// Unordered pairs of pixels in the same bin, by distance.
    pairs: [[u32; DISTANCES.len()]; BINS],
}

const EMPTY: Tally = Tally {
    blocks: 0.0,
    perimeter: 0.0,
    position: [0.0; 2],
    energies: [0.0; 3],
    pixels: [0; BINS],
    pairs: [[0; 4]; BINS],
};

impl Tally {
    fn description(&self, blocks: &Blocks) -> Description {
        let (columns, rows) = (blocks.columns as f32, blocks.rows as f32);
        let compactness = 2.0 * (PI * self.blocks).sqrt() / self.perimeter;
        let centroid = [self.position[0] / self.blocks / columns, self.position[1] / self.blocks / rows];
        let mut vector = vec![self.blocks / (columns * rows), compactness, centroid[0], centroid[1]];
        for (&pixels, pairs) in self.pixels.iter().zip(self.pairs) {
            // The chance that a pixel at that distance has the same colour. A handful of pixels
            // can make that high, so it counts by the root of the colour's share.
            let weight = (pixels as f32 / (self.blocks * (BLOCK * BLOCK) as f32)).sqrt();
            let chance = |(pairs, distance): (u32, usize)| {
                2.0 * pairs as f32 / (pixels.max(1) as f32 * 8.0 * distance as f32)
            };
            vector.extend(pairs.into_iter().zip(DISTANCES).map(|pairs| weight * chance(pairs).sqrt()));
        }
        vector.extend(self.energies.map(|sum| TEXTURE_GAIN * sum / self.blocks));
        Description { vector, ..Description::default() }
    }
}

/// Describes the whole photo, and each of `masks`, which do not overlap.
pub(super) fn describe(blocks: &Blocks, masks: &[Mask]) -> (Description, Vec<Description>) {
    let (columns, rows) = (blocks.columns, blocks.rows);
    // One more tally takes the blocks outside all masks.
    let mut labels = vec![masks.len(); columns * rows];
    masks.iter().enumerate().for_each(|(label, mask)| mask.cells().for_each(|cell| labels[cell] = label));
    let mut tallies = vec![EMPTY; masks.len() + 1];
    for (block, &label) in labels.iter().enumerate() {
        let (x, y, tally) = (block % columns, block / columns, &mut tallies[label]);
        let inner = [x > 0 && labels[block - 1] == label, y > 0 && labels[block - columns] == label];
        tally.blocks += 1.0;
        tally.perimeter += 4.0 - 2.0 * (f32::from(inner[0]) + f32::from(inner[1]));
        tally.position = [tally.position[0] + x as f32 + 0.5, tally.position[1] + y as f32 + 0.5];
        tally.energies = std::array::from_fn(|band| tally.energies[band] + blocks.energies[block][band]);
    }
    CountPairs { blocks, labels: &labels, tallies: &mut tallies }.dispatch();

    let mut whole = Tally { perimeter: 2.0 * (columns + rows) as f32, ..EMPTY };
    for tally in &tallies {
        whole.blocks += tally.blocks;
        whole.position = std::array::from_fn(|axis| whole.position[axis] + tally.position[axis]);
        whole.energies = std::array::from_fn(|band| whole.energies[band] + tally.energies[band]);
        whole.pixels = std::array::from_fn(|bin| whole.pixels[bin] + tally.pixels[bin]);
        whole.pairs =
            std::array::from_fn(|bin| std::array::from_fn(|at| whole.pairs[bin][at] + tally.pairs[bin][at]));
    }
    (
        whole.description(blocks),
        tallies[..masks.len()].iter().map(|tally| tally.description(blocks)).collect(),
    )
}

/// Counts exactly, by comparing each line of pixels with shifted lines below it.
struct CountPairs<'a> {
    blocks: &'a Blocks,
    labels: &'a [usize],
    tallies: &'a mut [Tally],
}

impl SimdOp for CountPairs<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.u16();
        const MARGIN: usize = DISTANCES[3];
        const RUN: usize = 64;
        let (width, height) = (self.blocks.columns * BLOCK, self.blocks.rows * BLOCK);
        // Equal codes mean the same bin and region. The margins equal no pixel.
        let stride = width + MARGIN;
        let mut codes = vec![u16::MAX; (height + MARGIN + 1) * stride + RUN];
        for (y, bins) in self.blocks.bins.chunks_exact(width).enumerate() {
            let lines = codes[y * stride..].chunks_exact_mut(BLOCK).zip(bins.chunks_exact(BLOCK));
            for ((codes, bins), label) in lines.zip(&self.labels[y / BLOCK * self.blocks.columns..]) {
                codes
                    .iter_mut()
                    .zip(bins)
                    .for_each(|(code, &bin)| *code = (label * BINS) as u16 + u16::from(bin));
            }
        }
        // The half of each square ring that comes later in reading order.
        let rings = DISTANCES.map(|distance| {
            let sides = (0..distance)
                .map(|down| down * stride + distance)
                .chain((1..distance).map(|down| down * stride - distance));
            sides.chain(distance * stride - distance..=distance * stride + distance).collect::<Vec<usize>>()
        });
        let mut totals = vec![[0u32; 1 + DISTANCES.len()]; self.tallies.len() * BINS];
        for start in (0..height * stride).step_by(RUN) {
            let here = &codes[start..start + RUN];
            let mut counts = [[0u16; RUN]; DISTANCES.len()];
            for (counts, ring) in counts.iter_mut().zip(&rings) {
                for part in (0..RUN).step_by(2 * ops.len()) {
                    let (own, mut sums) = (ops.load_many::<2>(&here[part..]), [ops.zero(); 2]);
                    for offset in ring {
                        let there = ops.load_many::<2>(&codes[start + part + offset..]);
                        for at in 0..2 {
                            sums[at] = ops
                                .add(sums[at], ops.select(ops.one(), ops.zero(), ops.eq(own[at], there[at])));
                        }
                    }
                    ops.store(sums[0], &mut counts[part..]);
                    ops.store(sums[1], &mut counts[part + ops.len()..]);
                }
            }
            for (at, &code) in here.iter().enumerate() {
                if let Some(totals) = totals.get_mut(usize::from(code)) {
                    totals[0] += 1;
                    (0..DISTANCES.len()).for_each(|ring| totals[1 + ring] += u32::from(counts[ring][at]));
                }
            }
        }
        for (code, [pixels, pairs @ ..]) in totals.into_iter().enumerate() {
            let tally = &mut self.tallies[code / BINS];
            (tally.pixels[code % BINS], tally.pairs[code % BINS]) = (pixels, pairs);
        }
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;

    #[test]
    fn the_autocorrelogram_matches_a_count_over_all_pairs() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (width, height) in [(4, 4), (8, 36), (44, 20)] {
            let photo = RgbImage::from_fn(width, height, |_, _| {
                Rgb([[200, 0, 0], [0, 0, 200], [9, 9, 9]][rng.usize(..3)])
            });
            let (blocks, width) = (Blocks::of(&photo), width as usize);
            let mask = Mask::from_fn(blocks.columns as u8, blocks.rows as u8, |cell| cell % 7 < 4);
            let inside = (0..blocks.bins.len())
                .filter(|at| mask.holds(at / width / 4 * blocks.columns + at % width / 4));
            let inside: Vec<usize> = inside.collect();
            let got = &describe(&blocks, std::slice::from_ref(&mask)).1[0].vector[SHAPE..SHAPE + COLOUR];
            for (at, got) in got.iter().enumerate() {
                let (bin, distance) = ((at / 4) as u8, DISTANCES[at % 4]);
                let pixels: Vec<usize> =
                    inside.iter().copied().filter(|&pixel| blocks.bins[pixel] == bin).collect();
                let apart =
                    |a: usize, b: usize| (a % width).abs_diff(b % width).max((a / width).abs_diff(b / width));
                let pairs: usize =
                    pixels.iter().map(|&a| pixels.iter().filter(|&&b| apart(a, b) == distance).count()).sum();
                assert!((got - (pairs as f32 / (inside.len() * 8 * distance) as f32).sqrt()).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn shape_and_texture_of_a_striped_square() {
        let blocks = Blocks::of(&RgbImage::from_fn(32, 32, |x, _| Rgb([255 * (x % 2) as u8; 3])));
        let square = Mask::from_fn(8, 8, |cell| cell % 8 < 4 && cell / 8 >= 4);
        let vector = &describe(&blocks, &[square]).1[0].vector;
        assert_eq!(vector[..SHAPE], [0.25, PI.sqrt() / 2.0, 0.25, 0.75]);
        assert_eq!(vector[SHAPE + COLOUR..], [TEXTURE_GAIN, 0.0, 0.0]);
    }
}
