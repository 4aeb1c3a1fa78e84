//! The tile loop for processors that can add vectors while their multipliers are busy.
//!
//! By Winograd's identity, a₁w₁ + a₂w₂ = (a₁ + w₂)(a₂ + w₁) − a₁a₂ − w₁w₂: two additions replace one
//! of two multiplications, and the last two terms are known beforehand for each row and each output.
//! Of every three blocks, the first two are paired in this way and the third is multiplied plainly,
//! which keeps two adders and two multipliers equally busy. The sums must fit a byte, so both
//! factors have [seven bits](crate::nn::Bits::Seven).

use super::dot::{self, Lanes};
use super::pairs::SmallProducts;
use super::{BLOCK, Kernel, PANEL, Tile, ZERO_POINT};

/// Depths are multiples of this.
pub(in crate::nn) const TRIPLE: usize = 3 * BLOCK;
/// Bytes of upcoming weights to ask for in each block. A photo's strips together cover the next tile's.
const PREFETCH: usize = 128;

/// # Safety
/// As for [`Lanes`].
pub(super) trait ByteLanes: Lanes {
    /// Adds byte to byte, wrapping.
    unsafe fn add_bytes(self, other: Self) -> Self;
    unsafe fn add_words(self, other: Self) -> Self;
}

pub(super) const fn kernel<L: ByteLanes, const ROWS: usize, const VECTORS: usize>(
    multiply: unsafe fn(Tile),
    small: &'static SmallProducts,
) -> Kernel {
    Kernel {
        signed: [false, true, false],
        paired: true,
        prefetch: PREFETCH,
        ..dot::kernel::<L, ROWS, VECTORS>("", multiply, small)
    }
}

/// What cancels the terms that depend on one output's weights alone.
pub(in crate::nn) fn output_start(weights: &[i8]) -> i32 {
    let terms = weights.as_chunks::<TRIPLE>().0.iter().flat_map(|triple| {
        (0..BLOCK).map(|at| {
            let [first, second, third] = [0, 1, 2].map(|block| i32::from(triple[block * BLOCK + at]));
            first * second + ZERO_POINT * (first + third)
        })
    });
    -terms.sum::<i32>()
}

/// What cancels the terms that depend on one row's activations alone. `bytes` starts at the row's
/// first block in a strip of `rows`.
#[inline(always)]
pub(in crate::nn) fn row_start(bytes: &[u8], rows: usize, depth: usize) -> i32 {
    let mut sums = [0i32; BLOCK / 2];
    for triple in 0..depth / TRIPLE {
        let block = |block: usize| &bytes[(3 * triple + block) * rows * BLOCK..][..BLOCK];
        let (first, second) = (block(0), block(1));
        let product = |at: usize| i32::from(i16::from(first[at]) * i16::from(second[at] as i8));
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum += product(at) + product(at + BLOCK / 2);
        }
    }
    -sums.iter().sum::<i32>()
}

/// # Safety
/// As for [`Kernel::multiply`] and [`Lanes`].
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
pub(super) unsafe fn multiply<L: ByteLanes, const ROWS: usize, const VECTORS: usize>(tile: Tile) {
    const STEPS: usize = BLOCK / 4;
    const { assert!(L::UNSIGNED && L::COUNT == PANEL) };
    // SAFETY: every offset stays within the layouts that the caller vouches for.
    unsafe {
        let mut sums = [[L::splat(0); VECTORS]; ROWS];
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                let start = L::load(tile.starts.add(vector * PANEL));
                sums[row][vector] = start.add_words(L::splat(*tile.row_starts.add(row)));
            }
        }
        let panel_length = tile.blocks * STEPS * PANEL;
        let mut upcoming = tile.upcoming;
        for block in (0..tile.blocks).step_by(3) {
            for step in 0..STEPS {
                L::prefetch(upcoming);
                upcoming = upcoming.wrapping_add(3 * PREFETCH / STEPS);
                let activations = tile.activations.cast::<i32>().add(block * ROWS * STEPS + step);
                let weights = tile.weights.cast::<i32>().add((block * STEPS + step) * PANEL);
                let mut loaded = [[L::splat(0); 2]; VECTORS];
                for vector in 0..VECTORS {
                    let first = weights.add(vector * panel_length);
                    loaded[vector] = [L::load(first), L::load(first.add(STEPS * PANEL))];
                }
                for row in 0..ROWS {
                    let first = L::splat(activations.add(row * STEPS).read_unaligned());
                    let second = L::splat(activations.add((ROWS + row) * STEPS).read_unaligned());
                    for vector in 0..VECTORS {
                        let [own, other] = loaded[vector];
                        sums[row][vector] =
                            sums[row][vector].dot(first.add_bytes(other), second.add_bytes(own));
                    }
                }
                for vector in 0..VECTORS {
                    loaded[vector][0] = L::load(weights.add(vector * panel_length + 2 * STEPS * PANEL));
                }
                for row in 0..ROWS {
                    let third = L::splat(activations.add((2 * ROWS + row) * STEPS).read_unaligned());
                    for vector in 0..VECTORS {
                        sums[row][vector] = sums[row][vector].dot(third, loaded[vector][0]);
                    }
                }
            }
        }
        dot::store(sums, tile.sums);
    }
}
