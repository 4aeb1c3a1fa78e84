//! Small matrix products in 16 bits, for the steps that 8 bits would blur.
//!
//! Both factors are given as 32-bit *pairs*: two values that are next to each other along the depth.

use super::Kernel;
use super::dot::Lanes;

/// Column counts are multiples of this: one of the widest vectors.
pub(crate) const COLUMN_STEP: usize = 16;
const ROWS: usize = 6;

/// A matrix whose pair at (row, column) is `pairs[row * row_step + column * column_step]`.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub pairs: &'a [i32],
    pub rows: usize,
    pub row_step: usize,
    pub column_step: usize,
}

/// A product whose shapes have been checked.
pub(in crate::nn) struct PairProduct<'a> {
    left: Strided<'a>,
    right: &'a [i32],
    columns: usize,
    out: &'a mut [i32],
}

impl Kernel {
    /// Writes `left × right` to `out`. The last two are dense, with `columns` in a row. The caller
    /// scales the factors so that the sums fit.
    pub(crate) fn multiply_pairs(&self, left: Strided, right: &[i32], columns: usize, out: &mut [i32]) {
        let depth = right.len() / columns;
        assert!(columns.is_multiple_of(COLUMN_STEP) && left.rows > 0 && depth > 0);
        assert!((left.rows - 1) * left.row_step + (depth - 1) * left.column_step < left.pairs.len());
        assert!(out.len() >= left.rows * columns);
        // SAFETY: a kernel exists only on a processor that can run it.
        unsafe { (self.pairs)(PairProduct { left, right, columns, out }) }
    }
}

/// How one instruction set sums products of pairs.
pub(super) struct PairOps<Sums, Add, Total> {
    pub zero: Sums,
    pub add: Add,
    pub total: Total,
}

impl PairProduct<'_> {
    /// # Safety
    /// As for [`Lanes`].
    #[inline(always)]
    pub(super) unsafe fn run<L: Lanes, S: Copy, const VECTORS: usize>(
        mut self,
        ops: PairOps<S, impl Fn(S, L, L) -> S, impl Fn(S) -> L>,
    ) {
        let wide = self.columns - self.columns % (VECTORS * L::COUNT);
        // SAFETY: the caller's, and each band lies within the columns.
        unsafe {
            for column in (0..wide).step_by(VECTORS * L::COUNT) {
                self.band::<L, S, VECTORS>(column, &ops);
            }
            for column in (wide..self.columns).step_by(L::COUNT) {
                self.band::<L, S, 1>(column, &ops);
            }
        }
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
    unsafe fn band<L: Lanes, S: Copy, const VECTORS: usize>(
        &mut self,
        column: usize,
        ops: &PairOps<S, impl Fn(S, L, L) -> S, impl Fn(S) -> L>,
    ) {
        let left = self.left;
        for first in (0..left.rows).step_by(ROWS) {
            // Rows past the end repeat the last one.
            let rows: [usize; ROWS] = std::array::from_fn(|row| (first + row).min(left.rows - 1));
            let mut sums = [[ops.zero; VECTORS]; ROWS];
            // SAFETY: `multiply_pairs` has checked the shapes.
            unsafe {
                for (inner, right) in self.right.chunks_exact(self.columns).enumerate() {
                    let mut loaded = [L::splat(0); VECTORS];
                    for vector in 0..VECTORS {
                        loaded[vector] = L::load(right.as_ptr().add(column + vector * L::COUNT));
                    }
                    for row in 0..ROWS {
                        let at = rows[row] * left.row_step + inner * left.column_step;
                        let pair = L::splat(*left.pairs.get_unchecked(at));
                        for vector in 0..VECTORS {
                            sums[row][vector] = (ops.add)(sums[row][vector], pair, loaded[vector]);
                        }
                    }
                }
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        let at = rows[row] * self.columns + column + vector * L::COUNT;
                        (ops.total)(sums[row][vector]).store(self.out.as_mut_ptr().add(at));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_sums() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (rows, depth, columns) in [(1, 1, 16), (7, 32, 80), (13, 5, 64)] {
            let mut values =
                |count| (0..count).map(|_| [rng.i16(-4095..4096), rng.i16(-4095..4096)]).collect::<Vec<_>>();
            let (left, right) = (values(rows * depth), values(depth * columns));
            let product = |a: [i16; 2], b: [i16; 2]| {
                i32::from(a[0]) * i32::from(b[0]) + i32::from(a[1]) * i32::from(b[1])
            };
            let sum = |at: usize| {
                (0..depth)
                    .map(|inner| {
                        product(left[inner * rows + at / columns], right[inner * columns + at % columns])
                    })
                    .sum()
            };
            let [left, right]: [Vec<i32>; 2] =
                [&left, &right].map(|pairs| pairs.iter().map(|&pair| bytemuck::cast(pair)).collect());
            for kernel in Kernel::available() {
                let mut out = vec![0; rows * columns];
                kernel.multiply_pairs(
                    Strided { pairs: &left, rows, row_step: 1, column_step: rows },
                    &right,
                    columns,
                    &mut out,
                );
                assert_eq!(out, (0..rows * columns).map(sum).collect::<Vec<i32>>(), "{kernel:?}");
            }
        }
    }
}
