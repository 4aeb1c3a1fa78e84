//! Layer normalisation.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Buffer;
use super::quantize::DEPTH_STEP;
use crate::Error;
use crate::model::{Array, Packed};

const EPSILON: f32 = 1e-6;

pub(crate) struct LayerNorm {
    weight: Array<f32>,
    bias: Array<f32>,
}

impl LayerNorm {
    pub fn map(packed: &Packed, name: &str, width: usize) -> Result<Self, Error> {
        assert!(width.is_multiple_of(DEPTH_STEP));
        Ok(Self {
            weight: packed.array(&format!("{name}.weight"), width)?,
            bias: packed.array(&format!("{name}.bias"), width)?,
        })
    }

    /// Replaces the contents of `output` with the normalised rows of `input`.
    pub fn apply(&self, input: &[f32], output: &mut Buffer) {
        Rows { norm: self, input, output: output.take(input.len()) }.dispatch();
    }

    #[inline(always)]
    pub(super) fn apply_to_row<I: Isa>(&self, isa: I, row: &[f32], out: &mut [f32]) {
        let (ops, width) = (isa.f32(), row.len() as f32);
        let mean = ops.splat(sum_of::<I, false>(isa, row, ops.zero()) / width);
        let scale = ops.splat((sum_of::<I, true>(isa, row, mean) / width + EPSILON).sqrt().recip());
        let parameters = self.weight.chunks_exact(ops.len()).zip(self.bias.chunks_exact(ops.len()));
        let values = row.chunks_exact(ops.len()).zip(out.chunks_exact_mut(ops.len()));
        for ((values, out), (weight, bias)) in values.zip(parameters) {
            let standard = ops.mul(ops.sub(ops.load(values), mean), scale);
            ops.store(ops.mul_add(standard, ops.load(weight), ops.load(bias)), out);
        }
    }
}

/// The sum of the values, or of their `SQUARED` distances from `centre`.
#[inline(always)]
fn sum_of<I: Isa, const SQUARED: bool>(isa: I, row: &[f32], centre: I::F32) -> f32 {
    let ops = isa.f32();
    // Four sums hide the latency of each.
    let mut sums = [ops.zero(); 4];
    for values in row.chunks_exact(4 * ops.len()) {
        for (sum, values) in sums.iter_mut().zip(ops.load_many::<4>(values)) {
            let apart = ops.sub(values, centre);
            *sum = if SQUARED { ops.mul_add(apart, apart, *sum) } else { ops.add(*sum, values) };
        }
    }
    ops.sum(ops.add(ops.add(sums[0], sums[1]), ops.add(sums[2], sums[3])))
}

struct Rows<'a> {
    norm: &'a LayerNorm,
    input: &'a [f32],
    output: &'a mut [f32],
}

impl SimdOp for Rows<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let width = self.norm.weight.len();
        for (row, out) in self.input.chunks_exact(width).zip(self.output.chunks_exact_mut(width)) {
            self.norm.apply_to_row(isa, row, out);
        }
    }
}
