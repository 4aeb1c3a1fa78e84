//! Vectors as one bit for each dimension, and their products with a query.

use bytemuck::{Pod, Zeroable};

/// The dimensions of a code.
pub const BITS: usize = 32 * WORDS;
const WORDS: usize = 10;
/// Codes that are stored and scanned together.
pub const LANES: usize = 16;
/// The bits that a query has for each dimension. More would gain little beside a code's one.
const PLANES: usize = 3;
/// The step that suits that many bits for normal values, in standard deviations.
const STEP: f32 = 0.586;

/// The signs of a vector's values.
pub type Signs = [u32; WORDS];

pub(crate) fn signs_where(is_positive: impl Fn(usize) -> bool) -> Signs {
    std::array::from_fn(|word| {
        (0..32).fold(0, |bits, bit| bits | u32::from(is_positive(32 * word + bit)) << bit)
    })
}

/// [`LANES`] codes, interleaved so that each lane of a vector register holds one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct SignBlock([[u32; LANES]; WORDS]);

impl SignBlock {
    /// Replaces the code in one lane.
    pub fn set(&mut self, lane: usize, signs: Signs) {
        self.0.iter_mut().zip(signs).for_each(|(word, bits)| word[lane] = bits);
    }
}

/// A query as a weighted sum of vectors of signs.
pub struct SignQuery {
    planes: [Signs; PLANES],
    step: f32,
}

impl SignQuery {
    pub(crate) fn new(values: &[f32]) -> Self {
        let step = STEP * (crate::vector::dot(values, values) / BITS as f32).sqrt().max(1e-20);
        let levels: [u8; BITS] = std::array::from_fn(|at| {
            ((values[at] / step + (1 << (PLANES - 1)) as f32) as u8).min((1 << PLANES) - 1)
        });
        Self { planes: std::array::from_fn(|plane| signs_where(|at| levels[at] >> plane & 1 == 1)), step }
    }

    /// About the query's dot product with each code, taken as a vector of ±1. Call it within [`with_popcount`].
    #[inline(always)]
    pub fn products(&self, block: &SignBlock) -> [f32; LANES] {
        let mut differences = [0u32; LANES];
        for plane in self.planes.iter().rev() {
            differences = differences.map(|sum| sum.wrapping_mul(2));
            for (word, query) in block.0.iter().zip(plane) {
                for lane in 0..LANES {
                    differences[lane] = differences[lane].wrapping_add((word[lane] ^ query).count_ones());
                }
            }
        }
        let agreement = (BITS * ((1 << PLANES) - 1)) as f32 / 2.0;
        differences.map(|sum| self.step * (agreement - sum as i32 as f32))
    }
}

/// Runs `work` compiled for the widest counting of bits that the processor has. `work` has to be
/// marked `#[inline(always)]`.
#[inline(always)]
pub fn with_popcount<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vpopcntdq")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx2,popcnt")]
        fn narrow<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("avx512vpopcntdq") && has!("avx512bw") && has!("avx512vl") {
            // SAFETY: the processor has these features.
            return unsafe { wide(work) };
        }
        if has!("avx2") && has!("popcnt") {
            // SAFETY: the processor has these features.
            return unsafe { narrow(work) };
        }
    }
    work()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_those_of_the_rounded_query_with_the_signs() {
        let mut rng = fastrand::Rng::with_seed(1);
        let values: Vec<f32> = (0..BITS).map(|_| rng.f32() * rng.f32() * 6.0 - 1.5).collect();
        let codes: Vec<Vec<bool>> = (0..LANES).map(|_| (0..BITS).map(|_| rng.bool()).collect()).collect();
        let (query, mut block) = (SignQuery::new(&values), SignBlock::zeroed());
        codes.iter().enumerate().for_each(|(lane, code)| block.set(lane, signs_where(|at| code[at])));
        let rounded = |value: &f32| ((value / query.step).floor().clamp(-4.0, 3.0) + 0.5) * query.step;
        let products = with_popcount(
            #[inline(always)]
            || query.products(&block),
        );
        assert_eq!(products, query.products(&block));
        for (code, product) in codes.iter().zip(products) {
            let signed = values
                .iter()
                .map(rounded)
                .zip(code)
                .map(|(value, &is_up)| if is_up { value } else { -value });
            assert!((signed.sum::<f32>() - product).abs() < 1e-3);
        }
    }
}
