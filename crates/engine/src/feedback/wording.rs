//! Puts the yeses into words.
//!
//! A few dozen yeses show only some of the ways in which a thing can look, and the model's idea of
//! its name covers the rest. So if everyday words fit the yeses and not the noes, they join in.

use findspot_mining::vector::{add_scaled, dot, highest};
use findspot_vision::{Description, Vocabulary};

use super::Verdict;
use super::lesson::Lesson;
use crate::rows::{Parts, Row};
use crate::search::{Score, Text};

/// The share of a bag's log odds that comes from its whole photo.
const WHOLE_SHARE: f32 = 0.4;
/// A word loses by as much as its log odds on the noes come within this of those on the yeses.
const MARGIN: f32 = 3.0;
/// How strongly the best word prevails over the next.
const DECISIVENESS: f32 = 2.0;
/// The evidence on the yeses at which the words are half believed, and from which they support a photo.
const HALF_BELIEVED: f32 = -1.2;
const SUPPORT_FROM: f32 = -3.2;
const WEIGHT: f32 = 0.25;

pub(super) struct Wording {
    text: Text,
    weight: f32,
}

impl Wording {
    pub fn of(lesson: &Lesson, vocabulary: &Vocabulary) -> Self {
        // Log odds are linear in the vector, so those of the mean are the mean of them all.
        let log_odds = |verdict| {
            let (regions, wholes): (Vec<Row>, Vec<Row>) =
                lesson.with(verdict).map(|bag| (lesson.telling_region(bag.parts), bag.parts.whole())).unzip();
            let [region, whole] = [&regions, &wholes].map(|rows| Row::mean(rows));
            let on = |word, mean: &Description| {
                Vocabulary::SHARPNESS * (dot(word, &mean.vector) - mean.text_floor)
            };
            let each = vocabulary
                .vectors()
                .map(|word| (1.0 - WHOLE_SHARE) * on(word, &region) + WHOLE_SHARE * on(word, &whole));
            (!regions.is_empty()).then(|| each.collect::<Vec<f32>>())
        };
        let (mut fits, noes) =
            (log_odds(Verdict::Yes).unwrap_or_default(), lesson.with(Verdict::No).count() as f32);
        for (fit, on_noes) in fits.iter_mut().zip(log_odds(Verdict::No).unwrap_or_default()) {
            *fit -= noes / (noes + 3.0) * (on_noes + MARGIN - *fit).max(0.0);
        }
        let best = highest(fits.iter().copied()).1;
        let shares: Vec<f32> =
            fits.iter().map(|fit| (DECISIVENESS * (fit - best)).max(-30.0).exp()).collect();
        let (mut vector, total) = (vec![0.0; lesson.space.dimensions()], shares.iter().sum::<f32>());
        vocabulary
            .vectors()
            .zip(shares)
            .for_each(|(word, share)| add_scaled(&mut vector, word, share / total));

        let text = Text::of(vec![vector]);
        let evidence: Vec<f32> =
            lesson.with(Verdict::Yes).map(|bag| text.evidence(bag.parts).value).collect();
        let fit = evidence.iter().sum::<f32>() / evidence.len() as f32;
        Self { text, weight: WEIGHT * Score::new(2.0 * (fit - HALF_BELIEVED), 0).confidence() as f32 }
    }

    /// Next to nothing for any photo that the words do not fit.
    pub fn support(&self, parts: Parts) -> f32 {
        self.weight * (self.text.evidence(parts).value - SUPPORT_FROM).exp().ln_1p()
    }
}
