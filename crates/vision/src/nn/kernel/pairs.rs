//! Small matrix products, in 16 bits for the steps that 8 bits would blur.
//!
//! Both factors are given as 32-bit *pairs*: two values that are next to each other along the depth. In
//! 8 bits, four values take the place of a pair.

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

/// One instruction set's two products.
#[derive(Clone, Copy, Debug)]
pub(super) struct SmallProducts {
    pub pairs: unsafe fn(PairProduct),
    pub quads: unsafe fn(PairProduct),
}

impl Kernel {
    /// Writes `left × right` to `out`. The last two are dense, with `columns` in a row. The caller
    /// scales the factors so that the sums fit.
    pub(crate) fn multiply_pairs(&self, left: Strided, right: &[i32], columns: usize, out: &mut [i32]) {
        // SAFETY: a kernel exists only on a processor that can run it.
        unsafe { (self.small.pairs)(PairProduct::new(left, right, columns, out)) }
    }

    /// The same for bytes: from 0 to 127 on the left, which is the same signed or not, and within ±127 on the right.
    pub(crate) fn multiply_quads(&self, left: Strided, right: &[i32], columns: usize, out: &mut [i32]) {
        // SAFETY: as above.
        unsafe { (self.small.quads)(PairProduct::new(left, right, columns, out)) }
    }
}

impl<'a> PairProduct<'a> {
    fn new(left: Strided<'a>, right: &'a [i32], columns: usize, out: &'a mut [i32]) -> Self {
        let depth = right.len() / columns;
        assert!(columns.is_multiple_of(COLUMN_STEP) && left.rows > 0 && depth > 0);
        assert!((left.rows - 1) * left.row_step + (depth - 1) * left.column_step < left.pairs.len());
        assert!(out.len() >= left.rows * columns);
        Self { left, right, columns, out }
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
    pub(super) unsafe fn run_on_quads<L: Lanes, const VECTORS: usize>(self) {
        // SAFETY: the caller's.
        unsafe {
            let add = std::convert::identity(
                #[inline(always)]
                |sums: L, a, b| sums.dot(a, b),
            );
            self.run::<L, L, VECTORS>(PairOps { zero: L::splat(0), add, total: |sums| sums })
        }
    }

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
            // SAFETY: `new` has checked the shapes.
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
    fn every_kernel_gives_the_exact_sums_of_bytes() {
        let (mut rng, rows, depth, columns) = (fastrand::Rng::with_seed(2), 7, 16, 80);
        let left: Vec<i8> = (0..4 * rows * depth).map(|_| rng.i8(..).max(0).saturating_mul(2)).collect();
        let right: Vec<i8> =
            (0..4 * depth * columns).map(|_| rng.i8(..).saturating_mul(2).max(-127)).collect();
        let sum = |at: usize| {
            let right = |inner: usize| right[4 * (inner / 4 * columns + at % columns) + inner % 4];
            (0..4 * depth)
                .map(|inner| i32::from(left[at / columns * 4 * depth + inner]) * i32::from(right(inner)))
                .sum()
        };
        let [left, right]: [Vec<i32>; 2] = [&left, &right]
            .map(|bytes| bytes.as_chunks::<4>().0.iter().map(|&four| bytemuck::cast(four)).collect());
        for kernel in Kernel::under_test() {
            let mut out = vec![0; rows * columns];
            kernel.multiply_quads(
                Strided { pairs: &left, rows, row_step: depth, column_step: 1 },
                &right,
                columns,
                &mut out,
            );
            assert_eq!(out, (0..rows * columns).map(sum).collect::<Vec<i32>>(), "{kernel:?}");
        }
    }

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
