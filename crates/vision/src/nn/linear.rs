//! A fully connected layer in int8.

use rten_simd::ops::{BitOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

use super::buffer::prefetch;
use super::exp::gelu;
use super::kernel::{BLOCK, MAX_TILE, PANEL, Tile, ZERO_POINT, winograd};
use super::quantize::{Activations, Bits, DEPTH_STEP, Fill, MIX_GAIN, quantize_weights};
use super::{Buffer, Kernel, LayerNorm};
use crate::Error;
use crate::model::{Array, Packed, PackedWriter};

/// What becomes of each output value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Finish {
    Store,
    /// Added to what the output holds.
    Add,
    /// Stored after the tanh form of GELU.
    Gelu,
}

pub(crate) struct Linear {
    /// Applied to the inputs; the weights hold the inverse.
    gains: Array<f32>,
    weights: Array<i8>,
    block_starts: Array<i16>,
    starts: Array<i32>,
    steps: Array<f32>,
    bias: Array<f32>,
    bits: Bits,
    kernel: Kernel,
    /// Applied to the inputs before all else.
    norm: Option<LayerNorm>,
}

impl Linear {
    /// Quantises `weights`, which has a row for each value of `bias`.
    pub fn pack(
        out: &mut PackedWriter,
        name: &str,
        weights: &[f32],
        bias: &[f32],
        bits: Bits,
    ) -> Result<(), Error> {
        let (outputs, depth) = (bias.len(), weights.len() / bias.len());
        // An input that meets large weights deserves more of the activations' 8 bits.
        let mut gains = vec![1e-12f32; depth];
        for row in weights.chunks_exact(depth) {
            gains.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * weight);
        }
        gains.iter_mut().for_each(|gain| *gain = gain.sqrt().sqrt());
        let inverse_gains: Vec<f32> = gains.iter().map(|gain| gain.recip()).collect();

        let mut panels = vec![0i8; weights.len()];
        let mut block_starts = vec![0i16; outputs * depth / BLOCK * 2];
        let mut starts = vec![0i32; outputs];
        let (mut steps, mut paired_starts) = (Vec::new(), Vec::new());
        for (output, row) in weights.chunks_exact(depth).enumerate() {
            let (bytes, step) = quantize_weights(row, &inverse_gains, bits);
            paired_starts.push(winograd::output_start(&bytes));
            steps.push(step / MIX_GAIN);
            let (panel, column) = (output / PANEL, output % PANEL);
            for (input, &byte) in bytes.iter().enumerate() {
                let at = panel * depth + input;
                panels[(at / 4 * PANEL + column) * 4 + input % 4] = byte;
                let offset = ZERO_POINT * i32::from(byte);
                starts[output] -= offset;
                let lane = &mut block_starts[(at / BLOCK * PANEL + column) * 2 + input % 4 / 2];
                *lane = lane.wrapping_sub(offset as i16);
            }
        }
        out.add(&format!("{name}.gains"), &gains)?;
        out.add(&format!("{name}.weights"), &panels)?;
        out.add(&format!("{name}.block_starts"), &block_starts)?;
        out.add(&format!("{name}.starts"), &starts)?;
        if bits == Bits::Seven {
            out.add(&format!("{name}.paired_starts"), &paired_starts)?;
        }
        out.add(&format!("{name}.steps"), &steps)?;
        out.add(&format!("{name}.bias"), bias)
    }

    pub fn map(
        packed: &Packed,
        name: &str,
        depth: usize,
        outputs: usize,
        kernel: Kernel,
    ) -> Result<Self, Error> {
        // Only a layer of seven bits has these.
        let paired_starts = packed.array(&format!("{name}.paired_starts"), outputs).ok();
        let bits = if paired_starts.is_some() { Bits::Seven } else { Bits::Eight };
        let (kernel, starts) = match kernel.for_seven_bits.zip(paired_starts) {
            Some((&paired, starts)) => (paired, starts),
            None => (kernel, packed.array(&format!("{name}.starts"), outputs)?),
        };
        assert!(depth.is_multiple_of(DEPTH_STEP) && outputs.is_multiple_of(kernel.columns));
        assert!(!kernel.paired || depth.is_multiple_of(winograd::TRIPLE));
        Ok(Self {
            gains: packed.array(&format!("{name}.gains"), depth)?,
            weights: packed.array(&format!("{name}.weights"), outputs * depth)?,
            block_starts: packed.array(&format!("{name}.block_starts"), outputs * depth / BLOCK * 2)?,
            starts,
            steps: packed.array(&format!("{name}.steps"), outputs)?,
            bias: packed.array(&format!("{name}.bias"), outputs)?,
            bits,
            kernel,
            norm: None,
        })
    }

    /// The layer with a norm before it.
    pub fn after(self, norm: LayerNorm) -> Self {
        Self { norm: Some(norm), ..self }
    }

    /// Replaces the contents of `output` with the rows of `input`, normalised if the layer does that,
    /// and each value scaled by how much it matters to the layer.
    pub fn weigh(&self, input: &[f32], output: &mut Buffer) {
        match &self.norm {
            Some(norm) => norm.apply(input, output),
            None => output.take(input.len()).copy_from_slice(input),
        }
        for row in output.chunks_exact_mut(self.gains.len()) {
            row.iter_mut().zip(&*self.gains).for_each(|(value, gain)| *value *= gain);
        }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Maps each row of `input` to a row of `output`.
    pub fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish, scratch: &mut Activations) {
        let Self { norm, gains, bits, kernel, .. } = self;
        Fill { activations: scratch, rows: input, norm: norm.as_ref(), gains, bits: *bits, kernel }
            .dispatch();
        assert_eq!(output.len(), scratch.steps.len() * self.outputs());
        Product { layer: self, input: scratch, output, finish }.dispatch();
    }
}

