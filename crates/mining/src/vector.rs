//! Arithmetic on slices of floats.

use rten_simd::ops::{BitOps, Extend, FloatOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

/// The dot product of two slices of equal length.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    SumOverPairs::<PRODUCT>(a, b).dispatch()
}

/// The squared Euclidean distance between two slices of equal length.
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    SumOverPairs::<SQUARED_DIFFERENCE>(a, b).dispatch()
}

/// The sum of absolute differences between two slices of equal length.
pub fn manhattan_distance(a: &[f32], b: &[f32]) -> f32 {
    SumOverPairs::<ABSOLUTE_DIFFERENCE>(a, b).dispatch()
}

/// Adds `factor × values` to `sum`.
#[inline]
pub fn add_scaled(sum: &mut [f32], values: &[f32], factor: f32) {
    assert_eq!(sum.len(), values.len());
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// The mean of vectors of equal length; empty if there are none.
pub fn mean(vectors: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Vec<f32> {
    let (mut sum, mut count) = (Vec::new(), 0.0);
    for vector in vectors {
        sum.resize(vector.as_ref().len(), 0.0);
        add_scaled(&mut sum, vector.as_ref(), 1.0);
        count += 1.0;
    }
    sum.iter_mut().for_each(|value| *value /= count);
    sum
}

/// The place and value of the first of the highest values.
pub fn highest(values: impl IntoIterator<Item = f32>) -> (usize, f32) {
    values.into_iter().enumerate().fold((0, f32::MIN), |best, next| if next.1 > best.1 { next } else { best })
}

/// The place and value of the first of the lowest values.
pub fn lowest(values: impl IntoIterator<Item = f32>) -> (usize, f32) {
    let (place, value) = highest(values.into_iter().map(|value| -value));
    (place, -value)
}

/// Scales `values` to length one, unless they are all zero.
pub fn normalize(values: &mut [f32]) {
    let factor = dot(values, values).sqrt().max(1e-20).recip();
    values.iter_mut().for_each(|value| *value *= factor);
}

/// Rounds `values` to bytes, and returns the step that one unit of a byte stands for.
pub fn quantize(values: &[f32], bytes: &mut Vec<i8>) -> f32 {
    let step = values.iter().fold(1e-20f32, |peak, value| peak.max(value.abs())) / 127.0;
    bytes.extend(values.iter().map(|value| (value / step).round() as i8));
    step
}

/// Sets `out` to `(bytes × step - centre) × weights`.
pub fn restore(bytes: &[i8], step: f32, centre: &[f32], weights: &[f32], out: &mut [f32]) {
    struct Restore<'a>(&'a [i8], f32, &'a [f32], &'a [f32], &'a mut [f32]);
    impl SimdOp for Restore<'_> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) {
            let Self(bytes, step, centre, weights, out) = self;
            // A plain loop, which the compiler vectorises for the instruction set that it lands in.
            for (((out, &byte), centre), weight) in out.iter_mut().zip(bytes).zip(centre).zip(weights) {
                *out = (f32::from(byte) * step - centre) * weight;
            }
        }
    }
    assert!([bytes.len(), centre.len(), weights.len()] == [out.len(); 3]);
    Restore(bytes, step, centre, weights, out).dispatch();
}

/// The cosine between what [`restore`] would give and a unit vector `other`, in one pass.
pub fn cosine_restored(bytes: &[i8], step: f32, centre: &[f32], weights: &[f32], other: &[f32]) -> f32 {
    assert!([centre.len(), weights.len(), other.len()] == [bytes.len(); 3]);
    let (product, square) = SumOverBytes { bytes, step, centre, weights, other }.dispatch();
    product / square.sqrt().max(1e-20)
}

/// The product of a stored vector with `other`, and with itself.
struct SumOverBytes<'a> {
    bytes: &'a [i8],
    step: f32,
    centre: &'a [f32],
    weights: &'a [f32],
    other: &'a [f32],
}

