//! Rows of floats as rows of bytes, each with one scale.
//!
//! A row is first mixed by a Hadamard transform, which spreads its few huge values over many
//! places. Weights and activations are mixed alike, so their products are unchanged.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::Buffer;
use super::kernel::{BLOCK, Kernel, ZERO_POINT};

/// The order of the Hadamard transform.
const MIX: usize = 8;
/// Row lengths are multiples of this: `MIX` of the widest vectors.
pub(super) const DEPTH_STEP: usize = MIX * 16;
/// The factor by which mixing both sides grows a product.
pub(super) const MIX_GAIN: f32 = MIX as f32;

/// A 16-bit lane of the AVX2 kernel sums 32 products. Rounding lengthens either factor by at most
/// √32 / 2, and (178 + √32 / 2)² < 2¹⁵, so by Cauchy–Schwarz the sum fits.
const LANE_NORM: f32 = 178.0;

/// Scales `row` by `gains`, mixes it into `mixed`, and returns the smallest step at which the
/// result fits the kernels.
#[inline(always)]
fn mix<I: Isa>(isa: I, row: &[f32], gains: &[f32], mixed: &mut [f32]) -> f32 {
    let ops = isa.f32();
    assert!(row.len().is_multiple_of(DEPTH_STEP));
    assert!(gains.len() == row.len() && mixed.len() == row.len());
    let stride = row.len() / MIX;
    let mut peak = ops.zero();
    for at in (0..stride).step_by(ops.len()) {
        let mut parts = [ops.zero(); MIX];
        for (index, part) in parts.iter_mut().enumerate() {
            let at = at + index * stride;
            *part = ops.mul(ops.load(&row[at..]), ops.load(&gains[at..]));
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
            peak = ops.max(peak, ops.abs(part));
            ops.store(part, &mut mixed[at + index * stride..]);
        }
    }
    let mut lane_energy = 0f32;
    for block in mixed.chunks_exact(BLOCK) {
        let mut squares = ops.zero();
        for values in block.chunks_exact(ops.len()) {
            let values = ops.load(values);
            squares = ops.mul_add(values, values, squares);
        }
        let mut sums = [0.0; 4];
        for four in squares.to_array().as_ref().as_chunks::<4>().0 {
            sums = std::array::from_fn(|index| sums[index] + four[index]);
        }
        lane_energy = larger(lane_energy, larger(sums[0] + sums[1], sums[2] + sums[3]));
    }
    let peak = peak.to_array().into_iter().fold(0.0, larger);
    (peak / 127.0).max(lane_energy.sqrt() / LANE_NORM).max(1e-20)
}

/// One instruction, unlike `f32::max`, which cares for NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// One row of weights as bytes, and their step.
pub(super) fn quantize_weights(row: &[f32], gains: &[f32]) -> (Vec<i8>, f32) {
    let mut mixed = vec![0.0; row.len()];
    // The same instructions on every processor, so that a converted model can be copied.
    let step = mix(rten_simd::isa::GenericIsa::new(), row, gains, &mut mixed);
    // AVX2 adds two neighbouring products with saturation; 255 × 128 stays below it.
    let pair_peak = mixed.as_chunks().0.iter().fold(0f32, |most, [a, b]| most.max((a + b).abs()));
    let step = step.max(pair_peak / 127.0);
    (mixed.iter().map(|value| (value / step).round() as i8).collect(), step)
}

/// The input of a [`Linear`](super::Linear), laid out for one kernel. Reused between calls.
pub(crate) struct Activations {
    pub(super) kernel: Kernel,
    pub(super) bytes: Vec<u8>,
    /// One for each row.
    pub(super) steps: Vec<f32>,
    mixed: Buffer,
}

impl Activations {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, bytes: Vec::new(), steps: Vec::new(), mixed: Buffer::default() }
    }

    /// Replaces the contents with `rows`, each as long as `gains`.
    pub(super) fn fill(&mut self, rows: &[f32], gains: &[f32]) {
        let (depth, count) = (gains.len(), rows.len() / gains.len());
        let needed = count.next_multiple_of(self.kernel.rows) * depth;
        self.bytes.resize(needed.max(self.bytes.len()), 0);
        self.mixed.take(depth);
        self.steps.clear();
        Fill { activations: self, rows, gains }.dispatch();
    }
}

struct Fill<'a> {
    activations: &'a mut Activations,
    rows: &'a [f32],
    gains: &'a [f32],
}

impl SimdOp for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (floats, words, halves, octets) = (isa.f32(), isa.i32(), isa.i16(), isa.u8());
        let Activations { kernel, bytes, steps, mixed } = self.activations;
        let depth = self.gains.len();
        let zero_point = floats.splat(ZERO_POINT as f32);
        let sign = octets.splat(if kernel.unsigned { 0 } else { 0x80 });
        for (index, row) in self.rows.chunks_exact(depth).enumerate() {
            let step = mix(isa, row, self.gains, mixed);
            steps.push(step);
            let per_step = floats.splat(1.0 / step);
            let start = index / kernel.rows * kernel.rows * depth + index % kernel.rows * BLOCK;
            for (block, values) in mixed.chunks_exact(BLOCK).enumerate() {
                let out = &mut bytes[start + block * kernel.rows * BLOCK..][..BLOCK];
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
        }
    }
}