struct Product<'a> {
    layer: &'a Linear,
    input: &'a Activations,
    output: &'a mut [f32],
    finish: Finish,
}

#[repr(align(64))]
struct Sums([i32; MAX_TILE]);

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { layer, input, output, finish } = self;
        let (ops, words) = (isa.f32(), isa.i32());
        let (kernel, depth, outputs) = (layer.kernel, layer.gains.len(), layer.outputs());
        let blocks = depth / BLOCK;
        let mut sums = Sums([0; MAX_TILE]);
        for column in (0..outputs).step_by(kernel.columns) {
            let weights = &layer.weights[column * depth..][..kernel.columns * depth];
            let column_steps = &layer.steps[column..][..kernel.columns];
            let bias = &layer.bias[column..][..kernel.columns];
            let block_starts = layer.block_starts[column * blocks * 2..].as_ptr();
            let starts = layer.starts[column..].as_ptr();
            for (strip, row_steps) in input.steps.chunks(kernel.rows).enumerate() {
                let first_row = strip * kernel.rows;
                let tile = Tile {
                    activations: input.bytes[first_row * depth..][..kernel.rows * depth].as_ptr(),
                    weights: weights.as_ptr(),
                    block_starts,
                    starts,
                    row_starts: input.starts[first_row..][..kernel.rows].as_ptr(),
                    blocks,
                    upcoming: weights.as_ptr_range().end.wrapping_add(strip * blocks * kernel.prefetch),
                    sums: sums.0.as_mut_ptr(),
                };
                let out = &mut output[first_row * outputs + column..]
                    [..(row_steps.len() - 1) * outputs + kernel.columns];
                for row in 0..row_steps.len() {
                    prefetch(isa, &out[row * outputs..][..kernel.columns]);
                }
                // SAFETY: the slices above and the lengths checked in `map` cover a whole tile.
                unsafe { (kernel.multiply)(tile) };
                for at in (0..kernel.columns).step_by(ops.len()) {
                    let (steps, bias) = (ops.load(&column_steps[at..]), ops.load(&bias[at..]));
                    for (row, &row_step) in row_steps.iter().enumerate() {
                        // SAFETY: a tile has these sums, and `out` was cut to hold these rows and columns.
                        unsafe {
                            let sums = words.load_ptr(sums.0.as_ptr().add(row * kernel.columns + at));
                            let out = out.as_mut_ptr().add(row * outputs + at);
                            let value =
                                ops.mul_add(words.to_float(sums), ops.mul(steps, ops.splat(row_step)), bias);
                            let value = match finish {
                                Finish::Store => value,
                                Finish::Add => ops.add(value, ops.load_ptr(out)),
                                Finish::Gelu => gelu(isa, value),
                            };
                            ops.store_ptr(value, out);
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::nn::{random_values, relative_error};

    pub fn naive(input: &[f32], weights: &[f32], bias: &[f32]) -> Vec<f32> {
        let depth = weights.len() / bias.len();
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let outputs = |row| weights.chunks(depth).zip(bias).map(move |(w, b)| dot(row, w) + b);
        input.chunks(depth).flat_map(outputs).collect()
    }

    pub fn naive_gelu(x: f32) -> f32 {
        let inner = (2.0 / std::f32::consts::PI).sqrt() * (x + 0.044_715 * x.powi(3));
        0.5 * x * (1.0 + inner.tanh())
    }

    /// The layer's output, after checking that all kernels give the very same one.
    fn on_every_kernel(input: &[f32], weights: &[f32], bias: &[f32], finish: Finish, bits: Bits) -> Vec<f32> {
        let depth = weights.len() / bias.len();
        let packed = Packed::for_test(|out| Linear::pack(out, "layer", weights, bias, bits));
        let run = |kernel| {
            let layer = Linear::map(&packed, "layer", depth, bias.len(), kernel).unwrap();
            let mut output = vec![1.0; input.len() / depth * bias.len()];
            layer.apply(input, &mut output, finish, &mut Activations::default());
            output
        };
        let first = run(Kernel::available()[0]);
        for kernel in Kernel::under_test() {
            assert!(run(kernel) == first, "{kernel:?} differs");
        }
        first
    }

    #[test]
    fn matches_floats_at_any_row_count() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let (eight, seven) = (Bits::Eight, Bits::Seven);
        for (rows, depth, outputs, bits) in [
            (1, 128, 32, eight),
            (13, 384, 64, eight),
            (29, 768, 96, eight),
            (7, 3072, 32, eight),
            (1, 384, 96, seven),
            (29, 1536, 192, seven),
        ] {
            let input = random_values(rng, rows * depth);
            let (weights, bias) = (random_values(rng, outputs * depth), random_values(rng, outputs));
            let plain = naive(&input, &weights, &bias);
            let finishes: [(_, fn(_) -> _); 3] =
                [(Finish::Store, |x| x), (Finish::Add, |x| x + 1.0), (Finish::Gelu, naive_gelu)];
            for (finish, function) in finishes {
                let expected: Vec<f32> = plain.iter().map(|&x| function(x)).collect();
                let got = on_every_kernel(&input, &weights, &bias, finish, bits);
                assert!(relative_error(&got, &expected) < 0.03);
            }
        }
    }

    /// Inputs parallel to the weights meet the Cauchy–Schwarz bound, the worst case for 16-bit sums,
    /// and their peaks meet, the worst case for sums of bytes.
    #[test]
    fn aligned_inputs_neither_wrap_nor_saturate() {
        let rng = &mut fastrand::Rng::with_seed(2);
        let patterns: [&mut dyn FnMut(usize) -> f32; 4] = [
            &mut |_| 1.0,
            &mut |at| if at % 32 < 2 { 1.0 } else { 1e-3 },
            &mut |at| if at % 2 == 0 { 1.0 } else { -1.0 },
            &mut |_| if rng.bool() { 1.0 } else { -1.0 },
        ];
        for pattern in patterns {
            let row: Vec<f32> = (0..384).map(pattern).collect();
            let both_signs = [row.clone(), row.iter().map(|x| -x).collect()].concat();
            let (weights, bias) = (both_signs.repeat(48), [0.0; 96]);
            for bits in [Bits::Eight, Bits::Seven] {
                let got = on_every_kernel(&both_signs, &weights, &bias, Finish::Store, bits);
                assert!(relative_error(&got, &naive(&both_signs, &weights, &bias)) < 0.03);
            }
        }
    }

    #[test]
    fn a_row_of_zeros_gives_the_bias() {
        let rng = &mut fastrand::Rng::with_seed(3);
        let (weights, bias) = (random_values(rng, 32 * 128), random_values(rng, 32));
        assert_eq!(on_every_kernel(&[0.0; 128], &weights, &bias, Finish::Store, Bits::Eight), bias);
    }
}
