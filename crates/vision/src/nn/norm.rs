//! Layer normalisation.

use rten_simd::SimdOp;
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};

use super::Buffer;
use crate::Error;
use crate::model::{Array, Packed};

const EPSILON: f32 = 1e-6;

pub(crate) struct LayerNorm {
    weight: Array<f32>,
    bias: Array<f32>,
}

impl LayerNorm {
    pub fn map(packed: &Packed, name: &str, width: usize) -> Result<Self, Error> {
        Ok(Self {
            weight: packed.array(&format!("{name}.weight"), width)?,
            bias: packed.array(&format!("{name}.bias"), width)?,
        })
    }

    /// Replaces the contents of `output` with the normalised rows of `input`.
    pub fn apply(&self, input: &[f32], output: &mut Buffer) {
        let width = self.weight.len();
        let output = output.take(input.len());
        for (row, out) in input.chunks_exact(width).zip(output.chunks_exact_mut(width)) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            out.copy_from_slice(row);
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + EPSILON).sqrt().recip(),
                element_scale: Some(&self.weight),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(out, options).dispatch();
        }
    }
}
