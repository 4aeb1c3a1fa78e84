//! How well photos meet one term.

use findspot_mining::falling_key;
use findspot_mining::vector::highest;

use crate::space::Space;

/// How well a photo meets one term, and with which region, counted from zero.
#[derive(Clone, Copy)]
pub(crate) struct Score {
    /// In a finished score, the log odds that the photo is a match.
    pub value: f32,
    pub region: usize,
    /// How far the photo stands out as showing the very same thing, in units of similarity.
    pub lift: f32,
}

impl Score {
    pub const UNSEARCHED: Self = Self::new(-30.0, 0);

    pub const fn new(value: f32, region: usize) -> Self {
        Self { value, region, lift: 0.0 }
    }

    pub fn best(scores: &[Self]) -> Self {
        scores[highest(scores.iter().map(|score| score.value)).0]
    }

    pub fn lift_in_log_odds(self) -> f32 {
        super::example::CONFIDENCE_SLOPE * self.lift
    }

    /// It never reaches 0 or 1, which are kept for filters.
    pub fn confidence(self) -> f64 {
        1.0 / (1.0 + f64::from(-self.value.clamp(-30.0, 30.0)).exp())
    }
}

/// From zero at the first bound to one at the second.
pub(crate) fn ramp(value: f32, [none, full]: [f32; 2]) -> f32 {
    ((value - none) / (full - none)).clamp(0.0, 1.0)
}

/// The places in `scores`, which belong to `photos`, best first.
pub(crate) fn ranking(space: &Space, photos: &[usize], scores: &[Score]) -> Vec<usize> {
    best_places(space, photos, scores, usize::MAX)
}

/// The first `most` of that ranking.
pub(crate) fn best_places(space: &Space, photos: &[usize], scores: &[Score], most: usize) -> Vec<usize> {
    // One integer sorts several times as fast as a float with a tie-break.
    let sort_key = |at: usize| {
        u128::from(falling_key(scores[at].value)) << 96
            | u128::from(space.photos[photos[at]].key) << 32
            | at as u128
    };
    let mut order: Vec<u128> = (0..scores.len()).map(sort_key).collect();
    if most < order.len() {
        order.select_nth_unstable(most);
        order.truncate(most);
    }
    order.sort_unstable();
    order.into_iter().map(|key| key as u32 as usize).collect()
}

/// Gives `scores` the falling `values` rank by rank, in their `order`.
pub(crate) fn revalue(order: &[usize], scores: &mut [Score], values: impl IntoIterator<Item = f32>) {
    let mut last = f32::MAX;
    for (&at, value) in order.iter().zip(values) {
        // No two are equal, or the order would be lost.
        last = value.min(last - 1e-6 * last.abs().max(1.0));
        scores[at].value = last;
    }
}
