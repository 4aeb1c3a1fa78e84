//! Scores photos against words.
//!
//! The model's raw similarity runs high for some pictures whatever the text. So a text is judged by
//! its odds against some 400 everyday words on the same picture.

use findspot_mining::vector::highest;
use findspot_vision::{Cores, Vocabulary};

use super::Score;
use crate::rows::{Parts, Row};
use crate::space::Space;
use crate::{Library, Result};

/// A text is a match from these odds against all the everyday words together. They are below even
/// because several of those words also describe any one thing.
const MATCH_ODDS: f32 = 1.0 / 6.0;
/// A photo with this much evidence probably shows the thing, though a few in any library do so by chance.
const PROBABLE: f32 = -0.6;
const CHANCE_PHOTOS: f32 = 2.0;
const CHANCE_SHARE: f32 = 0.0005;
/// Once a thing is probably in this share of the library, weaker signs of it are twice as credible.
const COMMON_SHARE: f32 = 0.002;
/// The most that its being common multiplies the odds by.
const MAX_PRIOR: f32 = 3.3;

/// The vectors of a text, and of its kinds if it is a broad word.
pub(crate) struct Text(pub Vec<Vec<f32>>);

impl Text {
    pub fn new(library: &Library, words: &str) -> Result<Self> {
        let describe = || Ok::<_, crate::Error>(library.extractor()?.describe_text(words, Cores::All)?);
        let own = library.0.texts.get_or(words.to_owned(), describe)?;
        let kinds = library.features().vocabulary().map(|vocabulary| vocabulary.kinds_of(words));
        Ok(Self([own].into_iter().chain(kinds.into_iter().flatten().map(<[f32]>::to_vec)).collect()))
    }

    /// The odds of a broad word's kinds join as a root of squares. In a plain sum, a picture that is
    /// vaguely like each of them would pass for one.
    pub fn log_odds(&self, row: Row) -> f32 {
        let square = |vector: &Vec<f32>| {
            (2.0 * Vocabulary::SHARPNESS * (row.dot(vector) - row.text_floor)).max(-80.0).exp()
        };
        self.0.iter().map(square).sum::<f32>().ln() / 2.0
    }

    /// The logarithm of the photo's odds as a multiple of those of a bare match.
    pub fn evidence(&self, photo: Parts) -> Score {
        let (region, best) = highest(photo.regions().map(|row| self.log_odds(row)));
        Score::new((best + self.log_odds(photo.whole())) / 2.0 - MATCH_ODDS.ln(), region)
    }

    pub fn scores(&self, space: &Space, photos: &[usize]) -> Vec<Score> {
        let evidence = space.scan(photos, |_, photo| self.evidence(space.parts(photo)));
        let probable = evidence.iter().filter(|score| score.value >= PROBABLE).count() as f32;
        let share = (probable - CHANCE_PHOTOS) / space.photos.len() as f32 - CHANCE_SHARE;
        let prior = (1.0 + share / COMMON_SHARE).clamp(1.0, MAX_PRIOR).ln();
        evidence.into_iter().map(|score| Score { value: score.value + prior, ..score }).collect()
    }
}
