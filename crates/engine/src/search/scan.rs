//! What a query finds before any feedback, and the way from scores to hits.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::filter::FileTest;
use super::logic::{Evidence, Plan};
use super::through_trees::closeness;
use super::{Hit, Limit, MATCH, Meaning, Results, Score, SearchOptions, Via};
use crate::catalog::FileRecord;
use crate::space::{Point, Space};
use crate::{Query, Result, Searcher, Term, TreeKind, Verdict};

/// A photo. If the query has filters, each of its files is an entry of its own.
pub(super) struct Entry {
    pub photo: usize,
    file: Option<PathBuf>,
    /// A bit for each filter that the file passes.
    passed: u64,
    pub is_searched: bool,
}

impl Entry {
    pub fn passes(&self, filter: usize) -> bool {
        self.passed >> filter & 1 == 1
    }
}

/// It is made once for a saved search, however many rounds follow.
pub(crate) struct Scan {
    pub plan: Plan,
    pub meanings: Vec<Arc<Meaning>>,
    entries: Vec<Entry>,
    /// Those that are searched, in ascending order.
    pub photos: Vec<usize>,
    /// For each term, the scores of `photos`.
    pub scores: Vec<Vec<Score>>,
    /// Through a tree, each term's weight. The operators have then done their work in the descent.
    pub tree_weights: Option<Vec<f32>>,
}

/// The scores of a [`Scan`] after feedback.
pub(crate) struct Ranking {
    pub scores: Vec<Vec<Score>>,
    /// By photo.
    pub verdicts: HashMap<usize, Verdict>,
    pub recalled: usize,
}

/// An entry with the scores of its terms.
struct Scored<'a> {
    entry: &'a Entry,
    /// Among the photos searched.
    place: Option<usize>,
    scores: &'a [Vec<Score>],
}

impl Scored<'_> {
    fn score(&self, term: usize) -> Score {
        self.place.map_or(Score::UNSEARCHED, |place| self.scores[term][place])
    }
}

impl Evidence for Scored<'_> {
    fn term(&self, term: usize, _: bool) -> f64 {
        self.score(term).confidence()
    }

    fn filter(&self, filter: usize) -> bool {
        self.entry.passes(filter)
    }
}

impl Scan {
    pub fn place_of(&self, photo: usize) -> Option<usize> {
        self.photos.binary_search(&photo).ok()
    }

    /// A photo's entry in `scores`, or if it was not searched, its plain nearness to the term.
    pub fn score_of(&self, space: &Space, scores: &[Vec<Score>], term: usize, photo: usize) -> Score {
        self.place_of(photo).map_or_else(
            || self.meanings[term].nearest(space, space.parts(photo)),
            |place| scores[term][place],
        )
    }

    /// What a verdict on a photo, whose terms have these `scores`, says of each term.
    pub fn bearing(&self, photo: Option<usize>, scores: &[Score], verdict: Verdict) -> Vec<Option<Verdict>> {
        // A photo from outside gets the benefit of the doubt on filters.
        let outsider = Entry { photo: 0, file: None, passed: u64::MAX, is_searched: false };
        let entry = self.entries.iter().find(|entry| Some(entry.photo) == photo).unwrap_or(&outsider);
        let (scores, mut terms): (Vec<_>, _) =
            (scores.iter().map(|&score| vec![score]).collect(), vec![None; scores.len()]);
        self.plan.root.explain(
            &Scored { entry, place: Some(0), scores: &scores },
            verdict == Verdict::Yes,
            &mut terms,
        );
        terms.into_iter().map(|is_yes| is_yes.map(Verdict::of)).collect()
    }

    /// `None` if filters rule the entry out.
    fn confidence(&self, scored: &Scored) -> Option<f64> {
        if let Some(weights) = &self.tree_weights {
            let mean = weights.iter().zip(0..).map(|(weight, term)| weight * scored.score(term).value).sum();
            return (self.plan.root.truth(scored) > 0.0).then(|| Score::new(mean, 0).confidence());
        }
        // Logic decides the side of the line, and chance the place on that side.
        match self.plan.root.truth(scored) {
            0.0 => None,
            truth if self.meanings.len() < 2 => Some(truth),
            MATCH.. => Some(MATCH + MATCH * self.plan.root.chance(scored)),
            _ => Some((MATCH - 1e-6) * self.plan.root.chance(scored)),
        }
    }
}

impl Searcher {
    /// Takes the meaning of each term, in their order, from `meaning`.
    pub(crate) fn scan(
        &self,
        query: &Query,
        via: Via,
        meaning: &mut dyn FnMut(&Term) -> Result<Arc<Meaning>>,
    ) -> Result<Scan> {
        let plan = Plan::new(query);
        let meanings = plan.terms.iter().map(meaning).collect::<Result<_>>()?;
        self.scan_around(plan, meanings, via, &[])
    }

