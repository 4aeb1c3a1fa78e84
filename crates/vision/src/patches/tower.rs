//! A vision transformer: from pixels to finished tokens.

use image::RgbImage;

use super::Grid;
use super::embedding::{PatchEmbedding, PatchScratch};
use super::segment::Segmenter;
use crate::model::Packed;
use crate::nn::{Buffer, Encoder, LayerNorm, Workspace};
use crate::{Cores, Error, Kernel};

pub(crate) const LAYERS: usize = 12;
/// The layer whose tokens are clustered beside the final ones.
const SEGMENTED_LAYER: usize = 10;

pub(crate) struct Tower {
    embedding: PatchEmbedding,
    encoder: Encoder,
    norm: LayerNorm,
    width: usize,
}

/// The large buffers of one pass.
#[derive(Default)]
pub(crate) struct Pass {
    /// The caller starts each token: any that stand for no patch, then each patch's position.
    pub tokens: Buffer,
    /// The tower's output.
    pub finished: Buffer,
    pub workspace: Workspace,
    pub segmenter: Segmenter,
    patches: PatchScratch,
}

impl Tower {
    pub fn map(packed: &Packed, side: usize, width: usize, kernel: Kernel) -> Result<Self, Error> {
        Ok(Self {
            embedding: PatchEmbedding::map(packed, side, width, kernel)?,
            encoder: Encoder::map(packed, "image", LAYERS, width, kernel)?,
            norm: LayerNorm::map(packed, "image.norm", width)?,
            width,
        })
    }

    /// `pixels` fills the grid.
    pub fn encode(&self, pixels: &RgbImage, grid: Grid, pass: &mut Pass, cores: Cores) {
        let Pass { tokens, finished, workspace, segmenter, patches } = pass;
        let first_patch = tokens.len() - grid.patches() * self.width;
        self.embedding.add(pixels, grid, &mut tokens[first_patch..], patches);
        self.encoder.apply(tokens, workspace, cores, |layer, tokens| {
            if layer == SEGMENTED_LAYER {
                segmenter.set_tokens(&tokens[first_patch..], self.width);
            }
        });
        self.norm.apply(tokens, finished);
    }
}
