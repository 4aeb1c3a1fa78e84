//! From judgements to new scores.

use std::collections::{HashMap, HashSet};

use super::learner::Model;
use super::lesson::{Bag, Lesson, bags_from};
use super::memory::Recollection;
use super::{Learner, Verdict};
use crate::catalog::Logged;
use crate::rows::Parts;
use crate::search::{Forecast, Ranking, Scan, Score, Sieve, best_places, ranking, revalue};
use crate::space::Space;
use crate::{Result, Searcher, Term};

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

/// What has been learnt of one term, ready to score photos.
struct Taught<'a> {
    model: Model<'a>,
    /// From the model's scores to log odds.
    calibration: Calibration,
    /// What memory adds to the scores of single photos.
    shifts: Vec<(usize, f32)>,
    /// How far confidence moves from the query's own to the learner's. It grows as yeses add up.
    share: f32,
    /// What was learnt of something else may add matches, but takes none away.
    only_adds: bool,
}

#[derive(Clone, Copy)]
struct Calibration {
    bar: f32,
    slope: f32,
}

impl Calibration {
    fn log_odds(self, score: f32) -> f32 {
        self.slope * (score - self.bar)
    }
}

impl Taught<'_> {
    fn scores(&self, space: &Space, scan: &Scan, first: &[Score]) -> Vec<Score> {
        let mut scores = space.scan_places(scan.photos.len(), |reader, at| {
            self.model.score(reader, space.parts(scan.photos[at]), first[at])
        });
        for (at, shift) in
            self.shifts.iter().filter_map(|&(photo, shift)| Some((scan.place_of(photo)?, shift)))
        {
            scores[at].value += shift;
        }
        let confidence = |(at, first_at): (usize, usize)| {
            let first = first[first_at].value;
            let blended = first + self.share * (self.calibration.log_odds(scores[at].value) - first);
            if self.only_adds { blended.max(first) } else { blended }
        };
        let (order, first_order) =
            rayon::join(|| ranking(space, &scan.photos, &scores), || ranking(space, &scan.photos, first));
        let confidences: Vec<f32> = order.iter().copied().zip(first_order).map(confidence).collect();
        revalue(&order, &mut scores, confidences);
        scores
    }

    fn forecast(&self, sieve: Sieve, first: &Forecast) -> Forecast {
        let mut estimates = self.model.estimates(sieve, &first.log_odds);
        estimates.iter_mut().for_each(|value| *value = self.calibration.log_odds(*value));
        // The estimates know nothing of the words that support a plane, so more are kept.
        let best = sieve.deeper(2).best(&estimates);
        let lifted = self.shifts.iter().map(|&(photo, _)| photo);
        Forecast {
            own: first.own.iter().copied().chain(best).chain(lifted).collect(),
            log_odds: estimates.into(),
        }
    }
}

impl Searcher {
    /// `recalled` has an entry for each term, or none at all.
    pub(crate) fn teach(
        &self,
        scan: &Scan,
        log: &[Logged],
        recalled: &[Recollection],
        learner: Learner,
    ) -> Result<Ranking> {
        let (space, nothing) = (&self.space, Recollection::default());
        let teach = |term| self.teach_term(scan, term, log, recalled.get(term).unwrap_or(&nothing), learner);
        let taught: Vec<Option<Taught>> = (0..scan.meanings.len()).map(teach).collect();
        let verdicts: HashMap<usize, Verdict> =
            log.iter().filter_map(|entry| space.place_of(entry.photo?).zip(entry.verdict)).collect();
        // What has been learnt may lead beyond a shortlist.
        let has_news = !verdicts.is_empty() || taught.iter().any(Option::is_some);
        let wider = self.sieve_of(scan).filter(|_| has_news).map(|(sieve, forecasts)| {
            let anew = |(first, taught): (&Forecast, &Option<Taught>)| {
                taught.as_ref().map_or_else(|| first.clone(), |taught| taught.forecast(sieve, first))
            };
            self.scan_anew(
                scan,
                sieve,
                forecasts.iter().zip(&taught).map(anew).collect(),
                verdicts.keys().copied(),
            )
        });
        let wider = wider.transpose()?;
        let scan = wider.as_ref().unwrap_or(scan);
        let scores = scan.scores.iter().zip(&taught).map(|(first, taught)| {
            taught.as_ref().map_or_else(|| first.clone(), |taught| taught.scores(space, scan, first))
        });
        let recalled = recalled.iter().map(|memory| memory.searches).sum();
        Ok(Ranking { scores: scores.collect(), verdicts, recalled, wider })
    }

    /// `None` if there is nothing to learn from.
    fn teach_term<'a>(
        &'a self,
        scan: &'a Scan,
        term: usize,
        log: &'a [Logged],
        memory: &Recollection,
        learner: Learner,
    ) -> Option<Taught<'a>> {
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
        if meaning.examples().is_empty() && bags.iter().all(|bag| bag.vote < 0.0) {
            let first_order = best_places(space, &scan.photos, first, STAND_INS.0 + judged.len());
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
        Some(Taught {
            calibration: calibration(&lesson, &model, scan, first),
            model,
            shifts: lent().map(|vote| (vote.photo, vote.shift)).collect(),
            share: (yeses as f32 / (yeses + 1) as f32).max(memory.trust / 2.0),
            only_adds: !is_own && !memory.is_repeat,
        })
    }
}

/// By where the yeses, the noes and the library at large lie.
fn calibration(lesson: &Lesson, model: &Model, scan: &Scan, first: &[Score]) -> Calibration {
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
    Calibration { bar, slope: SPAN / (yes - usual).max(1e-3) }
}
