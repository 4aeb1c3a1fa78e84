//! Many dot products at once.

/// For vectors of `width` values that lie end to end: each of `left` with each of `right`, row by row.
pub(crate) fn products(left: &[f32], right: &[f32], width: usize) -> Vec<f32> {
    let (rows, columns, step) = (left.len() / width, right.len() / width, width as isize);
    let mut products = vec![0.0; rows * columns];
    // SAFETY: with these sizes and steps, each matrix lies within its slice.
    unsafe {
        let (left, right, out) = (left.as_ptr(), right.as_ptr(), products.as_mut_ptr());
        matrixmultiply::sgemm(
            rows,
            width,
            columns,
            1.0,
            left,
            step,
            1,
            right,
            1,
            step,
            0.0,
            out,
            columns as isize,
            1,
        );
    }
    products
}

/// Rows of `width` values become columns.
pub(crate) fn transposed(values: &[f32], width: usize) -> Vec<f32> {
    (0..width).flat_map(|column| values[column..].iter().step_by(width).copied()).collect()
}
