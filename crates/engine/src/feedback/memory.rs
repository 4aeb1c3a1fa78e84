//! Lends a search the judgements of earlier searches for the same thing.

use std::collections::BTreeMap;

use findspot_mining::vector::{add_scaled, dot, highest, mean, normalize};

use super::lesson::votes_from;
use super::{Learner, Subject};
use crate::catalog::{SearchId, StoredTerm};
use crate::rows::{Parts, Row};
use crate::search::{Meaning, Scan, best_places, ramp};
use crate::space::Scope;
use crate::{Result, SearchOptions, Searcher};

/// The best photos that say what a term is about, and their weight beside its own examples.
const NEIGHBOURS: usize = 20;
const NEIGHBOUR_WEIGHT: f32 = 3.0;
/// How much being like a search's noes counts against being like its yeses.
const NO_DISCOUNT: f32 = 0.3;
/// Without noes, the likeness to them is taken to be this share of that to the yeses.
const USUAL_NO: f32 = 0.6;
/// An earlier search is ignored below the first nearness, and fully trusted from the second.
const NEARNESS: [f32; 2] = [0.47, 0.59];
/// It is also ignored if it is this much less near than the nearest.
const RIVALRY: f32 = 0.15;
const MAX_SEARCHES: usize = 8;
/// Of the term's matches that an earlier search judged, the share of yeses below which it was after
/// something narrower, and from which it was after the same.
const AGREEMENT: [f32; 2] = [0.5, 0.75];
/// An example this much more like a search's yeses than its noes shows that narrower thing itself.
const CLEARLY_NEARER: f32 = 0.15;
/// A whole photo's likeness to the yeses, as a share of theirs to each other, below which it borrows
/// nothing and from which it borrows in full.
const PHOTO_LIKENESS: [f32; 2] = [0.85, 1.0];
/// What a lent judgement counts beside a search's own.
const LENT_WEIGHT: f32 = 0.6;
/// What it adds to the score of its very photo, from a near query and from the same one.
const SHIFT: [f32; 2] = [0.3, 2.0];

/// What earlier searches say of one term.
#[derive(Default)]
pub(crate) struct Recollection {
    pub(super) votes: Vec<Vote>,
    /// From zero to one.
    pub(super) trust: f32,
    pub(super) searches: usize,
    /// Whether one of them had the very same term.
    pub(super) is_repeat: bool,
}

pub(super) struct Vote {
    pub photo: usize,
    pub weight: f32,
    pub shift: f32,
}

/// A term of an earlier search that has judgements.
struct Concept {
    term: StoredTerm,
    /// The directions of its yeses and of its noes. The first is zero while it has had no yes.
    yes: Vec<f32>,
    no: Option<Vec<f32>>,
}

impl Concept {
    fn likeness(&self, direction: &[f32]) -> (f32, f32) {
        let yes = dot(&self.yes, direction);
        (yes, self.no.as_ref().map_or(USUAL_NO * yes, |no| dot(no, direction)).max(0.0))
    }
}

impl SearchOptions {
    pub(crate) fn uses_memory(&self) -> bool {
        !self.no_memory && self.learner == Learner::Linear
    }
}

impl Searcher {
    /// One for each term, or none at all. A search through a tree keeps to its paper and has none.
    pub(crate) fn recall(
        &self,
        scan: &Scan,
        options: &SearchOptions,
        except: Option<SearchId>,
    ) -> Result<Vec<Recollection>> {
        if !options.uses_memory() || scan.tree_weights.is_some() {
            return Ok(Vec::new());
        }
        let concept = |term: StoredTerm| {
            let direction = |row: Row| self.space.direction(row, Scope::Region);
            let centres =
                (!term.centres.is_empty()).then(|| Parts::new(&term.centres, self.space.dimensions()));
            let (yes, no) = centres.map_or((vec![0.0; self.space.dimensions()], None), |rows| {
                (direction(rows.whole()), rows.regions().next().map(direction))
            });
            Concept { term, yes, no }
        };
        let terms =
            self.library.catalog().judged_terms()?.into_iter().filter(|term| Some(term.search) != except);
        let concepts: Vec<Concept> = terms.map(concept).collect();
        let terms = if concepts.is_empty() { 0 } else { scan.meanings.len() };
        (0..terms).map(|term| self.recall_term(scan, term, &concepts)).collect()
    }

