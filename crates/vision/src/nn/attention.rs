//! Multi-head self-attention, with its scores in 8 bits and its weighted sums in 16. In 8 bits, the many
//! small weights would round to nothing.

use rten_simd::ops::{BitOps, FloatOps, IntOps, NarrowSaturate, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

use super::buffer::prefetch;
use super::exp::exp2;
use super::kernel::{COLUMN_STEP, Strided};
use super::quantize::largest;
use super::{Buffer, Kernel};

pub(crate) const HEAD_WIDTH: usize = 64;
const HEAD_QUADS: usize = HEAD_WIDTH / 4;
/// Queries handled at once, so that their scores stay in the nearest caches.
const BATCH: usize = 64;
const QUERY_RANGE: f32 = 127.0;
const KEY_RANGE: f32 = 63.0;
/// Takes 128 from each byte of a word.
const TO_SIGNED: i32 = i32::from_le_bytes([0x80; 4]);
/// The largest value, and the sum of a query's shares.
const SHARE_RANGE: f32 = 32_000.0;

#[derive(Default)]
pub(super) struct Attention {
    /// One head's queries, keys and values, as integers.
    parts: [Buffer; 3],
    /// Transposed, so that a vector holds one value for each of several queries and the softmax
    /// needs no sums across a vector.
    batch: Buffer,
    scores: Buffer,
    shares: Buffer,
}

impl Attention {
    /// `tokens` holds each token's query, key and value, `width` values each. Fills `out` for the
    /// tokens from `first` on. With `sizes`, each token draws the attention of that many.
    pub fn apply(
        &mut self,
        kernel: Kernel,
        tokens: &[f32],
        sizes: Option<&[f32]>,
        width: usize,
        first: usize,
        out: &mut [f32],
    ) {
        for head in (0..width).step_by(HEAD_WIDTH) {
            Head { buffers: self, kernel, tokens, sizes, width, head, first, out }.dispatch();
        }
    }
}

struct Head<'a> {
    buffers: &'a mut Attention,
    kernel: Kernel,
    tokens: &'a [f32],
    sizes: Option<&'a [f32]>,
    width: usize,
    /// Where its values start.
    head: usize,
    first: usize,
    out: &'a mut [f32],
}

impl SimdOp for Head<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self {
            buffers: Attention { parts: [queries, keys, values], batch, scores, shares },
            kernel,
            tokens,
            sizes,
            width,
            head,
            first,
            out,
        } = self;
        let (floats, words, count) = (isa.f32(), isa.i32(), tokens.len() / (3 * width));
        let part = |part: usize| {
            tokens.chunks_exact(3 * width).map(move |row| &row[part * width + head..][..HEAD_WIDTH])
        };
        let (queries, keys) = (queries.take_words(count * HEAD_QUADS), keys.take_words(count * HEAD_QUADS));
        let query_step =
            bytes_within_rows(isa, part(0), ([0.0; HEAD_WIDTH], peak(isa, part(0))), QUERY_RANGE, queries);
        // A shift of all keys moves all of a query's scores alike, which the softmax does not see.
        let score_step = query_step * bytes_within_rows(isa, part(1), middles(isa, part(1)), KEY_RANGE, keys);
        let score_step = score_step * std::f32::consts::LOG2_E / (HEAD_WIDTH as f32).sqrt();
        let values = values.take_words(count.div_ceil(2) * HEAD_WIDTH);
        let value_step = floats.splat(pair_across_rows(isa, part(2), values) / SHARE_RANGE);

        // The next head's queries, keys and values. They lie far apart, and the softmax has time to fetch them.
        let mut upcoming =
            tokens[head + HEAD_WIDTH..].chunks(width).filter_map(|part| part.first_chunk::<HEAD_WIDTH>());
        let queries = queries.as_chunks::<HEAD_QUADS>().0[first..].chunks(BATCH);
        for (queries, out) in queries.zip(out.chunks_mut(BATCH * width)) {
            let asked = out.len() / width;
            let columns = asked.next_multiple_of(COLUMN_STEP);
            let batch = batch.take_words(HEAD_QUADS * columns);
            for (at, line) in (0..HEAD_QUADS).zip(batch.chunks_exact_mut(columns)) {
                line.iter_mut().zip(queries).for_each(|(quad, query)| *quad = query[at] ^ TO_SIGNED);
            }
            let keys = Strided { pairs: keys, rows: count, row_step: HEAD_QUADS, column_step: 1 };
            kernel.multiply_quads(keys, batch, columns, scores.take_words(count * columns));
            let pairs = shares.take_words(count.div_ceil(2) * columns);
            softmax_down(isa, scores, score_step, sizes, columns, pairs, &mut upcoming);
            out.chunks_exact(width).for_each(|out| prefetch(isa, &out[head..][..HEAD_WIDTH]));
            let sums = scores.take_words(asked * HEAD_WIDTH);
            kernel.multiply_pairs(
                Strided { pairs, rows: asked, row_step: 1, column_step: columns },
                values,
                HEAD_WIDTH,
                sums,
            );
            for (out, sums) in out.chunks_exact_mut(width).zip(sums.chunks_exact(HEAD_WIDTH)) {
                for at in (0..HEAD_WIDTH).step_by(floats.len()) {
                    floats.store(
                        floats.mul(words.to_float(words.load(&sums[at..])), value_step),
                        &mut out[head + at..],
                    );
                }
            }
        }
    }
}

