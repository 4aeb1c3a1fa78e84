//! Kernels for x86-64.

use std::arch::x86_64::*;

use super::dot::{self, Lanes};
use super::pairs::{PairOps, PairProduct, SmallProducts};
use super::winograd::{self, ByteLanes};
use super::{BLOCK, Kernel, PANEL, Tile};

const AVX512: Kernel = dot::kernel::<__m512i, 14, 2>("avx512-vnni", multiply_avx512_vnni, AVX512_SMALL);
const PAIRED: Kernel = winograd::kernel::<__m512i, 7, 3>(multiply_avx512_paired, AVX512_SMALL);
const AVX512_SMALL: &SmallProducts = &SmallProducts { pairs: pairs_avx512_vnni, quads: quads_avx512_vnni };
const AVX_VNNI_SMALL: &SmallProducts = &SmallProducts { pairs: pairs_avx_vnni, quads: quads_avx_vnni };
const AVX2_SMALL: &SmallProducts = &SmallProducts { pairs: pairs_avx2, quads: quads_avx2 };

/// AMD's processors run four 512-bit integer operations at once, of which two may multiply.
/// Intel's run two of any kind.
fn has_spare_adders() -> bool {
    is_x86_feature_detected!("avx512bw") && __cpuid(0).ebx.to_le_bytes() == *b"Auth"
}

pub(super) fn available() -> impl Iterator<Item = Kernel> {
    let avx2 = is_x86_feature_detected!("avx2");
    let avx512 = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
    let avx_vnni = avx2 && is_x86_feature_detected!("avxvnni");
    [
        (avx512 && has_spare_adders()).then_some(Kernel {
            name: "avx512-zen",
            for_seven_bits: Some(&PAIRED),
            ..AVX512
        }),
        avx512.then_some(AVX512),
        avx_vnni.then(|| dot::kernel::<__m256i, 6, 2>("avx-vnni", multiply_avx_vnni, AVX_VNNI_SMALL)),
        avx2.then(|| dot::kernel::<__m256i, AVX2_ROWS, 2>("avx2", multiply_avx2, AVX2_SMALL)),
    ]
    .into_iter()
    .flatten()
}

macro_rules! vnni_lanes {
    ($vector:ty, $count:literal, $prefetch:literal, $load:ident, $splat:ident, $dot:ident, $store:ident) => {
        impl Lanes for $vector {
            const COUNT: usize = $count;
            const UNSIGNED: bool = true;
            const PREFETCH: usize = $prefetch;

            #[inline(always)]
            unsafe fn load(from: *const i32) -> Self {
                // SAFETY: the contract of `Lanes`.
                unsafe { $load(from.cast()) }
            }

            #[inline(always)]
            unsafe fn splat(value: i32) -> Self {
                // SAFETY: the contract of `Lanes`.
                unsafe { $splat(value) }
            }

            #[inline(always)]
            unsafe fn dot(self, activations: Self, weights: Self) -> Self {
                // SAFETY: the contract of `Lanes`.
                unsafe { $dot(self, activations, weights) }
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut i32) {
                // SAFETY: the contract of `Lanes`.
                unsafe { $store(to.cast(), self) }
            }

            #[inline(always)]
            unsafe fn prefetch(at: *const i8) {
                // SAFETY: a prefetch never faults.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(at) }
            }
        }
    };
}

#[rustfmt::skip]
vnni_lanes!(__m512i, 16, 4, _mm512_loadu_si512, _mm512_set1_epi32, _mm512_dpbusd_epi32, _mm512_storeu_si512);
#[rustfmt::skip]
vnni_lanes!(__m256i, 8, 1, _mm256_loadu_si256, _mm256_set1_epi32, _mm256_dpbusd_avx_epi32, _mm256_storeu_si256);

#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn multiply_avx512_vnni(tile: Tile) {
    // SAFETY: the features are on, and the caller vouches for the tile.
    unsafe { dot::multiply::<__m512i, 14, 2>(tile) }
}

impl ByteLanes for __m512i {
    #[inline(always)]
    unsafe fn add_bytes(self, other: Self) -> Self {
        // SAFETY: the contract of `Lanes`.
        unsafe { _mm512_add_epi8(self, other) }
    }