    fn recall_term(&self, scan: &Scan, term: usize, concepts: &[Concept]) -> Result<Recollection> {
        let (subject, (own, focus)) =
            (Subject::of(&scan.plan.terms[term], scan.meanings[term].specimens()), self.focus(scan, term));
        let nearness = |concept: &Concept| {
            let (yes, no) = concept.likeness(&focus);
            yes - NO_DISCOUNT * no
        };
        let nearest = highest(concepts.iter().map(nearness)).1;
        let trust = |concept: &Concept| match concept.term.subject.is(&subject) {
            true => 1.0,
            false => {
                ramp(nearness(concept), NEARNESS) * ramp(nearness(concept), [nearest - RIVALRY, nearest])
            }
        };
        // The latest first among equals, and repeats before all others.
        let mut near: Vec<(f32, bool, &Concept)> = concepts
            .iter()
            .rev()
            .map(|concept| (trust(concept), concept.term.subject.is(&subject), concept))
            .collect();
        near.retain(|(trust, ..)| *trust > 0.0);
        near.sort_by(|a, b| b.1.cmp(&a.1).then(b.0.total_cmp(&a.0)));

        let (mut memory, mut votes) = (Recollection::default(), BTreeMap::<usize, [f32; 2]>::new());
        let is_match = |photo| scan.place_of(photo).is_some_and(|at| scan.scores[term][at].value > 0.0);
        for (trust, is_repeat, concept) in near.into_iter().take(MAX_SEARCHES) {
            let log = self.library.catalog().judgements(concept.term.search)?;
            let judged = votes_from(&self.space, &log, concept.term.place);
            let on_matches: Vec<f32> =
                judged.iter().filter(|(photo, _)| is_match(*photo)).map(|(_, vote)| *vote).collect();
            let agreement = (on_matches.iter().filter(|&&vote| vote > 0.0).count() + 2) as f32
                / (on_matches.len() + 2) as f32;
            // Teaching "my cat" must not spoil "cat". Only a picture of that very cat asks for it.
            let (like_yeses, like_noes) = concept.likeness(&own);
            let shows_it = subject.bounds.is_some()
                && (is_repeat || (concept.no.is_some() && like_yeses - like_noes > CLEARLY_NEARER));
            let trust = match (shows_it, concept.term.is_named) {
                (true, _) => trust,
                (false, true) if subject.bounds.is_none() => 0.0,
                (false, _) => trust * ramp(agreement, AGREEMENT),
            };
            let trust =
                if is_repeat { trust } else { trust * self.fit_as_a_photo(&scan.meanings[term], &judged) };
            if trust > 0.0 && !judged.is_empty() {
                (memory.trust, memory.searches) = (memory.trust.max(trust), memory.searches + 1);
                memory.is_repeat |= is_repeat;
                let counts = |&&(photo, vote): &&(usize, f32)| {
                    vote > 0.0 || shows_it || !concept.term.is_named || !is_match(photo)
                };
                judged.iter().filter(counts).for_each(|&(photo, vote)| {
                    votes.entry(photo).or_default()[usize::from(is_repeat)] += trust * vote
                });
            }
        }
        let vote = |(photo, [near, same]): (usize, [f32; 2])| {
            let (sum, shift) = if same == 0.0 { (near, SHIFT[0]) } else { (same, SHIFT[1]) };
            let sum = sum.clamp(-1.0, 1.0);
            (sum != 0.0).then_some(Vote { photo, weight: LENT_WEIGHT * sum, shift: shift * sum })
        };
        Ok(Recollection { votes: votes.into_iter().filter_map(vote).collect(), ..memory })
    }

    /// Unlike scenes share their regions, such as sky and grass. So as far as a term stands for
    /// whole photos, those must be about as like the yeses as the yeses are like each other.
    fn fit_as_a_photo(&self, meaning: &Meaning, judged: &[(usize, f32)]) -> f32 {
        let space = &self.space;
        let yeses = judged.iter().filter(|(_, vote)| *vote > 0.0);
        let centre = mean(yeses.map(|&(photo, _)| space.direction(space.whole(photo), Scope::Whole)));
        if centre.is_empty() {
            return 1.0;
        }
        let (own_likeness, centre) = (dot(&centre, &centre), space.aim(centre, Scope::Whole));
        let wanted = meaning.specimens().iter().filter(|(_, verdict)| verdict.vote() > 0);
        let likeness =
            highest(wanted.map(|(specimen, _)| space.along(specimen.parts(space).whole(), &centre))).1;
        1.0 - meaning.wholeness() * (1.0 - ramp(likeness / own_likeness, PHOTO_LIKENESS))
    }

    /// The direction of a term's own examples, and that of those with the best regions that it finds.
    fn focus(&self, scan: &Scan, term: usize) -> (Vec<f32>, Vec<f32>) {
        let (space, meaning, scores) = (&self.space, &scan.meanings[term], &scan.scores[term]);
        let mut own = vec![0.0; space.dimensions()];
        for (specimen, verdict) in meaning.specimens() {
            for row in specimen.parts(space).regions().filter(|_| verdict.vote() > 0) {
                add_scaled(&mut own, &space.direction(row, Scope::Region), row.area);
            }
        }
        normalize(&mut own);
        let mut focus = own.clone();
        // An example's neighbours have a say before they match, but those of a text may be anything.
        let say = if meaning.examples().is_empty() { [-0.5, 0.5] } else { [-2.8, -0.8] };
        for at in best_places(space, &scan.photos, scores, NEIGHBOURS) {
            let direction = space.direction(space.region(scan.photos[at], scores[at].region), Scope::Region);
            add_scaled(
                &mut focus,
                &direction,
                NEIGHBOUR_WEIGHT * ramp(scores[at].value, say) / NEIGHBOURS as f32,
            );
        }
        normalize(&mut focus);
        (own, focus)
    }
}