#[inline(always)]
fn peak<'a, I: Isa>(isa: I, rows: impl Iterator<Item = &'a [f32]>) -> f32 {
    let ops = isa.f32();
    let mut peak = ops.splat(1e-10);
    for row in rows {
        let mut own = ops.zero();
        for values in row.chunks_exact(ops.len()) {
            own = ops.max(own, ops.abs(ops.load(values)));
        }
        peak = ops.max(peak, own);
    }
    largest(isa, peak)
}

/// The middle of each column's range, and the farthest that any value lies from its own.
#[inline(always)]
fn middles<'a, I: Isa>(isa: I, rows: impl Iterator<Item = &'a [f32]> + Clone) -> ([f32; HEAD_WIDTH], f32) {
    let (ops, mut middles) = (isa.f32(), [0.0; HEAD_WIDTH]);
    let mut reach = ops.splat(1e-10);
    for at in (0..HEAD_WIDTH).step_by(4 * ops.len()) {
        let (mut lows, mut highs) = ([ops.splat(f32::MAX); 4], [ops.splat(f32::MIN); 4]);
        for row in rows.clone() {
            for (part, values) in ops.load_many::<4>(&row[at..]).into_iter().enumerate() {
                (lows[part], highs[part]) = (ops.min(lows[part], values), ops.max(highs[part], values));
            }
        }
        for part in 0..4 {
            let middle = ops.mul(ops.add(lows[part], highs[part]), ops.splat(0.5));
            ops.store(middle, &mut middles[at + part * ops.len()..]);
            reach = ops.max(reach, ops.sub(highs[part], middle));
        }
    }
    (middles, largest(isa, reach))
}

/// Rounds rows to bytes that lie within `range` of `range + 1`, which stands for `middles`. Returns the step.
#[inline(always)]
fn bytes_within_rows<'a, I: Isa>(
    isa: I,
    rows: impl Iterator<Item = &'a [f32]>,
    (middles, reach): ([f32; HEAD_WIDTH], f32),
    range: f32,
    out: &mut [i32],
) -> f32 {
    let (floats, bytes, step) = (isa.f32(), isa.u8(), reach / range);
    let (per_step, offsets) = (floats.splat(step.recip()), middles.map(|middle| range + 1.0 - middle / step));
    for (row, out) in rows.zip(bytemuck::cast_slice_mut::<_, u8>(out).chunks_exact_mut(HEAD_WIDTH)) {
        for at in (0..HEAD_WIDTH).step_by(bytes.len()) {
            let (values, offsets) =
                (floats.load_many::<4>(&row[at..]), floats.load_many::<4>(&offsets[at..]));
            let mut words = [isa.i32().zero(); 4];
            for part in 0..4 {
                words[part] = floats.to_int_round(floats.mul_add(values[part], per_step, offsets[part]));
            }
            let (low, high) = (
                isa.i32().narrow_saturate(words[0], words[1]),
                isa.i32().narrow_saturate(words[2], words[3]),
            );
            let rounded: I::U8 = isa.i16().narrow_saturate(low, high);
            bytes.store(bytes.min(rounded, bytes.splat((2.0 * range + 1.0) as u8)), &mut out[at..]);
        }
    }
    step
}

