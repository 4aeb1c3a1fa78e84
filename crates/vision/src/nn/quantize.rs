//! Rows of floats as rows of bytes, each with one scale.
//!
//! A row is first mixed by a Hadamard transform, which spreads its few huge values over many
//! places. Weights and activations are mixed alike, so their products are unchanged.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::buffer::prefetch;
use super::kernel::{BLOCK, Kernel, ZERO_POINT, winograd};
use super::{Buffer, LayerNorm};

/// The order of the Hadamard transform.
const MIX: usize = 8;
/// Row lengths are multiples of this: `MIX` of the widest vectors.
pub(super) const DEPTH_STEP: usize = MIX * 16;
/// The factor by which mixing both sides grows a product.
pub(super) const MIX_GAIN: f32 = MIX as f32;

/// A 16-bit lane of the AVX2 kernel sums 32 products. Rounding lengthens either factor by at most
/// √32 / 2, and (178 + √32 / 2)² < 2¹⁵, so by Cauchy–Schwarz the sum fits.
const LANE_NORM: f32 = 178.0;

/// The size of a layer's weights and activations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bits {
    Eight,
    /// A weight plus an activation fits a byte, which [`winograd`] turns into speed.
    Seven,
}

impl Bits {
    /// The largest weight and the largest activation.
    fn ranges(self) -> (f32, f32) {
        match self {
            Self::Eight => (127.0, 127.0),
            Self::Seven => (63.0, 64.0),
        }
    }
}

/// Scales `row` by `gains`, mixes it into `mixed`, and returns the smallest step at which the
/// result lies within `range` and fits the kernels.
#[inline(always)]
fn mix<I: Isa>(isa: I, row: &[f32], gains: &[f32], range: f32, mixed: &mut [f32]) -> f32 {
    let ops = isa.f32();
    assert!(row.len().is_multiple_of(DEPTH_STEP));
    assert!(gains.len() == row.len() && mixed.len() == row.len());
    let stride = row.len() / MIX;
    let mut peaks = [ops.zero(); 4];
    for at in (0..stride).step_by(ops.len()) {
        let mut parts = [ops.zero(); MIX];
        for (index, part) in parts.iter_mut().enumerate() {
            let at = at + index * stride;
            // SAFETY: `stride` is a whole number of vectors, and the slices hold `MIX` strides.
            *part =
                unsafe { ops.mul(ops.load_ptr(row.as_ptr().add(at)), ops.load_ptr(gains.as_ptr().add(at))) };
        }
        for span in [1, 2, 4] {
            for index in 0..MIX {
                if index & span == 0 {
                    let (a, b) = (parts[index], parts[index | span]);
                    (parts[index], parts[index | span]) = (ops.add(a, b), ops.sub(a, b));
                }
            }
        }
        for (index, &part) in parts.iter().enumerate() {
            peaks[index % 4] = ops.max(peaks[index % 4], ops.abs(part));
            // SAFETY: as above.
            unsafe { ops.store_ptr(part, mixed.as_mut_ptr().add(at + index * stride)) };
        }
    }
    let step = largest(isa, ops.max(ops.max(peaks[0], peaks[1]), ops.max(peaks[2], peaks[3]))) / range;
    // No block exceeds the largest squares of all blocks, and those are quicker to check.
    let mut most = ops.zero();
    for block in mixed.chunks_exact(BLOCK) {
        most = ops.max(most, squares(isa, block));
    }
    let mut energy = lane_energy::<I>(most);
    if energy.sqrt() / LANE_NORM > step {
        energy = 0.0;
        for block in mixed.chunks_exact(BLOCK) {
            energy = larger(energy, lane_energy::<I>(squares(isa, block)));
        }
    }
    step.max(energy.sqrt() / LANE_NORM).max(1e-20)
}

#[inline(always)]
fn squares<I: Isa>(isa: I, block: &[f32]) -> I::F32 {
    let ops = isa.f32();
    let mut squares = ops.zero();
    for values in block.chunks_exact(ops.len()) {
        let values = ops.load(values);
        squares = ops.mul_add(values, values, squares);
    }
    squares
}

/// The larger sum of squares of a block's two 16-bit lanes.
#[inline(always)]
fn lane_energy<I: Isa>(squares: I::F32) -> f32 {
    let mut sums = [0.0; 4];
    for four in squares.to_array().as_ref().as_chunks::<4>().0 {
        sums = std::array::from_fn(|index| sums[index] + four[index]);
    }
    larger(sums[0] + sums[1], sums[2] + sums[3])
}

