//! A fully connected layer in int8.

use rten_simd::ops::{BitOps, FloatOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

use super::exp::exp2;
use super::kernel::{BLOCK, MAX_TILE, PANEL, Tile, ZERO_POINT};
use super::quantize::{Activations, DEPTH_STEP, MIX_GAIN, quantize_weights};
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
}

impl Linear {
    /// Quantises `weights`, which has a row for each value of `bias`.
    pub fn pack(out: &mut PackedWriter, name: &str, weights: &[f32], bias: &[f32]) -> Result<(), Error> {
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
        let mut steps = Vec::new();
        for (output, row) in weights.chunks_exact(depth).enumerate() {
            let (bytes, step) = quantize_weights(row, &inverse_gains);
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
        out.add(&format!("{name}.steps"), &steps)?;
        out.add(&format!("{name}.bias"), bias)
    }

    pub fn map(packed: &Packed, name: &str, depth: usize, outputs: usize) -> Result<Self, Error> {
        assert!(depth.is_multiple_of(DEPTH_STEP) && outputs.is_multiple_of(2 * PANEL));
        Ok(Self {
            gains: packed.array(&format!("{name}.gains"), depth)?,
            weights: packed.array(&format!("{name}.weights"), outputs * depth)?,
            block_starts: packed.array(&format!("{name}.block_starts"), outputs * depth / BLOCK * 2)?,
            starts: packed.array(&format!("{name}.starts"), outputs)?,
            steps: packed.array(&format!("{name}.steps"), outputs)?,
            bias: packed.array(&format!("{name}.bias"), outputs)?,
        })
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Maps each row of `input` to a row of `output`.
    pub fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish, scratch: &mut Activations) {
        scratch.fill(input, &self.gains);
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
        let (kernel, depth, outputs) = (input.kernel, layer.gains.len(), layer.outputs());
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
                    blocks,
                    upcoming: weights.as_ptr_range().end.wrapping_add(strip * blocks * kernel.prefetch),
                    sums: sums.0.as_mut_ptr(),
                };
                // SAFETY: the slices above and the lengths checked in `map` cover a whole tile.
                unsafe { (kernel.multiply)(tile) };
                let out = &mut output[first_row * outputs + column..]
                    [..(row_steps.len() - 1) * outputs + kernel.columns];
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

/// The tanh form of GELU, through (1 + tanh u) / 2 = sigmoid 2u, which is cheaper.
#[inline(always)]
fn gelu<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    const SLOPE: f32 = -2.0 * 0.797_884_6 * std::f32::consts::LOG2_E;
    let ops = isa.f32();
    let factor = ops.mul_add(ops.mul(x, x), ops.splat(SLOPE * 0.044_715), ops.splat(SLOPE));
    ops.div(x, ops.add(ops.one(), exp2(isa, ops.mul(x, factor))))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::nn::{Kernel, random_values, relative_error};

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
    fn on_every_kernel(input: &[f32], weights: &[f32], bias: &[f32], finish: Finish) -> Vec<f32> {
        let depth = weights.len() / bias.len();
        let packed = Packed::for_test(|out| Linear::pack(out, "layer", weights, bias));
        let layer = Linear::map(&packed, "layer", depth, bias.len()).unwrap();
        let run = |kernel| {
            let mut output = vec![1.0; input.len() / depth * bias.len()];
            layer.apply(input, &mut output, finish, &mut Activations::new(kernel));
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
        for (rows, depth, outputs) in [(1, 128, 32), (13, 384, 64), (29, 768, 96), (7, 3072, 32)] {
            let input = random_values(rng, rows * depth);
            let (weights, bias) = (random_values(rng, outputs * depth), random_values(rng, outputs));
            let plain = naive(&input, &weights, &bias);
            let finishes: [(_, fn(_) -> _); 3] =
                [(Finish::Store, |x| x), (Finish::Add, |x| x + 1.0), (Finish::Gelu, naive_gelu)];
            for (finish, function) in finishes {
                let expected: Vec<f32> = plain.iter().map(|&x| function(x)).collect();
                let got = on_every_kernel(&input, &weights, &bias, finish);
                assert!(relative_error(&got, &expected) < 0.03);
            }
        }
    }

    /// Inputs parallel to the weights meet the Cauchy–Schwarz bound, the worst case for 16-bit sums.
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
            let row: Vec<f32> = (0..256).map(pattern).collect();
            let both_signs = [row.clone(), row.iter().map(|x| -x).collect()].concat();
            let (weights, bias) = (both_signs.repeat(16), [0.0; 32]);
            let got = on_every_kernel(&both_signs, &weights, &bias, Finish::Store);
            assert!(relative_error(&got, &naive(&both_signs, &weights, &bias)) < 0.03);
        }
    }

    #[test]
    fn a_row_of_zeros_gives_the_bias() {
        let rng = &mut fastrand::Rng::with_seed(3);
        let (weights, bias) = (random_values(rng, 32 * 128), random_values(rng, 32));
        assert_eq!(on_every_kernel(&[0.0; 128], &weights, &bias, Finish::Store), bias);
    }
}
