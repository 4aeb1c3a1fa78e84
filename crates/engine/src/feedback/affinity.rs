//! The affinity matrix of Liu, Chen and Zhang: a row for each distinct query, a column for each photo.

use std::collections::{BTreeMap, HashMap};

use super::Subject;
use super::lesson::votes_from;
use crate::search::Meaning;
use crate::{Result, Searcher};

pub(crate) struct AffinityRow {
    /// As the first search with it put it.
    pub term: String,
    pub meaning: Meaning,
    subject: Subject,
    /// For each search, its vote on each photo that it judged.
    pub repeats: Vec<Vec<(usize, i32)>>,
}

impl AffinityRow {
    /// The row's entries that are not zero, by photo.
    pub fn votes(&self) -> BTreeMap<usize, i32> {
        let mut votes = BTreeMap::new();
        self.repeats.iter().flatten().for_each(|&(photo, vote)| *votes.entry(photo).or_default() += vote);
        votes.retain(|_, vote| *vote != 0);
        votes
    }
}

impl Searcher {
    /// Each positive term of each search that has judgements belongs to one row.
    pub(crate) fn affinity_matrix(&self) -> Result<Vec<AffinityRow>> {
        let (mut rows, mut by_name) = (Vec::<AffinityRow>::new(), HashMap::<String, Vec<usize>>::new());
        let terms = self.library.catalog().judged_terms()?;
        for term in terms.into_iter().filter(|term| term.is_positive) {
            let log = self.library.catalog().judgements(term.search)?;
            let votes = votes_from(&self.space, &log, term.place)
                .into_iter()
                .map(|(photo, vote)| (photo, vote as i32));
            let (votes, namesakes): (Vec<_>, _) =
                (votes.collect(), by_name.entry(term.subject.name.clone()).or_default());
            match namesakes.iter().find(|&&row| rows[row].subject.is(&term.subject)) {
                _ if votes.is_empty() => {}
                Some(&row) => rows[row].repeats.push(votes),
                None => {
                    let Some(meaning) = self.usable_meaning(term.search, term.place)? else { continue };
                    namesakes.push(rows.len());
                    rows.push(AffinityRow {
                        term: term.term,
                        meaning,
                        subject: term.subject,
                        repeats: vec![votes],
                    });
                }
            }
        }
        Ok(rows)
    }
}
