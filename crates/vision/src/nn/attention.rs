//! Multi-head self-attention.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Buffer;
use super::exp::exp2;
use super::matmul::{COLUMN_STEP, Strided, matmul};

pub(crate) const HEAD_WIDTH: usize = 64;
/// Queries handled at once, so that their scores stay in the nearest caches.
const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Attention {
    keys: Buffer,
    values: Buffer,
    /// Transposed, so that a vector holds one value for each of several queries and the softmax
    /// needs no sums across a vector.
    queries: Buffer,
    scores: Buffer,
}

impl Attention {
    /// `tokens` holds each token's query, key and value, `width` values each. Fills `out` for the
    /// tokens from `first` on.
    pub fn apply(&mut self, tokens: &[f32], width: usize, first: usize, out: &mut [f32]) {
        let rows = || tokens.chunks_exact(3 * width);
        let count = rows().len();
        let scale = std::f32::consts::LOG2_E / (HEAD_WIDTH as f32).sqrt();
        self.queries.take(HEAD_WIDTH * BATCH);
        self.scores.take(count * BATCH);
        for head in (0..width).step_by(HEAD_WIDTH) {
            for (dense, start) in [(&mut self.keys, width + head), (&mut self.values, 2 * width + head)] {
                for (line, row) in dense.take(count * HEAD_WIDTH).chunks_exact_mut(HEAD_WIDTH).zip(rows()) {
                    line.copy_from_slice(&row[start..][..HEAD_WIDTH]);
                }
            }
            for (batch, out) in out.chunks_mut(BATCH * width).enumerate() {
                let asked = out.len() / width;
                let columns = asked.next_multiple_of(COLUMN_STEP);
                let queries = &mut self.queries[..HEAD_WIDTH * columns];
                for (column, row) in rows().skip(first + batch * BATCH).take(asked).enumerate() {
                    for (line, value) in queries.chunks_exact_mut(columns).zip(&row[head..]) {
                        line[column] = value * scale;
                    }
                }
                let scores = &mut self.scores[..count * columns];
                let keys = Strided { values: &self.keys, rows: count, row_step: HEAD_WIDTH, column_step: 1 };
                matmul(keys, queries, columns, scores, columns);
                SoftmaxDown { scores, columns }.dispatch();
                let shares = Strided { values: scores, rows: asked, row_step: 1, column_step: columns };
                matmul(shares, &self.values, HEAD_WIDTH, &mut out[head..], width);
            }
        }
    }
}

/// The softmax of each column, in base two.
struct SoftmaxDown<'a> {
    scores: &'a mut [f32],
    columns: usize,
}

impl SimdOp for SoftmaxDown<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        for at in (0..self.columns).step_by(ops.len()) {
            let mut peak = ops.splat(f32::MIN);
            for row in self.scores.chunks_exact(self.columns) {
                peak = ops.max(peak, ops.load(&row[at..]));
            }
            let mut total = ops.zero();
            for row in self.scores.chunks_exact_mut(self.columns) {
                let weight = exp2(isa, ops.sub(ops.load(&row[at..]), peak));
                total = ops.add(total, weight);
                ops.store(weight, &mut row[at..]);
            }
            let share = ops.reciprocal(total);
            for row in self.scores.chunks_exact_mut(self.columns) {
                ops.store(ops.mul(ops.load(&row[at..]), share), &mut row[at..]);
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::nn::{random_values, relative_error};

    pub fn naive(tokens: &[f32], width: usize) -> Vec<f32> {
        let rows: Vec<&[f32]> = tokens.chunks(3 * width).collect();
        let mut out = Vec::new();
        for query in &rows {
            for head in (0..width).step_by(HEAD_WIDTH) {
                let places = head..head + HEAD_WIDTH;
                let score = |key: &&[f32]| places.clone().map(|at| query[at] * key[width + at]).sum::<f32>();
                let weights: Vec<f32> = rows.iter().map(|key| (score(key) / 8.0).exp()).collect();
                let total: f32 = weights.iter().sum();
                for at in places {
                    let parts = rows.iter().zip(&weights).map(|(row, weight)| weight * row[2 * width + at]);
                    out.push(parts.sum::<f32>() / total);
                }
            }
        }
        out
    }

    #[test]
    fn matches_the_definition_for_any_run_of_tokens() {
        let rng = &mut fastrand::Rng::with_seed(4);
        let (mut attention, width) = (Attention::default(), 128);
        for (count, first, asked) in [(1, 0, 1), (5, 2, 3), (64, 0, 64), (196, 0, 196), (196, 102, 94)] {
            let tokens: Vec<f32> = random_values(rng, count * 3 * width).iter().map(|x| x * 3.0).collect();
            let mut out = vec![f32::NAN; asked * width];
            attention.apply(&tokens, width, first, &mut out);
            let expected = &naive(&tokens, width)[first * width..][..asked * width];
            assert!(relative_error(&out, expected) < 3e-4);
        }
    }
}
