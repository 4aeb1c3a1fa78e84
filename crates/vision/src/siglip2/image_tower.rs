//! From pixels to one token for each patch.

use image::RgbImage;

use super::{GRID, LAYERS, PATCH, PATCH_VALUES, PATCHES, SIDE, WIDTH};
use crate::model::{Array, Packed, PackedWriter};
use crate::nn::{Buffer, Encoder, LayerNorm, Strided, Workspace};
use crate::{Cores, Error};

const PATCH_PAIRS: usize = PATCH_VALUES / 2;
/// Outputs of the patch embedding that are computed together.
const BAND: usize = 64;
/// Its largest weight: `PATCH_VALUES` products with values up to 255 fit 32 bits.
const WEIGHT_RANGE: f32 = 10_000.0;

pub(super) struct ImageTower {
    /// In 16 bits: 8 for a whole patch would lose faint detail.
    patches: Array<i32>,
    patch_steps: Array<f32>,
    positions: Array<f32>,
    encoder: Encoder,
    norm: LayerNorm,
}

/// The buffers of one pass.
#[derive(Default)]
pub(super) struct Tokens {
    running: Buffer,
    sums: Buffer,
    /// The tower's output.
    pub finished: Buffer,
}

impl ImageTower {
    /// Transposes the patch embedding in bands of outputs, with each pixel's colours side by side.
    pub fn pack_patches(out: &mut PackedWriter, weights: &[f32]) -> Result<(), Error> {
        let (mut pairs, mut steps) = (vec![0i16; weights.len()], Vec::new());
        for (output, row) in weights.chunks_exact(PATCH_VALUES).enumerate() {
            let step = row.iter().fold(1e-20f32, |peak, weight| peak.max(weight.abs())) / WEIGHT_RANGE;
            for input in 0..PATCH_VALUES {
                let pair = (output / BAND * PATCH_PAIRS + input / 2) * BAND + output % BAND;
                pairs[2 * pair + input % 2] =
                    (row[input % 3 * PATCH_VALUES / 3 + input / 3] / step).round() as i16;
            }
            steps.push(step / 255.0);
        }
        out.add("image.patches", &pairs)?;
        out.add("image.patch_steps", &steps)
    }

    pub fn map(packed: &Packed) -> Result<Self, Error> {
        Ok(Self {
            patches: packed.array("image.patches", PATCH_PAIRS * WIDTH)?,
            patch_steps: packed.array("image.patch_steps", WIDTH)?,
            positions: packed.array("image.positions", PATCHES * WIDTH)?,
            encoder: Encoder::map(packed, "image", LAYERS, WIDTH)?,
            norm: LayerNorm::map(packed, "image.norm", WIDTH)?,
        })
    }

    /// `square` is `SIDE` pixels each way. `inspect` sees the tokens after each layer.
    pub fn encode(
        &self,
        square: &RgbImage,
        tokens: &mut Tokens,
        workspace: &mut Workspace,
        cores: Cores,
        inspect: impl FnMut(usize, &[f32]),
    ) {
        let Tokens { running, finished: pixels, sums } = tokens;
        let pairs = pixels.take_words(PATCHES * PATCH_PAIRS);
        for (patch, values) in
            bytemuck::cast_slice_mut::<_, i16>(pairs).chunks_exact_mut(PATCH_VALUES).enumerate()
        {
            let corner = (patch / GRID * SIDE + patch % GRID) * PATCH;
            for (line, values) in values.chunks_exact_mut(PATCH * 3).enumerate() {
                let bytes = &square.as_raw()[(corner + line * SIDE) * 3..][..PATCH * 3];
                values.iter_mut().zip(bytes).for_each(|(value, &byte)| *value = 2 * i16::from(byte) - 255);
            }
        }
        let (running, sums) = (running.take(PATCHES * WIDTH), sums.take_words(PATCHES * BAND));
        running.copy_from_slice(&self.positions);
        let patches = Strided { pairs, rows: PATCHES, row_step: PATCH_PAIRS, column_step: 1 };
        for (weights, band) in self.patches.chunks_exact(PATCH_PAIRS * BAND).zip((0..).step_by(BAND)) {
            workspace.kernel.multiply_pairs(patches, weights, BAND, sums);
            for (token, sums) in running.chunks_exact_mut(WIDTH).zip(sums.chunks_exact(BAND)) {
                let outputs = token[band..].iter_mut().zip(sums).zip(&self.patch_steps[band..]);
                outputs.for_each(|((value, &sum), step)| *value += sum as f32 * step);
            }
        }
        self.encoder.apply(running, workspace, cores, inspect);
        self.norm.apply(running, &mut tokens.finished);
    }
}