    /// `yeses` lead to further microclusters.
    pub(crate) fn scan_around(
        &self,
        plan: Plan,
        meanings: Vec<Arc<Meaning>>,
        via: Via,
        yeses: &[Point],
    ) -> Result<Scan> {
        let (space, mut entries) = (&self.space, self.entries(&plan)?);
        let tree_weights = match via {
            Via::RegionTree => Some(self.descend(TreeKind::Regions, &plan, &meanings, &mut entries)?),
            Via::ImageTree => Some(self.descend(TreeKind::Photos, &plan, &meanings, &mut entries)?),
            Via::Buckets if !plan.positive.is_empty() => {
                let near = self.photos_around(
                    plan.positive.iter().map(|&term| (&plan.terms[term], &*meanings[term])),
                    yeses,
                )?;
                entries.iter_mut().for_each(|entry| entry.is_searched = near[entry.photo]);
                None
            }
            _ => None,
        };
        let mut photos: Vec<usize> =
            entries.iter().filter(|entry| entry.is_searched).map(|entry| entry.photo).collect();
        photos.sort_unstable();
        photos.dedup();
        let score = |meaning: &Arc<Meaning>| match tree_weights {
            Some(_) => Ok(space.scan(&photos, |_, photo| closeness(space, meaning, photo))),
            None if photos.len() < space.photos.len() => Ok(meaning.scores(space, &photos)),
            None => self.scores.get_or(meaning.fingerprint(), || Ok(meaning.scores(space, &photos))),
        };
        Ok(Scan {
            scores: meanings.iter().map(score).collect::<Result<_>>()?,
            plan,
            meanings,
            entries,
            photos,
            tree_weights,
        })
    }

    fn entries(&self, plan: &Plan) -> Result<Vec<Entry>> {
        let entry = |photo| Entry { photo, file: None, passed: 0, is_searched: true };
        if plan.filters.is_empty() {
            return Ok((0..self.space.photos.len()).map(entry).collect());
        }
        let tests: Vec<FileTest> =
            plan.filters.iter().map(|filter| FileTest::new(filter, self.library.is_confined())).collect();
        let for_file = |file: FileRecord| {
            let passed =
                tests.iter().rev().fold(0, |bits, filter| bits << 1 | u64::from(filter.passes(&file)));
            Some(Entry { file: Some(file.path), passed, ..entry(self.space.place_of(file.photo)?) })
        };
        Ok(self.library.catalog().photo_files()?.into_iter().filter_map(for_file).collect())
    }

    /// Photos with a yes come first, and those with a no last.
    pub(crate) fn results(&self, scan: &Scan, ranking: &Ranking, options: &SearchOptions) -> Result<Results> {
        let (mut ranked, photos) = (Vec::new(), &self.space.photos);
        for entry in &scan.entries {
            let verdict = ranking.verdicts.get(&entry.photo).copied();
            if verdict.map_or(entry.is_searched, |_| !options.only_unjudged) {
                let scored = Scored { entry, place: scan.place_of(entry.photo), scores: &ranking.scores };
                ranked.extend(
                    scan.confidence(&scored)
                        .map(|confidence| (verdict.map_or(0, Verdict::vote), confidence, scored)),
                );
            }
        }
        let tie = |a: &Entry, b: &Entry| {
            a.file.cmp(&b.file).then_with(|| photos[a.photo].key.cmp(&photos[b.photo].key))
        };
        ranked.sort_unstable_by(|a, b| {
            b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then_with(|| tie(a.2.entry, b.2.entry))
        });
        let mut listed = vec![false; photos.len()];
        ranked.retain(|(_, _, scored)| !std::mem::replace(&mut listed[scored.entry.photo], true));

        let least = if scan.tree_weights.is_some() { 0.0 } else { MATCH };
        let matches =
            ranked.partition_point(|&(vote, confidence, _)| vote > 0 || (vote == 0 && confidence >= least));
        let (most, listable) = match options.limit {
            Limit::Matches(most) => (most, matches),
            Limit::Top(most) => (most, ranked.len()),
        };
        // One more than is listed tells whether more follow.
        let end = options.offset.saturating_add(most);
        let stacks: Vec<Vec<usize>> = if options.stacked {
            let class = |at: usize| (ranked[at].2.entry.photo, 2 * ranked[at].0 + i32::from(at < matches));
            self.stacks((0..listable).map(class), end.saturating_add(1))?
        } else {
            (0..listable.min(end.saturating_add(1))).map(|at| vec![at]).collect()
        };
        let hit = |&at: &usize| {
            let (_, confidence, scored) = &ranked[at];
            let (photo, judgement) = (scored.entry.photo, ranking.verdicts.get(&scored.entry.photo).copied());
            let region = |term| scan.score_of(&self.space, &ranking.scores, term, photo).region;
            let terms = scan.plan.root.positive_terms(scored);
            let regions = terms.iter().map(|&term| (region(term), scan.plan.terms[term].to_string()));
            let score = judgement.map_or(*confidence as f32, |verdict| f32::from(verdict == Verdict::Yes));
            let hit = self.hit_on(photo, score, regions, scored.entry.file.as_deref());
            hit.map(|hit| hit.map(|hit| Hit { judgement, is_match: at < matches, ..hit })).transpose()
        };
        let mut hits = Vec::new();
        for stack in stacks.iter().take(end).skip(options.offset) {
            let mut stack = stack.iter().filter_map(hit).collect::<Result<Vec<Hit>>>()?.into_iter();
            hits.extend(stack.next().map(|top| Hit { stack: stack.collect(), ..top }));
        }
        Ok(Results {
            hits,
            has_more: stacks.len() > end,
            matches,
            searched: scan.photos.len(),
            photos: photos.len(),
            recalled: ranking.recalled,
        })
    }
}
