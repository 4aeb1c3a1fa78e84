//! From judgements to new scores.

use std::collections::HashSet;

use super::learner::Model;
use super::lesson::{Bag, Lesson, bags_from};
use super::memory::Recollection;
use super::{Learner, Verdict};
use crate::catalog::Logged;
use crate::rows::Parts;
use crate::search::{Ranking, Scan, Score, ranking, revalue};
use crate::{Searcher, Term};

/// While nothing has had a yes, this many of the best matches stand in, each with this vote.
const STAND_INS: (usize, f32) = (10, 0.3);
/// A keyword with this many examples is learnt, even with no counterexample.
const TEACHING_EXAMPLES: usize = 5;
/// Memory casts as much doubt on the first ranking as this many noes.
const MEMORY_DOUBT: usize = 3;
/// Matches begin this far along the way from the library at large, and from the noes, to the yeses.
const BAR: [f32; 2] = [0.5, 0.35];
/// The log odds between the library at large and the yeses.
const SPAN: f32 = 8.0;
/// An example fits its own term perfectly, so its log odds are held to those of a good match.
const GOOD_MATCH: f32 = 2.0;

impl Searcher {
    /// `recalled` has an entry for each term, or none at all.
    pub(crate) fn teach(
        &self,
        scan: &Scan,
        log: &[Logged],
        recalled: &[Recollection],
        learner: Learner,
    ) -> Ranking {
        let nothing = Recollection::default();
        let scores = (0..scan.meanings.len()).map(|term| {
            let taught = self.teach_term(scan, term, log, recalled.get(term).unwrap_or(&nothing), learner);
            taught.unwrap_or_else(|| scan.scores[term].clone())
        });
        let verdicts =
            log.iter().filter_map(|entry| self.space.place_of(entry.photo?).zip(entry.verdict)).collect();
        Ranking {
            scores: scores.collect(),
            verdicts,
            recalled: recalled.iter().map(|memory| memory.searches).sum(),
        }
    }

    /// `None` if there is nothing to learn from.
    fn teach_term(
        &self,
        scan: &Scan,
        term: usize,
        log: &[Logged],
        memory: &Recollection,
        learner: Learner,
    ) -> Option<Vec<Score>> {
        let (space, meaning, first) = (&self.space, &*scan.meanings[term], &scan.scores[term]);
        let mut bags: Vec<Bag> = bags_from(space, log, term).collect();
        let (mut yeses, mut noes) =
            bags.iter().fold(
                (0, 0),
                |(yeses, noes), bag| if bag.vote > 0.0 { (yeses + 1, noes) } else { (yeses, noes + 1) },
            );
        if matches!(scan.plan.terms[term], Term::Keyword(_)) && scan.tree_weights.is_none() {
            let (examples, counterexamples) =
                (meaning.examples().len(), meaning.specimens().len() - meaning.examples().len());
            if counterexamples > 0 || examples >= TEACHING_EXAMPLES {
                (yeses, noes) = (yeses + examples, noes + counterexamples);
            }
        }
        let is_own = yeses + noes > 0;
        if first.is_empty() || (!is_own && memory.votes.is_empty()) {
            return None;
        }
        let judged: HashSet<usize> = bags.iter().filter_map(|bag| bag.photo).collect();
        let lent = || memory.votes.iter().filter(|vote| !judged.contains(&vote.photo));
        let bag = |photo: usize, vote: f32| Bag { parts: space.parts(photo), photo: Some(photo), vote };
        bags.extend(lent().map(|vote| bag(vote.photo, vote.weight)));
        let first_order = ranking(space, &scan.photos, first);
        if meaning.examples().is_empty() && bags.iter().all(|bag| bag.vote < 0.0) {
            let matches =
                first_order.iter().take_while(|&&at| first[at].value > 0.0).map(|&at| scan.photos[at]);
            bags.extend(
                matches
                    .filter(|photo| !judged.contains(photo))
                    .take(STAND_INS.0)
                    .map(|photo| bag(photo, STAND_INS.1)),
            );
        }
        let lesson = Lesson::new(space, meaning, bags);
        lesson.with(Verdict::Yes).next()?;

        let doubt = noes + if memory.votes.is_empty() { 0 } else { MEMORY_DOUBT };
        let model = lesson.learn(
            learner,
            self.library.features().vocabulary(),
            doubt,
            if is_own { 1.0 } else { memory.trust },
        );
        let mut scores = space.scan_places(scan.photos.len(), |reader, at| {
            model.score(reader, space.parts(scan.photos[at]), first[at])
        });
        lent()
            .filter_map(|vote| Some((scan.place_of(vote.photo)?, vote.shift)))
            .for_each(|(at, shift)| scores[at].value += shift);

        // Rank by rank, confidence moves from the query's own to the learner's as yeses add up.
        let (log_odds, share) = (
            calibration(&lesson, &model, scan, first),
            (yeses as f32 / (yeses + 1) as f32).max(memory.trust / 2.0),
        );
        let confidence = |(at, first_at): (usize, usize)| {
            let first = first[first_at].value;
            let blended = first + share * (log_odds(scores[at].value) - first);
            // What was learnt of something else may add matches, but takes none away.
            if is_own || memory.is_repeat { blended } else { blended.max(first) }
        };
        let confidences: Vec<f32> =
            ranking(space, &scan.photos, &scores).into_iter().zip(first_order).map(confidence).collect();
        revalue(space, &scan.photos, &mut scores, confidences);
        Some(scores)
    }
}

/// From a model's scores to log odds, by where the yeses, the noes and the library at large lie.
fn calibration(lesson: &Lesson, model: &Model, scan: &Scan, first: &[Score]) -> impl Fn(f32) -> f32 + use<> {
    let space = lesson.space;
    let score = |parts: Parts, photo: Option<usize>| {
        let scanned = photo.and_then(|photo| scan.place_of(photo)).map(|at| first[at].value);
        let first = scanned.unwrap_or_else(|| lesson.meaning.nearest(space, parts).value.min(GOOD_MATCH));
        model.score(&mut space.reader(), parts, Score::new(first, 0)).value
    };
    let [yes, no] = [Verdict::Yes, Verdict::No].map(|verdict| {
        let weighted = lesson.with(verdict).map(|bag| (bag.vote * score(bag.parts, bag.photo), bag.vote));
        weighted.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(|(sum, weight)| sum / weight)
    });
    // The lower quartile, since much of a library may show the thing.
    let mut sample: Vec<f32> =
        space.sample(64).into_iter().map(|photo| score(space.parts(photo), Some(photo))).collect();
    sample.sort_by(f32::total_cmp);
    let (yes, usual) = (yes.unwrap_or_default(), sample[sample.len() / 4]);
    let bar = (usual + BAR[0] * (yes - usual)).max(no.map_or(f32::MIN, |no| no + BAR[1] * (yes - no)));
    move |score| SPAN * (score - bar) / (yes - usual).max(1e-3)
}
