//! From pixels to one token for each patch.

use image::RgbImage;

use super::{GRID, LAYERS, PATCH, PATCH_VALUES, PATCHES, SIDE, WIDTH};
use crate::model::{Array, Packed};
use crate::nn::{Buffer, Encoder, HEAD_WIDTH, LayerNorm, Strided, Workspace, matmul};
use crate::{Cores, Error};

pub(super) struct ImageTower {
    /// In floats: 8 bits for a whole patch would lose faint detail.
    patches: Array<f32>,
    positions: Array<f32>,
    encoder: Encoder,
    norm: LayerNorm,
}

/// The buffers of one pass.
#[derive(Default)]
pub(super) struct Tokens {
    running: Buffer,
    /// The tower's output.
    pub finished: Buffer,
}

impl ImageTower {
    pub fn map(packed: &Packed) -> Result<Self, Error> {
        Ok(Self {
            patches: packed.array("image.patches", PATCH_VALUES * WIDTH)?,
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
        let Tokens { running, finished: pixels } = tokens;
        for (patch, values) in pixels.take(PATCHES * PATCH_VALUES).chunks_exact_mut(PATCH_VALUES).enumerate()
        {
            let corner = (patch / GRID * SIDE + patch % GRID) * PATCH;
            for (line, values) in values.chunks_exact_mut(PATCH * 3).enumerate() {
                let bytes = &square.as_raw()[(corner + line * SIDE) * 3..][..PATCH * 3];
                values
                    .iter_mut()
                    .zip(bytes)
                    .for_each(|(value, &byte)| *value = f32::from(byte) * (2.0 / 255.0) - 1.0);
            }
        }
        let running = running.take(PATCHES * WIDTH);
        let patches = Strided { values: pixels, rows: PATCHES, row_step: PATCH_VALUES, column_step: 1 };
        for (band, weights) in self.patches.chunks_exact(PATCH_VALUES * HEAD_WIDTH).enumerate() {
            matmul(patches, weights, HEAD_WIDTH, &mut running[band * HEAD_WIDTH..], WIDTH);
        }
        running.iter_mut().zip(&*self.positions).for_each(|(value, position)| *value += position);
        self.encoder.apply(running, workspace, cores, inspect);
        self.norm.apply(running, &mut tokens.finished);
    }
}
