//! From pixels to one token for each patch.

use image::RgbImage;

use super::Grid;
use crate::Error;
use crate::model::{Array, Packed, PackedWriter};
use crate::nn::{Buffer, Kernel, Strided};

/// Outputs that are computed together.
const BAND: usize = 64;
/// The largest weight: the products with a 16×16 patch's values, each up to 255, fit 32 bits.
const WEIGHT_RANGE: f32 = 10_000.0;

/// A linear map of a patch's values, which run from -1 to 1.
pub(crate) struct PatchEmbedding {
    /// In 16 bits: 8 for a whole patch would lose faint detail.
    weights: Array<i32>,
    steps: Array<f32>,
    kernel: Kernel,
}

#[derive(Default)]
pub(super) struct PatchScratch {
    pairs: Buffer,
    sums: Buffer,
}

impl PatchEmbedding {
    /// Takes `[output][colour][pixel]`, and transposes it in bands of outputs, with each pixel's
    /// colours side by side.
    pub fn pack(out: &mut PackedWriter, weights: &[f32], side: usize) -> Result<(), Error> {
        let (mut pairs, mut steps, area) = (vec![0i16; weights.len()], Vec::new(), side * side);
        for (output, row) in weights.chunks_exact(3 * area).enumerate() {
            let step = row.iter().fold(1e-20f32, |peak, weight| peak.max(weight.abs())) / WEIGHT_RANGE;
            for input in 0..row.len() {
                let pair = (output / BAND * row.len() + input) / 2 * BAND + output % BAND;
                pairs[2 * pair + input % 2] = (row[input % 3 * area + input / 3] / step).round() as i16;
            }
            steps.push(step / 255.0);
        }
        out.add("image.patches", &pairs)?;
        out.add("image.patch_steps", &steps)
    }

    pub(super) fn map(packed: &Packed, side: usize, width: usize, kernel: Kernel) -> Result<Self, Error> {
        Ok(Self {
            weights: packed.array("image.patches", 3 * side * side / 2 * width)?,
            steps: packed.array("image.patch_steps", width)?,
            kernel,
        })
    }

    /// Adds each patch's embedding to its row of `tokens`. `pixels` fills the grid.
    pub(super) fn add(&self, pixels: &RgbImage, grid: Grid, tokens: &mut [f32], scratch: &mut PatchScratch) {
        let (width, rows) = (self.steps.len(), grid.patches());
        let depth = self.weights.len() / width;
        let pairs = scratch.pairs.take_words(rows * depth);
        for (patch, pairs) in pairs.chunks_exact_mut(depth).enumerate() {
            let lines = bytemuck::cast_slice_mut::<_, i16>(pairs).chunks_exact_mut(3 * grid.side);
            for (values, line) in lines.zip(grid.lines(pixels, patch)) {
                let values = values.iter_mut().zip(line.as_flattened());
                values.for_each(|(value, &byte)| *value = 2 * i16::from(byte) - 255);
            }
        }
        let patches = Strided { pairs, rows, row_step: depth, column_step: 1 };
        let sums = scratch.sums.take_words(rows * BAND);
        for (weights, band) in self.weights.chunks_exact(depth * BAND).zip((0..).step_by(BAND)) {
            self.kernel.multiply_pairs(patches, weights, BAND, sums);
            for (token, sums) in tokens.chunks_exact_mut(width).zip(sums.chunks_exact(BAND)) {
                let outputs = token[band..].iter_mut().zip(sums).zip(&self.steps[band..]);
                outputs.for_each(|((value, &sum), step)| *value += sum as f32 * step);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::{random_values, relative_error};

    #[test]
    fn matches_a_convolution_on_an_oblong_grid() {
        let (rng, grid, width) =
            (&mut fastrand::Rng::with_seed(1), Grid { columns: 3, rows: 2, side: 14 }, 128);
        let pixels = RgbImage::from_fn(42, 28, |_, _| image::Rgb([(); 3].map(|()| rng.u8(..))));
        let weights = random_values(rng, width * 3 * 196);
        let mut expected = vec![1.0; grid.patches() * width];
        for (x, y, pixel) in pixels.enumerate_pixels() {
            let (x, y) = (x as usize, y as usize);
            for (output, colour) in (0..width).flat_map(|output| (0..3).map(move |colour| (output, colour))) {
                let weight = weights[(output * 3 + colour) * 196 + y % 14 * 14 + x % 14];
                expected[(y / 14 * 3 + x / 14) * width + output] +=
                    weight * (f32::from(pixel[colour]) / 127.5 - 1.0);
            }
        }
        let packed = Packed::for_test(|out| PatchEmbedding::pack(out, &weights, grid.side));
        let (embedding, mut tokens) = (
            PatchEmbedding::map(&packed, grid.side, width, Kernel::available()[0]).unwrap(),
            vec![1.0; expected.len()],
        );
        embedding.add(&pixels, grid, &mut tokens, &mut PatchScratch::default());
        assert!(relative_error(&tokens, &expected) < 1e-3);
    }
}
