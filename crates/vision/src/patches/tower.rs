//! A vision transformer: from pixels to finished tokens.

use image::RgbImage;

use super::Grid;
use super::embedding::{PatchEmbedding, PatchScratch};
use super::merge::Merger;
use super::segment::Segmenter;
use crate::model::Packed;
use crate::nn::{Buffer, Encoder, LayerNorm, Workspace};
use crate::{Cores, Error, Kernel};

pub(crate) const LAYERS: usize = 12;
/// The layers before tokens merge. Merging sooner costs far more accuracy for the work that it saves.
const UNMERGED_LAYERS: usize = 8;
/// The layer whose tokens are clustered beside the final ones.
const SEGMENTED_LAYER: usize = 10;

pub(crate) struct Tower<const WIDTH: usize> {
    embedding: PatchEmbedding,
    encoder: Encoder,
    norm: LayerNorm,
    kernel: Kernel,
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
    merger: Merger,
    patches: PatchScratch,
}

impl<const WIDTH: usize> Tower<WIDTH> {
    pub fn map(packed: &Packed, side: usize, kernel: Kernel) -> Result<Self, Error> {
        Ok(Self {
            embedding: PatchEmbedding::map(packed, side, WIDTH, kernel)?,
            encoder: Encoder::map(packed, "image", LAYERS, WIDTH, kernel)?,
            norm: LayerNorm::map(packed, "image.norm", WIDTH)?,
            kernel,
        })
    }

    /// `pixels` fills the grid.
    pub fn encode(&self, pixels: &RgbImage, grid: Grid, pass: &mut Pass, cores: Cores) {
        let Pass { tokens, finished, workspace, segmenter, merger, patches } = pass;
        let first_patch = tokens.len() - grid.patches() * WIDTH;
        self.embedding.add(pixels, grid, &mut tokens[first_patch..], patches);
        self.encoder.apply(0..UNMERGED_LAYERS, tokens, None, workspace, cores);
        self.encoder.looks(UNMERGED_LAYERS, tokens, finished);
        merger.merge::<WIDTH>(tokens, finished, self.kernel);
        let mut run = |layers, tokens: &mut [f32]| {
            self.encoder.apply(layers, &mut merger.tokens, Some(&merger.sizes), workspace, cores);
            merger.update(tokens);
        };
        run(UNMERGED_LAYERS..SEGMENTED_LAYER, tokens);
        segmenter.set_tokens(&tokens[first_patch..], WIDTH);
        run(SEGMENTED_LAYER..LAYERS, tokens);
        self.norm.apply(tokens, finished);
    }
}
