//! Small float matrix products, for the steps that 8 bits would blur.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

/// Column counts are multiples of this: one of the widest vectors.
pub(super) const COLUMN_STEP: usize = 16;

/// A matrix whose value at (row, column) is `values[row * row_step + column * column_step]`.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub row_step: usize,
    pub column_step: usize,
}

/// Writes `left × right` into rows of `out` that start `out_step` apart. `right` is dense, with
/// `columns` values in a row.
pub(crate) fn matmul(left: Strided, right: &[f32], columns: usize, out: &mut [f32], out_step: usize) {
    let depth = right.len() / columns;
    assert!(columns.is_multiple_of(COLUMN_STEP) && left.rows > 0 && depth > 0);
    assert!((left.rows - 1) * left.row_step + (depth - 1) * left.column_step < left.values.len());
    Matmul { left, right, columns, out, out_step }.dispatch();
}

struct Matmul<'a> {
    left: Strided<'a>,
    right: &'a [f32],
    columns: usize,
    out: &'a mut [f32],
    out_step: usize,
}

const ROWS: usize = 6;

impl Matmul<'_> {
    /// Computes `VECTORS` vectors of columns, and returns how many columns that was.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
    fn band<I: Isa, const VECTORS: usize>(&mut self, isa: I, column: usize) -> usize {
        let (ops, left) = (isa.f32(), self.left);
        assert!(column + VECTORS * ops.len() <= self.columns);
        for first in (0..left.rows).step_by(ROWS) {
            // Rows past the end repeat the last one.
            let rows: [usize; ROWS] = std::array::from_fn(|row| (first + row).min(left.rows - 1));
            let mut sums = [[ops.zero(); VECTORS]; ROWS];
            for (inner, right) in self.right.chunks_exact(self.columns).enumerate() {
                let mut loaded = [ops.zero(); VECTORS];
                for vector in 0..VECTORS {
                    // SAFETY: asserted above to lie within a row of `right`.
                    loaded[vector] = unsafe { ops.load_ptr(right.as_ptr().add(column + vector * ops.len())) };
                }
                for row in 0..ROWS {
                    let at = rows[row] * left.row_step + inner * left.column_step;
                    // SAFETY: `matmul` asserts that the last row and column are in bounds.
                    let value = ops.splat(unsafe { *left.values.get_unchecked(at) });
                    for vector in 0..VECTORS {
                        sums[row][vector] = ops.mul_add(value, loaded[vector], sums[row][vector]);
                    }
                }
            }
            for row in 0..ROWS {
                let out = &mut self.out[rows[row] * self.out_step + column..][..VECTORS * ops.len()];
                for vector in 0..VECTORS {
                    ops.store(sums[row][vector], &mut out[vector * ops.len()..]);
                }
            }
        }
        VECTORS * ops.len()
    }
}

impl SimdOp for Matmul<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let lanes = isa.f32().len();
        // AVX2 has 16 registers; AVX-512 and Neon have 32.
        let many_registers = lanes != 8;
        let mut column = 0;
        while column < self.columns {
            column += match (self.columns - column) / lanes {
                4.. if many_registers => self.band::<I, 4>(isa, column),
                2.. => self.band::<I, 2>(isa, column),
                _ => self.band::<I, 1>(isa, column),
            };
        }
    }
}
