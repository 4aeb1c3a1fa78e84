//! Picks, by their codes, the photos of a large library that are worth scoring.
//!
//! Each term estimates its log odds for every photo. The shortlist is each term's own best photos,
//! which its scores depend on, and the best under the whole query with its filters.

use std::sync::Arc;

use findspot_mining::top_places;
use rayon::prelude::*;

use super::logic::{Evidence, Plan};
use super::scan::{Entry, Filtered};
use crate::codes::{Codes, Measure, NOTHING};
use crate::space::{Scope, Space};
use crate::{Limit, SearchOptions};

/// The fewest photos that a term keeps, and how many it keeps for each hit that is asked for.
const LEAST_DEPTH: usize = 512;
const DEPTH_PER_HIT: usize = 4;
/// How many more are kept under a whole query, whose estimate has the errors of all its terms.
const JOINT_FACTOR: usize = 3;
/// From this share of the library on, a shortlist saves too little.
const MOST_SHARE: usize = 6;
/// The codes that a lone example reads for each photo that it keeps, and for each root of the
/// library's size. What fits a text lies in many more lists.
const EXAMPLE_BUDGET: [usize; 2] = [32, 100];
const TEXT_BUDGET: usize = 1600;

/// A term's values for each photo, by id.
pub(crate) type Estimates = Arc<Vec<f32>>;

/// What is known of a term before any shortlist.
#[derive(Clone)]
pub(crate) struct Forecast {
    /// About its log odds.
    pub log_odds: Estimates,
    /// The photos that it needs scored, in any order.
    pub own: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sieve<'a> {
    pub space: &'a Space,
    codes: &'a Codes,
    /// The photos that each term keeps.
    pub depth: usize,
    /// Under operators or filters, a hit may lie far down a term's own ranking. So all codes are read.
    pub is_joint: bool,
}

/// Steps are few and wide, so that the pages of one search mostly share a shortlist.
pub(crate) fn depth_for(options: &SearchOptions) -> usize {
    let (Limit::Matches(most) | Limit::Top(most)) = options.limit;
    let wanted = options.offset.saturating_add(most).saturating_mul(DEPTH_PER_HIT);
    std::iter::successors(Some(LEAST_DEPTH), |depth| depth.checked_mul(4))
        .find(|&depth| depth >= wanted)
        .unwrap_or(usize::MAX)
}

impl<'a> Sieve<'a> {
    /// `None` if scoring every photo would be about as fast.
    pub fn new(space: &'a Space, codes: &'a Codes, plan: &Plan, depth: usize) -> Option<Self> {
        let is_joint = plan.terms.len() > 1 || plan.positive.is_empty() || !plan.filters.is_empty();
        (!plan.terms.is_empty() && depth <= codes.covered(space) / MOST_SHARE).then_some(Self {
            space,
            codes,
            depth,
            is_joint,
        })
    }

    pub fn deeper(self, factor: usize) -> Self {
        Self { depth: self.depth * factor, ..self }
    }

    /// The weighted sum of each photo's best region along one vector and of its whole along another.
    pub fn along(&self, region: &[f32], whole: &[f32], weights: [f32; 2]) -> Vec<f32> {
        let budget = EXAMPLE_BUDGET[0] * self.depth + EXAMPLE_BUDGET[1] * self.codes.ids().isqrt();
        self.mixed([&[region.to_vec()], &[whole.to_vec()]], Measure::Along, budget, weights)
    }

    /// The mean of how far the best of `vectors` rises above the text floor of the best region and of the whole.
    pub fn above_floor(&self, vectors: &[Vec<f32>]) -> Vec<f32> {
        let budget = TEXT_BUDGET * self.depth / vectors.len().isqrt();
        self.mixed([vectors; 2], Measure::AboveFloor, budget, [0.5; 2])
    }

    fn mixed(
        &self,
        vectors: [&[Vec<f32>]; 2],
        measure: Measure,
        budget: usize,
        weights: [f32; 2],
    ) -> Vec<f32> {
        // What counts for less is read less far.
        let budgets = weights.map(|weight| match self.is_joint && vectors[0].len() == 1 {
            true => usize::MAX,
            false => (budget as f32 * (weight / weights[0].max(weights[1])).max(0.25)) as usize,
        });
        let (mut regions, wholes) = rayon::join(
            || self.codes.estimate(Scope::Region, vectors[0], measure, budgets[0]),
            || self.codes.estimate(Scope::Whole, vectors[1], measure, budgets[1]),
        );
        regions
            .iter_mut()
            .zip(wholes)
            .for_each(|(region, whole)| *region = weights[0] * *region + weights[1] * whole);
        regions
    }

    /// The photos with the highest estimates and those that are newer than the codes, in ascending order.
    pub fn best(&self, estimates: &[f32]) -> Vec<usize> {
        self.best_of(estimates, self.depth)
    }

    fn best_of(&self, estimates: &[f32], count: usize) -> Vec<usize> {
        let places = self.codes.places(self.space);
        // Some ids are those of photos that have left the library.
        let mut asked = count + count / 8;
        let mut photos: Vec<usize> = loop {
            let ids = top_places(estimates, asked, NOTHING);
            let present = ids.iter().map(|&id| places[id]).filter(|&place| place != u32::MAX);
            let photos: Vec<usize> = present.take(count).map(|place| place as usize).collect();
            if photos.len() == count || ids.len() < asked {
                break photos;
            }
            asked *= 4;
        };
        photos.sort_unstable();
        photos.extend(self.codes.covered(self.space)..self.space.photos.len());
        photos
    }

    /// The mean estimate of some photos.
    pub fn mean_of(&self, estimates: &[f32], photos: &[usize]) -> f32 {
        let known: Vec<f32> = photos
            .iter()
            .filter_map(|&photo| estimates.get(self.space.photos[photo].id.0 as usize))
            .copied()
            .collect();
        known.iter().sum::<f32>() / known.len().max(1) as f32
    }

    /// The best photos under the whole query, unless it is a lone term.
    pub(super) fn jointly(
        &self,
        plan: &Plan,
        log_odds: &[Estimates],
        files: Option<&Filtered>,
    ) -> Vec<usize> {
        if !self.is_joint {
            return Vec::new();
        }
        let value = |id: usize, entry: Option<&Entry>| {
            plan.root.log_odds(&Estimated { log_odds, id, entry }).max(NOTHING)
        };
        let joint: Vec<f32> = match files {
            None => {
                (0..self.codes.ids()).into_par_iter().with_min_len(4096).map(|id| value(id, None)).collect()
            }
            Some(files) => {
                let mut joint = vec![NOTHING; self.codes.ids()];
                for (file, &[_, id]) in files.photos.iter().enumerate() {
                    if let Some(best) = joint.get_mut(id as usize) {
                        *best = best.max(value(id as usize, Some(&files.entry(file))));
                    }
                }
                joint
            }
        };
        self.best_of(&joint, JOINT_FACTOR * self.depth)
    }
}

struct Estimated<'a> {
    log_odds: &'a [Estimates],
    id: usize,
    entry: Option<&'a Entry>,
}

impl Evidence for Estimated<'_> {
    fn term(&self, term: usize, _: bool) -> f64 {
        self.log_odds[term][self.id].into()
    }

    fn filter(&self, filter: usize) -> bool {
        self.entry.is_some_and(|entry| entry.passes(filter))
    }
}
