//! Scores photos against words.
//!
//! The model's raw similarity runs high for some pictures whatever the text. So a text is judged by
//! its odds against some 400 everyday words on the same picture.

use std::sync::OnceLock;

use findspot_mining::Probe;
use findspot_mining::vector::highest;
use findspot_vision::{Cores, Vocabulary};

use super::Score;
use super::shortlist::{Forecast, Sieve};
use crate::rows::{Parts, Row};
use crate::space::Space;
use crate::{Library, Result, Term};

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

/// Where only some photos are scored and this many of them are probable, a sample tells how common it is.
const MANY_PROBABLE: usize = 300;
const PRIOR_SAMPLE: usize = 2048;

/// The vectors of a text, and of its kinds if it is a broad word.
pub(crate) struct Text {
    pub vectors: Vec<Vec<f32>>,
    probes: Vec<Probe>,
    /// The share of a sample that is probable.
    sampled: OnceLock<f32>,
}

impl Text {
    pub fn new(library: &Library, words: &str) -> Result<Self> {
        let describe = || Ok::<_, crate::Error>(library.extractor()?.describe_text(words, Cores::All)?);
        let own = library.0.texts.get_or(words.to_owned(), describe)?;
        let kinds = library.features().vocabulary().map(|vocabulary| vocabulary.kinds_of(words));
        Ok(Self::of([own].into_iter().chain(kinds.into_iter().flatten().map(<[f32]>::to_vec)).collect()))
    }

    /// Describes the texts among `terms` together, so that [`new`](Self::new) finds them ready.
    pub fn prepare(library: &Library, terms: &[Term]) -> Result<()> {
        let texts =
            terms.iter().filter_map(|term| if let Term::Text(words) = term { Some(words) } else { None });
        let new: Vec<&str> =
            texts.filter(|&words| !library.0.texts.holds(words)).map(String::as_str).collect();
        if new.len() > 1 {
            let vectors = library.extractor()?.describe_texts(&new, Cores::All)?;
            new.into_iter()
                .zip(vectors)
                .for_each(|(words, vector)| library.0.texts.put(words.into(), vector));
        }
        Ok(())
    }

    pub fn of(vectors: Vec<Vec<f32>>) -> Self {
        Self {
            probes: vectors.iter().map(|vector| Probe::new(vector)).collect(),
            vectors,
            sampled: OnceLock::new(),
        }
    }

    /// The odds of a broad word's kinds join as a root of squares. In a plain sum, a picture that is
    /// vaguely like each of them would pass for one.
    pub fn log_odds(&self, row: Row) -> f32 {
        let each = |probe| (Vocabulary::SHARPNESS * (row.dot(probe) - row.text_floor)).max(-40.0);
        match &self.probes[..] {
            [only] => each(only),
            kinds => kinds.iter().map(|probe| (2.0 * each(probe)).exp()).sum::<f32>().ln() / 2.0,
        }
    }

    /// The logarithm of the photo's odds as a multiple of those of a bare match.
    pub fn evidence(&self, photo: Parts) -> Score {
        let (region, best) = highest(photo.regions().map(|row| self.log_odds(row)));
        Score::new((best + self.log_odds(photo.whole())) / 2.0 - MATCH_ODDS.ln(), region)
    }

    pub fn scores(&self, space: &Space, photos: &[usize]) -> Vec<Score> {
        let evidence = space.scan(photos, |_, photo| self.evidence(space.parts(photo)));
        let prior = self.prior(space, &evidence);
        evidence.into_iter().map(|score| Score { value: score.value + prior, ..score }).collect()
    }

    pub fn forecast(&self, sieve: Sieve) -> Forecast {
        let mut estimates = sieve.above_floor(&self.vectors);
        let (space, own) = (sieve.space, sieve.best(&estimates));
        let prior = self.prior(space, &space.scan(&own, |_, photo| self.evidence(space.parts(photo))));
        estimates
            .iter_mut()
            .for_each(|value| *value = Vocabulary::SHARPNESS * *value - MATCH_ODDS.ln() + prior);
        Forecast { log_odds: estimates.into(), own }
    }

    /// What being common adds to the log odds, from the `evidence` of all photos or of the best.
    fn prior(&self, space: &Space, evidence: &[Score]) -> f32 {
        let probable = |scores: &[Score]| scores.iter().filter(|score| score.value >= PROBABLE).count();
        let mut share = (probable(evidence) as f32 - CHANCE_PHOTOS) / space.photos.len() as f32;
        let can_rise = share < CHANCE_SHARE + (MAX_PRIOR - 1.0) * COMMON_SHARE;
        if can_rise && evidence.len() < space.photos.len() && probable(evidence) >= MANY_PROBABLE {
            let sampled = self.sampled.get().copied().unwrap_or_else(|| {
                let sample =
                    space.scan(&space.sample(PRIOR_SAMPLE), |_, photo| self.evidence(space.parts(photo)));
                probable(&sample) as f32 / sample.len() as f32
            });
            share = share.max(*self.sampled.get_or_init(|| sampled));
        }
        (1.0 + (share - CHANCE_SHARE) / COMMON_SHARE).clamp(1.0, MAX_PRIOR).ln()
    }
}