    #[inline(always)]
    unsafe fn add_words(self, other: Self) -> Self {
        // SAFETY: the contract of `Lanes`.
        unsafe { _mm512_add_epi32(self, other) }
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
unsafe fn multiply_avx512_paired(tile: Tile) {
    // SAFETY: the features are on, and the caller vouches for the tile.
    unsafe { winograd::multiply::<__m512i, 7, 3>(tile) }
}

#[target_feature(enable = "avx2,avxvnni")]
unsafe fn multiply_avx_vnni(tile: Tile) {
    // SAFETY: the features are on, and the caller vouches for the tile.
    unsafe { dot::multiply::<__m256i, 6, 2>(tile) }
}

#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn pairs_avx512_vnni(product: PairProduct) {
    let add = |sums, a, b| _mm512_dpwssd_epi32(sums, a, b);
    // SAFETY: the features are on.
    unsafe { product.run::<_, _, 4>(PairOps { zero: _mm512_setzero_si512(), add, total: |sums| sums }) }
}

#[target_feature(enable = "avx2,avxvnni")]
unsafe fn pairs_avx_vnni(product: PairProduct) {
    let add = |sums, a, b| _mm256_dpwssd_avx_epi32(sums, a, b);
    // SAFETY: the features are on.
    unsafe { product.run::<_, _, 2>(PairOps { zero: _mm256_setzero_si256(), add, total: |sums| sums }) }
}

#[target_feature(enable = "avx2")]
unsafe fn pairs_avx2(product: PairProduct) {
    let add = |sums, a, b| _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
    // SAFETY: the feature is on.
    unsafe { product.run::<_, _, 2>(PairOps { zero: _mm256_setzero_si256(), add, total: |sums| sums }) }
}

#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn quads_avx512_vnni(product: PairProduct) {
    // SAFETY: the features are on.
    unsafe { product.run_on_quads::<__m512i, 4>() }
}

#[target_feature(enable = "avx2,avxvnni")]
unsafe fn quads_avx_vnni(product: PairProduct) {
    // SAFETY: the features are on.
    unsafe { product.run_on_quads::<__m256i, 2>() }
}

/// With seven bits on the left, two products fit 16 bits.
#[target_feature(enable = "avx2")]
unsafe fn quads_avx2(product: PairProduct) {
    let add = |sums, a, b| {
        _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1)))
    };
    // SAFETY: the feature is on.
    unsafe { product.run::<_, _, 2>(PairOps { zero: _mm256_setzero_si256(), add, total: |sums| sums }) }
}

const AVX2_ROWS: usize = 6;

/// Sums a whole block in 16-bit lanes, which takes one multiply for 32 products where the usual
/// widening after each step takes two. The lanes may wrap on the way; quantisation bounds the sum
/// at the end of a block, so the result is exact.
#[target_feature(enable = "avx2")]
unsafe fn multiply_avx2(tile: Tile) {
    // SAFETY: AVX2 is on, and every offset stays within the layouts that the caller vouches for.
    unsafe {
        let totals = tile.sums.cast::<__m256i>();
        totals.write_bytes(0, AVX2_ROWS * 2);
        let mut activations = tile.activations.cast::<i32>();
        let mut weights = tile.weights.cast::<i32>();
        for block in 0..tile.blocks {
            __m256i::prefetch(tile.upcoming.wrapping_add(block * 64));
            let starts = tile.block_starts.cast::<i32>().add(block * PANEL);
            let mut sums = [[__m256i::load(starts), __m256i::load(starts.add(8))]; AVX2_ROWS];
            for step in 0..BLOCK / 4 {
                let loaded = [__m256i::load(weights), __m256i::load(weights.add(8))];
                for (row, sums) in sums.iter_mut().enumerate() {
                    let four = activations.add(row * BLOCK / 4 + step).read_unaligned();
                    let four = _mm256_set1_epi32(four);
                    for (sum, weights) in sums.iter_mut().zip(loaded) {
                        *sum = add_pairs(*sum, four, weights);
                    }
                }
                weights = weights.add(PANEL);
            }
            activations = activations.add(AVX2_ROWS * BLOCK / 4);
            for (index, &sum) in sums.as_flattened().iter().enumerate() {
                let wide = _mm256_madd_epi16(sum, _mm256_set1_epi16(1));
                let total = totals.add(index);
                _mm256_storeu_si256(total, _mm256_add_epi32(wide, _mm256_loadu_si256(total)));
            }
        }
    }
}

/// In assembly because the compiler otherwise reorders the additions and runs out of registers.
#[inline]
#[target_feature(enable = "avx2")]
fn add_pairs(mut sum: __m256i, activations: __m256i, weights: __m256i) -> __m256i {
    // SAFETY: two AVX2 instructions on registers alone.
    unsafe {
        std::arch::asm!(
            "vpmaddubsw {pairs}, {activations}, {weights}",
            "vpaddw {sum}, {sum}, {pairs}",
            sum = inout(ymm_reg) sum,
            activations = in(ymm_reg) activations,
            weights = in(ymm_reg) weights,
            pairs = out(ymm_reg) _,
            options(nomem, nostack, preserves_flags),
        );
    }
    sum
}