/// One instruction, unlike `f32::max`, which cares for NaN.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The largest of a vector's values, none of which is negative. Such floats sort as their bits do,
/// and the compiler compares integers side by side.
#[inline(always)]
pub(super) fn largest<I: Isa>(_: I, values: I::F32) -> f32 {
    f32::from_bits(values.to_array().into_iter().map(f32::to_bits).fold(0, u32::max))
}

/// One row of weights as bytes, and their step.
pub(super) fn quantize_weights(row: &[f32], gains: &[f32], bits: Bits) -> (Vec<i8>, f32) {
    let mut mixed = vec![0.0; row.len()];
    // The same instructions on every processor, so that a converted model can be copied.
    let step = mix(rten_simd::isa::GenericIsa::new(), row, gains, bits.ranges().0, &mut mixed);
    // AVX2 adds two neighbouring products with saturation; 255 × 128 stays below it.
    let pair_peak = mixed.as_chunks().0.iter().fold(0f32, |most, [a, b]| most.max((a + b).abs()));
    let step = step.max(pair_peak / 127.0);
    (mixed.iter().map(|value| (value / step).round() as i8).collect(), step)
}

/// The input of a [`Linear`](super::Linear), laid out for one kernel. Reused between calls.
#[derive(Default)]
pub(crate) struct Activations {
    pub(super) bytes: Vec<u8>,
    /// One for each row.
    pub(super) steps: Vec<f32>,
    /// One for each row of each strip, if the kernel is paired.
    pub(super) starts: Vec<i32>,
    normed: Buffer,
    mixed: Buffer,
}

/// Replaces the contents of `activations` with `rows`, each as long as `gains`.
pub(super) struct Fill<'a> {
    pub activations: &'a mut Activations,
    pub rows: &'a [f32],
    /// Applied to each row first, while it is in the nearest cache.
    pub norm: Option<&'a LayerNorm>,
    pub gains: &'a [f32],
    pub bits: Bits,
    pub kernel: &'a Kernel,
}

impl SimdOp for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (floats, words, halves, octets) = (isa.f32(), isa.i32(), isa.i16(), isa.u8());
        let Self {
            activations: Activations { bytes, steps, starts, normed, mixed },
            rows,
            norm,
            gains,
            bits,
            kernel,
        } = self;
        let depth = gains.len();
        let padded_rows = (rows.len() / depth).next_multiple_of(kernel.rows);
        bytes.resize(bytes.len().max(padded_rows * depth), 0);
        starts.resize(padded_rows, 0);
        steps.clear();
        let (normed, mixed) = (normed.take(depth), mixed.take(depth));
        let zero_point = floats.splat(ZERO_POINT as f32);
        for (index, mut row) in rows.chunks_exact(depth).enumerate() {
            if let Some(norm) = norm {
                norm.apply_to_row(isa, row, normed);
                row = normed;
            }
            let step = mix(isa, row, gains, bits.ranges().1, mixed);
            steps.push(step);
            let per_step = floats.splat(1.0 / step);
            let start = index / kernel.rows * kernel.rows * depth + index % kernel.rows * BLOCK;
            let next = rows.get((index + 1) * depth..(index + 2) * depth).unwrap_or(row).chunks_exact(BLOCK);
            for (block, (values, next)) in mixed.chunks_exact(BLOCK).zip(next).enumerate() {
                prefetch(isa, next);
                let out = &mut bytes[start + block * kernel.rows * BLOCK..][..BLOCK];
                let sign = octets.splat(if kernel.signed[block % 3] { 0x80 } else { 0 });
                let pieces = values.chunks_exact(octets.len());
                for (values, out) in pieces.zip(out.chunks_exact_mut(octets.len())) {
                    let mut rounded = [words.zero(); 4];
                    for (word, value) in rounded.iter_mut().zip(floats.load_many::<4>(values)) {
                        *word = floats.to_int_round(floats.mul_add(value, per_step, zero_point));
                    }
                    let low = words.narrow_saturate(rounded[0], rounded[1]);
                    let high = words.narrow_saturate(rounded[2], rounded[3]);
                    octets.store(octets.xor(halves.narrow_saturate(low, high), sign), out);
                }
            }
            if kernel.paired {
                starts[index] = winograd::row_start(&bytes[start..], kernel.rows, depth);
            }
        }
    }
}
