//! The tile loop for processors that add four byte products into a 32-bit lane.

use super::pairs::{PairOps, PairProduct, SmallProducts};
use super::{BLOCK, Kernel, PANEL, Tile};

/// A vector of 32-bit lanes, each of which can also be read as four bytes.
///
/// # Safety
/// Callers enable the implementation's processor features and pass pointers to a whole vector.
pub(super) trait Lanes: Copy {
    const COUNT: usize;
    /// Whether `dot` reads activations as unsigned.
    const UNSIGNED: bool;
    /// Cache lines to prefetch in each block.
    const PREFETCH: usize = 0;

    unsafe fn load(from: *const i32) -> Self;
    unsafe fn splat(value: i32) -> Self;
    unsafe fn dot(self, activations: Self, weights: Self) -> Self;
    unsafe fn store(self, to: *mut i32);
    unsafe fn prefetch(_at: *const i8) {}
}

pub(super) const fn kernel<L: Lanes, const ROWS: usize, const VECTORS: usize>(
    name: &'static str,
    multiply: unsafe fn(Tile),
    small: &'static SmallProducts,
) -> Kernel {
    let (columns, prefetch) = (VECTORS * L::COUNT, L::PREFETCH * 64);
    assert!(ROWS * columns <= super::MAX_TILE && columns % PANEL == 0);
    Kernel {
        name,
        rows: ROWS,
        columns,
        signed: [!L::UNSIGNED; 3],
        paired: false,
        for_seven_bits: None,
        prefetch,
        multiply,
        small,
    }
}

/// # Safety
/// As for [`Kernel::multiply`] and [`Lanes`].
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
pub(super) unsafe fn multiply<L: Lanes, const ROWS: usize, const VECTORS: usize>(tile: Tile) {
    // SAFETY: every offset stays within the layouts that the caller vouches for.
    unsafe {
        let mut sums = [[L::splat(0); VECTORS]; ROWS];
        if L::UNSIGNED {
            for vector in 0..VECTORS {
                let start = L::load(tile.starts.add(vector * L::COUNT));
                for row in 0..ROWS {
                    sums[row][vector] = start;
                }
            }
        }
        let panel_length = tile.blocks * BLOCK / 4 * PANEL;
        let mut activations = tile.activations.cast::<i32>();
        let mut weights = tile.weights.cast::<i32>();
        for block in 0..tile.blocks {
            for line in 0..L::PREFETCH {
                L::prefetch(tile.upcoming.wrapping_add((block * L::PREFETCH + line) * 64));
            }
            for step in 0..BLOCK / 4 {
                let mut loaded = [L::splat(0); VECTORS];
                for vector in 0..VECTORS {
                    let column = vector * L::COUNT;
                    let offset = column / PANEL * panel_length + column % PANEL;
                    loaded[vector] = L::load(weights.add(offset));
                }
                for row in 0..ROWS {
                    let four = L::splat(activations.add(row * BLOCK / 4 + step).read_unaligned());
                    for vector in 0..VECTORS {
                        sums[row][vector] = sums[row][vector].dot(four, loaded[vector]);
                    }
                }
                weights = weights.add(PANEL);
            }
            activations = activations.add(ROWS * BLOCK / 4);
        }
        store(sums, tile.sums);
    }
}

/// # Safety
/// As for [`Lanes`], with room at `to` for every vector.
#[inline(always)]
pub(super) unsafe fn store<L: Lanes, const ROWS: usize, const VECTORS: usize>(
    sums: [[L; VECTORS]; ROWS],
    to: *mut i32,
) {
    for (index, sum) in sums.as_flattened().iter().enumerate() {
        // SAFETY: the caller's.
        unsafe { sum.store(to.add(index * L::COUNT)) };
    }
}

/// Plain Rust, for any processor.
#[derive(Clone, Copy)]
struct Portable<const COUNT: usize, const UNSIGNED: bool>([i32; COUNT]);

impl<const COUNT: usize, const UNSIGNED: bool> Lanes for Portable<COUNT, UNSIGNED> {
    const COUNT: usize = COUNT;
    const UNSIGNED: bool = UNSIGNED;

    #[inline(always)]
    unsafe fn load(from: *const i32) -> Self {
        // SAFETY: the caller passes a whole vector.
        Self(unsafe { from.cast::<[i32; COUNT]>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn splat(value: i32) -> Self {
        Self([value; COUNT])
    }

    #[inline(always)]
    unsafe fn dot(mut self, activations: Self, weights: Self) -> Self {
        let signed = |lane: i32, byte: u32| (lane << (24 - 8 * byte)) >> 24;
        for lane in 0..COUNT {
            for byte in 0..4 {
                let activation = signed(activations.0[lane], byte);
                let activation = if UNSIGNED { activation & 0xff } else { activation };
                let product = activation.wrapping_mul(signed(weights.0[lane], byte));
                self.0[lane] = self.0[lane].wrapping_add(product);
            }
        }
        self
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut i32) {
        // SAFETY: the caller passes a whole vector.
        unsafe { to.cast::<[i32; COUNT]>().write_unaligned(self.0) }
    }
}

const fn portable<L: Lanes, const ROWS: usize, const VECTORS: usize>() -> Kernel {
    kernel::<L, ROWS, VECTORS>("portable", multiply::<L, ROWS, VECTORS>, PORTABLE_SMALL)
}

const PORTABLE_SMALL: &SmallProducts = &SmallProducts { pairs: portable_pairs, quads: portable_quads };

fn portable_quads(product: PairProduct) {
    // SAFETY: plain Rust needs no processor feature.
    unsafe { product.run_on_quads::<Portable<8, false>, 1>() }
}

fn portable_pairs(product: PairProduct) {
    type Vector = Portable<8, false>;
    let halves = |pair: i32| [pair << 16 >> 16, pair >> 16];
    let add = |mut sums: Vector, a: Vector, b: Vector| {
        for lane in 0..Vector::COUNT {
            let (a, b) = (halves(a.0[lane]), halves(b.0[lane]));
            sums.0[lane] = sums.0[lane].wrapping_add(a[0] * b[0]).wrapping_add(a[1] * b[1]);
        }
        sums
    };
    // SAFETY: plain Rust needs no processor feature.
    unsafe { product.run::<_, _, 1>(PairOps { zero: Portable([0; 8]), add, total: |sums| sums }) }
}

pub(super) const PORTABLE: Kernel = portable::<Portable<16, false>, 4, 1>();

#[cfg(test)]
pub(super) fn stand_ins() -> Vec<Kernel> {
    use super::winograd::{self, ByteLanes};

    type Wide = Portable<16, true>;
    impl ByteLanes for Wide {
        unsafe fn add_bytes(self, other: Self) -> Self {
            let [a, b]: [[u8; 64]; 2] = bytemuck::cast([self.0, other.0]);
            Self(bytemuck::cast::<[u8; 64], _>(std::array::from_fn(|at| a[at].wrapping_add(b[at]))))
        }

        unsafe fn add_words(self, other: Self) -> Self {
            Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
        }
    }
    const PAIRED: Kernel = winograd::kernel::<Wide, 7, 3>(winograd::multiply::<Wide, 7, 3>, PORTABLE_SMALL);
    vec![
        Kernel { for_seven_bits: Some(&PAIRED), ..portable::<Wide, 14, 2>() },
        portable::<Portable<8, true>, 6, 2>(),
        portable::<Portable<4, false>, 6, 4>(),
    ]
}
