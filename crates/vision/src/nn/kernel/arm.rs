//! Kernels for 64-bit Arm.

use std::arch::aarch64::*;

use super::dot::{self, Lanes};
use super::pairs::{PairOps, PairProduct, SmallProducts};
use super::{Kernel, Tile};

pub(super) fn available() -> impl Iterator<Item = Kernel> {
    let dot_product = std::arch::is_aarch64_feature_detected!("dotprod").then(|| {
        dot::kernel::<Neon<true>, 6, 4>(
            "neon-dot",
            multiply_with_dot_product,
            &SmallProducts { pairs, quads: quads_with_dot_product },
        )
    });
    let plain = dot::kernel::<Neon<false>, 4, 4>(
        "neon",
        dot::multiply::<Neon<false>, 4, 4>,
        &SmallProducts { pairs, quads },
    );
    dot_product.into_iter().chain([plain])
}

#[target_feature(enable = "dotprod")]
unsafe fn multiply_with_dot_product(tile: Tile) {
    // SAFETY: the feature is on, and the caller vouches for the tile.
    unsafe { dot::multiply::<Neon<true>, 6, 4>(tile) }
}

#[target_feature(enable = "dotprod")]
unsafe fn quads_with_dot_product(product: PairProduct) {
    // SAFETY: the feature is on.
    unsafe { product.run_on_quads::<Neon<true>, 4>() }
}

fn quads(product: PairProduct) {
    // SAFETY: every 64-bit Arm processor has Neon.
    unsafe { product.run_on_quads::<Neon<false>, 2>() }
}

/// Keeps the two products of a pair apart until the end, which takes two instructions a vector.
#[target_feature(enable = "neon")]
unsafe fn pairs(product: PairProduct) {
    let add = |[low, high]: [int32x4_t; 2], a: Neon<false>, b: Neon<false>| {
        let (a, b) = (vreinterpretq_s16_s32(a.0), vreinterpretq_s16_s32(b.0));
        [vmlal_s16(low, vget_low_s16(a), vget_low_s16(b)), vmlal_high_s16(high, a, b)]
    };
    let total = |[low, high]: [int32x4_t; 2]| Neon(vpaddq_s32(low, high));
    // SAFETY: every 64-bit Arm processor has Neon.
    unsafe { product.run::<_, _, 2>(PairOps { zero: [vdupq_n_s32(0); 2], add, total }) }
}

#[derive(Clone, Copy)]
struct Neon<const DOT_PRODUCT: bool>(int32x4_t);

impl<const DOT_PRODUCT: bool> Lanes for Neon<DOT_PRODUCT> {
    const COUNT: usize = 4;
    const UNSIGNED: bool = false;

    #[inline(always)]
    unsafe fn load(from: *const i32) -> Self {
        // SAFETY: the contract of `Lanes`.
        Self(unsafe { vld1q_s32(from) })
    }

    #[inline(always)]
    unsafe fn splat(value: i32) -> Self {
        // SAFETY: every 64-bit Arm processor has Neon.
        Self(unsafe { vdupq_n_s32(value) })
    }

    #[inline(always)]
    unsafe fn dot(self, activations: Self, weights: Self) -> Self {
        // SAFETY: the contract of `Lanes`.
        Self(unsafe {
            if DOT_PRODUCT {
                return Self(sdot(self.0, activations.0, weights.0));
            }
            let (a, w) = (vreinterpretq_s8_s32(activations.0), vreinterpretq_s8_s32(weights.0));
            let (low, high) = (vmull_s8(vget_low_s8(a), vget_low_s8(w)), vmull_high_s8(a, w));
            // Two products of values within ±127 fit 16 bits.
            vpadalq_s16(self.0, vpaddq_s16(low, high))
        })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut i32) {
        // SAFETY: the contract of `Lanes`.
        unsafe { vst1q_s32(to, self.0) }
    }
}

/// In assembly because stable Rust has no intrinsic for it.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sum: int32x4_t, activations: int32x4_t, weights: int32x4_t) -> int32x4_t {
    // SAFETY: one instruction of the enabled feature, on registers alone.
    unsafe {
        std::arch::asm!(
            "sdot {sum:v}.4s, {activations:v}.16b, {weights:v}.16b",
            sum = inout(vreg) sum,
            activations = in(vreg) activations,
            weights = in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sum
}
