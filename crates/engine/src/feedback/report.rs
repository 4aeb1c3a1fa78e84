//! What the affinity matrix says of users and of the features.

use std::collections::HashSet;

use serde::Serialize;

use super::AffinityRow;
use crate::photo_file::key_of;
use crate::search::ranking;
use crate::{Result, Searcher};

const NEIGHBOURS: usize = 20;

/// Figures on the whole log.
#[derive(Debug, Serialize)]
pub struct LogReport {
    /// Rows of the affinity matrix.
    pub queries: usize,
    /// Those that more than one search has put.
    pub repeated: usize,
    /// On the photos with a yes.
    pub yes: Gap,
    /// On the photos with a no.
    pub no: Gap,
}

/// How the photos with one verdict lie, as means over queries. A figure is `None` if no query has it.
#[derive(Debug, Serialize)]
pub struct Gap {
    /// For a repeated query, each search's photos as a share of those of all its searches.
    pub agreement: Option<f32>,
    /// The share of the photos that are among the query's 20 nearest.
    pub among_nearest: Option<f32>,
    /// The share of the 20 nearest that have this verdict.
    pub of_nearest: Option<f32>,
    /// The number of photos.
    pub photos: Option<f32>,
}

fn mean(values: impl Iterator<Item = f32>) -> Option<f32> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f32)
}

impl Searcher {
    /// How far repeats of a query agree, and how far judgements depart from plain distance.
    pub fn log_report(&self) -> Result<LogReport> {
        let rows = self.affinity_matrix()?;
        let nearest: Vec<Vec<usize>> = rows.iter().map(|row| self.nearest_photos(row)).collect();
        let gap = |sign: i32| {
            // For each query: the photos so judged, those of them among its nearest, and its nearest.
            let count = |(row, nearest): (&AffinityRow, &Vec<usize>)| {
                let judged: Vec<usize> = row
                    .votes()
                    .into_iter()
                    .filter(|(_, vote)| vote.signum() == sign)
                    .map(|(photo, _)| photo)
                    .collect();
                [judged.len(), judged.iter().filter(|photo| nearest.contains(photo)).count(), nearest.len()]
                    .map(|count| count as f32)
            };
            let counts: Vec<[f32; 3]> = rows.iter().zip(&nearest).map(count).collect();
            let share = |of: usize| {
                mean(counts.iter().filter(|counts| counts[of] > 0.0).map(|counts| counts[1] / counts[of]))
            };
            Gap {
                agreement: mean(
                    rows.iter().filter(|row| row.repeats.len() > 1).filter_map(|row| agreement(row, sign)),
                ),
                among_nearest: share(0),
                of_nearest: share(2),
                photos: mean(counts.iter().map(|counts| counts[0])),
            }
        };
        let repeated = rows.iter().filter(|row| row.repeats.len() > 1).count();
        Ok(LogReport { queries: rows.len(), repeated, yes: gap(1), no: gap(-1) })
    }

    /// By their nearest regions, without the photos that the query was made from.
    fn nearest_photos(&self, row: &AffinityRow) -> Vec<usize> {
        let (space, photos) = (&self.space, self.space.everything());
        let scores = space.scan(&photos, |_, photo| row.meaning.nearest(space, space.parts(photo)));
        let is_other = |&photo: &usize| {
            row.meaning
                .specimens()
                .iter()
                .all(|(specimen, _)| key_of(&specimen.hash) != space.photos[photo].key)
        };
        ranking(space, &photos, &scores).into_iter().filter(is_other).take(NEIGHBOURS).collect()
    }
}

fn agreement(row: &AffinityRow, sign: i32) -> Option<f32> {
    let union: HashSet<usize> =
        row.repeats.iter().flatten().filter(|vote| vote.1 == sign).map(|vote| vote.0).collect();
    let shares = row
        .repeats
        .iter()
        .map(|votes| votes.iter().filter(|vote| vote.1 == sign).count() as f32 / union.len() as f32);
    mean(shares).filter(|_| !union.is_empty())
}
