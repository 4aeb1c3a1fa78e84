//! From scores to hits.

use std::collections::HashMap;

use rayon::prelude::*;

use super::scan::{Entry, Scored};
use super::shortlist::depth_for;
use super::{Hit, Limit, MATCH, Results, Scan, Score, SearchOptions};
use crate::catalog::{Catalog, Logged};
use crate::feedback::Recollection;
use crate::{Result, Searcher, Verdict};

/// The hits that one core reads from the catalog at a time.
const HITS_TOGETHER: usize = 32;

/// The scores of a [`Scan`] after feedback.
pub(crate) struct Ranking {
    /// Set if feedback has added to the scan's shortlist. The scores are then this one's.
    pub wider: Option<Scan>,
    pub scores: Vec<Vec<Score>>,
    /// By photo.
    pub verdicts: HashMap<usize, Verdict>,
    pub recalled: usize,
}

impl Searcher {
    /// The hits of a scan under a search's `log` and what it has `recalled`.
    pub(crate) fn results(
        &self,
        scan: &Scan,
        log: &[Logged],
        recalled: &[Recollection],
        options: &SearchOptions,
    ) -> Result<Results> {
        let depth = match scan.depth() {
            Some(depth) if depth < depth_for(options) => depth_for(options),
            _ => match self.list(scan, &self.teach(scan, log, recalled, options.learner)?, options)? {
                Some(results) => return Ok(results),
                None => scan.depth().unwrap_or_default() * 4,
            },
        };
        self.results(&self.scan_to(scan.plan.clone(), scan.meanings.clone(), depth)?, log, recalled, options)
    }

    /// Photos with a yes come first, and those with a no last. `None` if the hits that are asked for
    /// reach too far down the scan's shortlist to be trusted, as when stacks are large.
    fn list(&self, scan: &Scan, ranking: &Ranking, options: &SearchOptions) -> Result<Option<Results>> {
        let scan = ranking.wider.as_ref().unwrap_or(scan);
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
            let catalog = self.library.catalog();
            catalog.read(|| self.stacks(&catalog, (0..listable).map(class), end.saturating_add(1)))?
        } else {
            (0..listable.min(end.saturating_add(1))).map(|at| vec![at]).collect()
        };
        let unjudged = |stack: &Vec<usize>| ranked[stack[0]].0 == 0;
        let reach = stacks.iter().filter(|stack| unjudged(stack)).map(Vec::len).sum::<usize>();
        let trusted = scan.depth().map(|depth| depth / 2);
        if trusted.is_some_and(|trusted| reach > trusted) {
            return Ok(None);
        }
        let hit = |catalog: &Catalog, at: usize| {
            let (_, confidence, scored) = &ranked[at];
            let (photo, judgement) = (scored.entry.photo, ranking.verdicts.get(&scored.entry.photo).copied());
            let region = |term: usize| {
                let (best, parts) = (
                    scan.score_of(&self.space, &ranking.scores, term, photo).region,
                    self.space.parts(photo),
                );
                if options.with_extents {
                    scan.meanings[term].extent(&self.space, parts, best)
                } else {
                    vec![best]
                }
            };
            let terms = scan.plan.root.positive_terms(scored);
            let regions = terms.iter().map(|&term| (region(term), scan.plan.terms[term].to_string()));
            let score = judgement.map_or(*confidence as f32, |verdict| f32::from(verdict == Verdict::Yes));
            let hit = self.hit_on(
                catalog,
                photo,
                score,
                regions,
                scored
                    .entry
                    .file
                    .map(|file| &*self.files.get().expect("entries come from them").records[file].path),
            );
            hit.map(|hit| hit.map(|hit| Hit { judgement, is_match: at < matches, ..hit })).transpose()
        };
        let hits_of = |stacks: &[Vec<usize>]| {
            let (catalog, mut hits) = (self.library.catalog(), Vec::new());
            catalog.read(|| {
                for stack in stacks {
                    let stack: Vec<Hit> =
                        stack.iter().filter_map(|&at| hit(&catalog, at)).collect::<Result<_>>()?;
                    let mut stack = stack.into_iter();
                    hits.extend(stack.next().map(|top| Hit { stack: stack.collect(), ..top }));
                }
                Ok(hits)
            })
        };
        let listed = stacks.get(options.offset..end.min(stacks.len())).unwrap_or_default();
        let parts: Vec<Vec<Hit>> = listed.par_chunks(HITS_TOGETHER).map(hits_of).collect::<Result<_>>()?;
        let hits = parts.into_iter().flatten().collect();
        Ok(Some(Results {
            more_matches: trusted.is_some_and(|trusted| matches > trusted),
            hits,
            has_more: stacks.len() > end,
            matches,
            searched: scan.photos.len(),
            photos: photos.len(),
            recalled: ranking.recalled,
        }))
    }
}
