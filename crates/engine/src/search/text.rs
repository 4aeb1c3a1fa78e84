//! Scores photos against words.
//!
//! The model's raw similarity runs high for some pictures whatever the text. So a text is judged by
//! its odds against some 400 everyday words on the same region, which needs nothing from the library.

use findspot_vision::Vocabulary;

use super::{Score, logistic};
use crate::rows::Row;
use crate::space::{Space, highest};

/// A text is a match from these odds against all the everyday words together. They are below even
/// because several of those words also describe any one thing.
const MATCH_ODDS: f32 = 1.0 / 8.0;
const CONFIDENCE_SLOPE: f32 = 2.0;

pub(super) fn scores(space: &Space, text: &[f32], photos: &[usize]) -> Vec<Score> {
    space.scan(photos, |reader, photo| {
        let mut log_odds = |row: Row| Vocabulary::SHARPNESS * (reader.plain_dot(row, text) - row.text_floor);
        let (region, best) = highest(space.regions(photo).map(&mut log_odds));
        let mean = (best + log_odds(space.whole(photo))) / 2.0;
        Score { value: logistic(CONFIDENCE_SLOPE * (mean - MATCH_ODDS.ln())), region }
    })
}
