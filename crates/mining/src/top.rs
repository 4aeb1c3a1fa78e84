//! The highest few of many values.

use rten_simd::{Isa, SimdOp};

/// Values that are tested against a bar together.
const RUN: usize = 16;
/// The groups of values for each that is wanted. With more, the bar is tighter but dearer to find.
const GROUPS: usize = 3;

/// The places of the `count` highest of the `values` above `floor`, the highest first, and among equals the earliest.
pub fn top_places(values: &[f32], count: usize, floor: f32) -> Vec<usize> {
    if count == 0 {
        return Vec::new();
    }
    let mut keys = Contenders { values, count, floor }.dispatch();
    if count < keys.len() {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32 as usize).collect()
}

/// Rises as `value` falls. Integers sort several times as fast as floats.
#[inline(always)]
pub fn falling_key(value: f32) -> u32 {
    let bits = value.to_bits();
    if bits >> 31 == 1 { bits } else { !bits ^ (1 << 31) }
}

struct Contenders<'a> {
    values: &'a [f32],
    count: usize,
    floor: f32,
}

impl SimdOp for Contenders<'_> {
    type Output = Vec<u64>;

    /// The peaks of `count` groups are `count` values, so the lowest of them is a bar that loses nothing.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Vec<u64> {
        let Self { values, count, floor } = self;
        let (groups, mut bar) =
            (count.min(values.len()).saturating_mul(GROUPS).next_multiple_of(RUN), floor.next_up());
        if 2 * groups < values.len() {
            let mut peaks = vec![bar; groups];
            for row in values.chunks(groups) {
                for (peak, &value) in peaks.iter_mut().zip(row) {
                    *peak = if value > *peak { value } else { *peak };
                }
            }
            bar = *peaks.select_nth_unstable_by_key(count - 1, |&peak| falling_key(peak)).1;
        }
        let key = |at: usize| u64::from(falling_key(values[at])) << 32 | at as u64;
        let (mut keys, (runs, _)) = (Vec::with_capacity(groups), values.as_chunks::<RUN>());
        for (run, first) in runs.iter().zip((0..).step_by(RUN)) {
            let mut passed = 0u32;
            for (lane, &value) in run.iter().enumerate() {
                passed |= u32::from(value >= bar) << lane;
            }
            while passed != 0 {
                keys.push(key(first + passed.trailing_zeros() as usize));
                passed &= passed - 1;
            }
        }
        keys.extend((runs.len() * RUN..values.len()).filter(|&at| values[at] >= bar).map(key));
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_are_the_start_of_a_full_sort() {
        for seed in 0..400 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (levels, count, floor) = (rng.i32(1..500), rng.usize(0..40), rng.f32() * 3.0 - 2.0);
            let value =
                |_| if rng.u8(..) == 0 { f32::NAN } else { rng.i32(-levels..levels) as f32 / levels as f32 };
            let values: Vec<f32> = (0..seed * 3).map(value).collect();
            let mut sorted: Vec<usize> = (0..values.len()).filter(|&at| values[at] > floor).collect();
            sorted.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
            assert_eq!(top_places(&values, usize::MAX, floor), sorted);
            sorted.truncate(count);
            assert_eq!(top_places(&values, count, floor), sorted, "seed {seed}");
        }
    }
}
