//! The pooling head: from patch tokens to a vector for the photo, or for any part of it.

use findspot_mining::vector::{add_scaled, dot};
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::{HEADS, WIDTH};
use crate::model::{Array, Packed};
use crate::nn::{Buffer, Finish, HEAD_WIDTH, Linear, Mlp, Workspace};
use crate::{Error, Kernel};

pub(super) struct Head {
    /// For each attention head, the direction that scores a token.
    probes: Array<f32>,
    values: Linear,
    merge: Linear,
    mlp: Mlp,
}

impl Head {
    pub fn map(packed: &Packed, kernel: Kernel) -> Result<Self, Error> {
        Ok(Self {
            probes: packed.array("head.probes", HEADS * WIDTH)?,
            values: Linear::map(packed, "head.values", WIDTH, WIDTH, kernel)?,
            merge: Linear::map(packed, "head.merge", WIDTH, WIDTH, kernel)?,
            mlp: Mlp::map(packed, "head.mlp", WIDTH, kernel)?,
        })
    }

    /// Replaces the contents of `values` with each patch's value vector.
    pub fn values(&self, tokens: &[f32], values: &mut Buffer, workspace: &mut Workspace) {
        let values = values.take(tokens.len());
        self.values.apply(tokens, values, Finish::Store, &mut workspace.scratch().activations);
    }

    /// The values pooled by the head's own attention, which describes the whole photo.
    pub fn attend(&self, tokens: &[f32], values: &[f32]) -> Vec<f32> {
        let mut pooled = vec![0.0; WIDTH];
        for (head, probe) in self.probes.chunks_exact(WIDTH).enumerate() {
            let mut shares: Vec<f32> = tokens.chunks_exact(WIDTH).map(|token| dot(token, probe)).collect();
            Softmax::new_mut(&mut shares).dispatch();
            let part = head * HEAD_WIDTH..(head + 1) * HEAD_WIDTH;
            for (value, share) in values.chunks_exact(WIDTH).zip(shares) {
                add_scaled(&mut pooled[part.clone()], &value[part.clone()], share);
            }
        }
        pooled
    }

    /// The head's output for each row of pooled values.
    pub fn describe(&self, pooled: &[f32], workspace: &mut Workspace) -> Vec<f32> {
        let (mut vectors, scratch) = (vec![0.0; pooled.len()], workspace.scratch());
        self.merge.apply(pooled, &mut vectors, Finish::Store, &mut scratch.activations);
        self.mlp.apply(&mut vectors, scratch);
        vectors
    }
}