/// Rounds rows to 16 bits, pairing each with the next, and returns the step.
#[inline(always)]
fn pair_across_rows<'a, I: Isa>(
    isa: I,
    mut rows: impl Iterator<Item = &'a [f32]> + Clone,
    out: &mut [i32],
) -> f32 {
    let step = peak(isa, rows.clone()) / SHARE_RANGE;
    for out in out.chunks_exact_mut(HEAD_WIDTH) {
        let two = [rows.next(), rows.next()].map(|row| row.unwrap_or(&[0.0; HEAD_WIDTH]));
        for at in (0..HEAD_WIDTH).step_by(isa.f32().len()) {
            let (low, high) = (isa.f32().load(&two[0][at..]), isa.f32().load(&two[1][at..]));
            isa.i32().store(paired(isa, low, high, isa.f32().splat(step.recip())), &mut out[at..]);
        }
    }
    step
}

#[inline(always)]
fn paired<I: Isa>(isa: I, low: I::F32, high: I::F32, scale: I::F32) -> I::I32 {
    let (floats, words) = (isa.f32(), isa.i32());
    let low = floats.to_int_round(floats.mul(low, scale));
    let high = floats.to_int_round(floats.mul(high, scale));
    words.or(words.and(low, words.splat(0xffff)), words.shift_left::<16>(high))
}

/// The softmax in base two of each column of `scores`, which holds integers, paired across rows.
#[inline(always)]
fn softmax_down<'a, I: Isa>(
    isa: I,
    scores: &mut [f32],
    step: f32,
    sizes: Option<&[f32]>,
    columns: usize,
    out: &mut [i32],
    upcoming: &mut impl Iterator<Item = &'a [f32; HEAD_WIDTH]>,
) {
    /// Rows taken together, since each step of one waits for the step before.
    const ROWS: usize = 4;
    let (floats, words, step) = (isa.f32(), isa.i32(), isa.f32().splat(step));
    let rows = scores.len() / columns;
    assert!(columns.is_multiple_of(floats.len()) && out.len() >= rows.div_ceil(2) * columns);
    for at in (0..columns).step_by(floats.len()) {
        // SAFETY: each row is below `rows`, and a vector from `at` ends within its row.
        unsafe {
            let top = scores.as_mut_ptr().add(at);
            // Rows past the end repeat the last one.
            let row = |row: usize| top.add(row.min(rows - 1) * columns);
            let mut peaks = [words.splat(i32::MIN); ROWS];
            for first in (0..rows).step_by(ROWS) {
                for (index, peak) in peaks.iter_mut().enumerate() {
                    *peak = words.max(*peak, words.load_ptr(row(first + index).cast()));
                }
            }
            let peak = words.max(words.max(peaks[0], peaks[1]), words.max(peaks[2], peaks[3]));
            let (offset, mut total) = (floats.neg(floats.mul(words.to_float(peak), step)), floats.zero());
            for first in (0..rows).step_by(ROWS) {
                if let Some(values) = upcoming.next() {
                    prefetch(isa, values);
                }
                let mut weights = [offset; ROWS];
                for (index, weight) in weights.iter_mut().enumerate() {
                    let score = words.to_float(words.load_ptr(row(first + index).cast()));
                    *weight = exp2(isa, floats.mul_add(score, step, offset));
                }
                for (index, &weight) in weights.iter().enumerate() {
                    if first + index < rows {
                        let weight = sizes
                            .map_or(weight, |sizes| floats.mul(weight, floats.splat(sizes[first + index])));
                        total = floats.add(total, weight);
                        floats.store_ptr(weight, row(first + index));
                    }
                }
            }
            let scale = floats.div(floats.splat(SHARE_RANGE), total);
            for pair in 0..rows.div_ceil(2) {
                // A last row without a partner meets a row of zeros, so any partner will do.
                let (low, high) = (floats.load_ptr(row(2 * pair)), floats.load_ptr(row(2 * pair + 1)));
                words.store_ptr(paired(isa, low, high, scale), out.as_mut_ptr().add(pair * columns + at));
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
            attention.apply(Kernel::available()[0], &tokens, None, width, first, &mut out);
            let expected = &naive(&tokens, width)[first * width..][..asked * width];
            assert!(relative_error(&out, expected) < 0.04);
        }
    }

    #[test]
    fn a_token_of_size_three_acts_as_three() {
        let tokens = random_values(&mut fastrand::Rng::with_seed(7), 3 * 3 * HEAD_WIDTH);
        let last = &tokens[2 * 3 * HEAD_WIDTH..];
        let expected = naive(&[&tokens, last, last].concat(), HEAD_WIDTH);
        let (mut out, sizes) = ([0.0; 3 * HEAD_WIDTH], [1.0, 1.0, 3.0]);
        Attention::default().apply(Kernel::available()[0], &tokens, Some(&sizes), HEAD_WIDTH, 0, &mut out);
        assert!(relative_error(&out, &expected[..out.len()]) < 0.01);
    }
}