impl SimdOp for SumOverBytes<'_> {
    type Output = (f32, f32);

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> (f32, f32) {
        let Self { bytes, step, centre, weights, other } = self;
        let (floats, halves, octets) = (isa.f32(), isa.i16(), isa.i8());
        let (mut products, mut squares) = ([floats.zero(); 4], [floats.zero(); 4]);
        let whole = bytes.len() - bytes.len() % octets.len();
        for at in (0..whole).step_by(octets.len()) {
            let loaded = octets.load(&bytes[at..]);
            let (low, high) = (octets.extend_low(loaded), octets.extend_high(loaded));
            let words = [
                halves.extend_low(low),
                halves.extend_high(low),
                halves.extend_low(high),
                halves.extend_high(high),
            ];
            let (centre, weights, other) = (
                floats.load_many::<4>(&centre[at..]),
                floats.load_many::<4>(&weights[at..]),
                floats.load_many::<4>(&other[at..]),
            );
            for part in 0..4 {
                let value = floats.mul(isa.i32().to_float(words[part]), floats.splat(step));
                let value = floats.mul(floats.sub(value, centre[part]), weights[part]);
                squares[part] = floats.mul_add(value, value, squares[part]);
                products[part] = floats.mul_add(value, other[part], products[part]);
            }
        }
        let mut product = floats
            .sum(floats.add(floats.add(products[0], products[1]), floats.add(products[2], products[3])));
        let mut square =
            floats.sum(floats.add(floats.add(squares[0], squares[1]), floats.add(squares[2], squares[3])));
        for at in whole..bytes.len() {
            let value = (f32::from(bytes[at]) * step - centre[at]) * weights[at];
            (product, square) = (product + value * other[at], square + value * value);
        }
        (product, square)
    }
}

const PRODUCT: u8 = 0;
const SQUARED_DIFFERENCE: u8 = 1;
const ABSOLUTE_DIFFERENCE: u8 = 2;

struct SumOverPairs<'a, const TERM: u8>(&'a [f32], &'a [f32]);

impl<const TERM: u8> SumOverPairs<'_, TERM> {
    #[inline(always)]
    fn add<I: Isa>(isa: I, sum: I::F32, a: I::F32, b: I::F32) -> I::F32 {
        let ops = isa.f32();
        match TERM {
            PRODUCT => ops.mul_add(a, b, sum),
            SQUARED_DIFFERENCE => ops.mul_add(ops.sub(a, b), ops.sub(a, b), sum),
            _ => ops.add(sum, ops.abs(ops.sub(a, b))),
        }
    }
}

impl<const TERM: u8> SimdOp for SumOverPairs<'_, TERM> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        assert_eq!(self.0.len(), self.1.len());
        let ops = isa.f32();
        // Four sums hide the latency of each.
        let mut sums = [ops.zero(); 4];
        let (mut left, mut right) = (self.0.chunks_exact(4 * ops.len()), self.1.chunks_exact(4 * ops.len()));
        for (a, b) in left.by_ref().zip(right.by_ref()) {
            let (a, b) = (ops.load_many::<4>(a), ops.load_many::<4>(b));
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = Self::add(isa, *sum, a[index], b[index]);
            }
        }
        let mut sum = ops.add(ops.add(sums[0], sums[1]), ops.add(sums[2], sums[3]));
        for (a, b) in left.remainder().chunks(ops.len()).zip(right.remainder().chunks(ops.len())) {
            sum = Self::add(isa, sum, ops.load_pad(a).0, ops.load_pad(b).0);
        }
        ops.sum(sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_match_plain_loops_at_every_length() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let [a, b]: [Vec<f32>; 2] = [(); 2].map(|()| (0..length).map(|_| rng.f32() - 0.5).collect());
            let pairs = || a.iter().zip(&b);
            assert!((dot(&a, &b) - pairs().map(|(a, b)| a * b).sum::<f32>()).abs() < 1e-4);
            assert!(
                (squared_distance(&a, &b) - pairs().map(|(a, b)| (a - b).powi(2)).sum::<f32>()).abs() < 1e-4
            );
            assert!(
                (manhattan_distance(&a, &b) - pairs().map(|(a, b)| (a - b).abs()).sum::<f32>()).abs() < 1e-4
            );
        }
    }

    #[test]
    fn bytes_restore_to_within_half_a_step() {
        let mut rng = fastrand::Rng::with_seed(2);
        let values: Vec<f32> = (0..99).map(|_| rng.f32() * 8.0 - 5.0).collect();
        let (mut bytes, mut out) = (Vec::new(), vec![0.0; 99]);
        let step = quantize(&values, &mut bytes);
        restore(&bytes, step, &[1.0; 99], &[2.0; 99], &mut out);
        assert!(step < 5.0 / 126.0);
        let cosine = cosine_restored(&bytes, step, &[1.0; 99], &[2.0; 99], &values);
        assert!((cosine - dot(&out, &values) / dot(&out, &out).sqrt()).abs() < 1e-4);
        assert!(values.iter().zip(out).all(|(value, out)| (out / 2.0 + 1.0 - value).abs() <= 0.501 * step));
    }
}
