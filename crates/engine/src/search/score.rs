//! How well photos meet one term.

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

/// The places in `scores`, which belong to `photos`, best first.
pub(crate) fn ranking(space: &Space, photos: &[usize], scores: &[Score]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let key = |at: usize| space.photos[photos[at]].key;
    order.sort_unstable_by(|&a, &b| {
        scores[b].value.total_cmp(&scores[a].value).then_with(|| key(a).cmp(&key(b)))
    });
    order
}

/// Keeps the order of `scores`, and gives them the falling `values` rank by rank.
pub(crate) fn revalue(
    space: &Space,
    photos: &[usize],
    scores: &mut [Score],
    values: impl IntoIterator<Item = f32>,
) {
    let mut last = f32::MAX;
    for (at, value) in ranking(space, photos, scores).into_iter().zip(values) {
        // No two are equal, or the order would be lost.
        last = value.min(last - 1e-6 * last.abs().max(1.0));
        scores[at].value = last;
    }
}
