//! Vectors as one bit for each dimension, and their products with a query.

use bytemuck::{Pod, Zeroable};

/// The dimensions of a code.
pub const BITS: usize = 32 * WORDS;
const WORDS: usize = 12;
/// Codes that are stored and scanned together.
pub const LANES: usize = 16;
/// The bits that a query has for each dimension. More would gain little beside a code's one.
const PLANES: usize = 3;
/// The step that suits that many bits for normal values, in standard deviations.
const STEP: f32 = 0.586;

/// The signs of a vector's values.
pub type Signs = [u32; WORDS];

/// One bit of each byte.
fn packed(bytes: &[u8; BITS], shift: usize) -> Signs {
    // The product gathers a bit of each of eight bytes in its highest.
    let eight = |bytes: &[u8; 8]| {
        let bits = u64::from_le_bytes(*bytes) >> shift & 0x0101_0101_0101_0101;
        (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let eights = bytes.as_chunks().0;
    std::array::from_fn(|word| u32::from_le_bytes(std::array::from_fn(|at| eight(&eights[4 * word + at]))))
}

pub(crate) fn signs_of(values: &[f32]) -> Signs {
    let mut bytes = [0; BITS];
    bytes.iter_mut().zip(values).for_each(|(byte, &value)| *byte = u8::from(value > 0.0));
    packed(&bytes, 0)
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
        let (top, mut levels) = (((1 << PLANES) - 1) as f32, [0; BITS]);
        for (level, value) in levels.iter_mut().zip(values) {
            *level = crate::probe::rounded((value / step + top / 2.0).clamp(0.0, top)) as u8;
        }
        Self { planes: std::array::from_fn(|plane| packed(&levels, plane)), step }
    }

    /// About the query's dot product with each code, taken as a vector of ±1.
    #[inline(always)]
    pub fn products(&self, block: &SignBlock, counter: Counter) -> [f32; LANES] {
        let differences = match counter.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a counter is wide only where the processor has these features.
            true => unsafe { self.wide_differences(block) },
            _ => self.differences(block),
        };
        let (agreement, mut products) = ((BITS * ((1 << PLANES) - 1)) as f32 / 2.0, [0.0; LANES]);
        for (product, sum) in products.iter_mut().zip(differences) {
            *product = self.step * (agreement - sum as i32 as f32);
        }
        products
    }

    #[inline(always)]
    fn differences(&self, block: &SignBlock) -> [u32; LANES] {
        let mut sums = [0u32; LANES];
        for (at, word) in block.0.iter().enumerate() {
            for (sum, bits) in sums.iter_mut().zip(word) {
                for (weight, plane) in self.planes.iter().enumerate() {
                    *sum = sum.wrapping_add((bits ^ plane[at]).count_ones() << weight);
                }
            }
        }
        sums
    }

    /// Left to itself, the compiler keeps the sums in memory, at a tenth of the speed.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512vpopcntdq")]
    #[inline]
    fn wide_differences(&self, block: &SignBlock) -> [u32; LANES] {
        use std::arch::x86_64::*;
        let mut sums = [_mm512_setzero_si512(); PLANES];
        for (at, word) in block.0.iter().enumerate() {
            for (sum, plane) in sums.iter_mut().zip(&self.planes) {
                let unlike = _mm512_xor_si512(bytemuck::cast(*word), _mm512_set1_epi32(plane[at] as i32));
                *sum = _mm512_add_epi32(*sum, _mm512_popcnt_epi32(unlike));
            }
        }
        let mut total = _mm512_setzero_si512();
        for sum in sums.into_iter().rev() {
            total = _mm512_add_epi32(_mm512_add_epi32(total, total), sum);
        }
        bytemuck::cast(total)
    }
}

/// Whether bits can be counted 512 at a time. It comes from [`with_popcount`].
#[derive(Clone, Copy)]
pub struct Counter(bool);

/// Runs `work` compiled for the widest counting of bits that the processor has. `work` has to be
/// marked `#[inline(always)]`.
#[inline(always)]
pub fn with_popcount<T>(work: impl FnOnce(Counter) -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vpopcntdq")]
        fn wide<T>(work: impl FnOnce(Counter) -> T) -> T {
            work(Counter(true))
        }
        #[target_feature(enable = "avx2,popcnt")]
        fn narrow<T>(work: impl FnOnce(Counter) -> T) -> T {
            work(Counter(false))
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
    work(Counter(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_those_of_the_rounded_query_with_the_signs() {
        let mut rng = fastrand::Rng::with_seed(1);
        let values: Vec<f32> = (0..BITS).map(|_| rng.f32() * rng.f32() * 6.0 - 1.5).collect();
        let codes: Vec<Vec<f32>> = (0..LANES).map(|_| (0..BITS).map(|_| rng.f32() - 0.5).collect()).collect();
        let (query, mut block) = (SignQuery::new(&values), SignBlock::zeroed());
        codes.iter().enumerate().for_each(|(lane, code)| block.set(lane, signs_of(code)));
        let rounded = |value: &f32| ((value / query.step).floor().clamp(-4.0, 3.0) + 0.5) * query.step;
        let products = with_popcount(
            #[inline(always)]
            |counter| query.products(&block, counter),
        );
        assert_eq!(products, query.products(&block, Counter(false)));
        for (code, product) in codes.iter().zip(products) {
            let signed = values
                .iter()
                .map(rounded)
                .zip(code)
                .map(|(value, &coded)| if coded > 0.0 { value } else { -value });
            assert!((signed.sum::<f32>() - product).abs() < 1e-3);
        }
    }
}
