//! Searching through the region tree or the photo tree, as Ly and Duong do.

use std::sync::Arc;

use findspot_mining::vector::highest;

use super::example::{self, Example};
use super::logic::{Evidence, Plan};
use super::scan::Entry;
use super::{Meaning, Score};
use crate::space::{Point, Scope, Space};
use crate::trees::Trees;
use crate::{Result, Searcher, Term, TreeKind};

/// A term's cluster is the smallest on its way down that has this many photos, or this share of a
/// small library.
const REGION_CLUSTER_PHOTOS: (usize, f32) = (60, 0.05);
const PHOTO_CLUSTER_PHOTOS: (usize, f32) = (100, 0.03);

/// Where a photo stands under set operations.
struct Membership<'a> {
    entry: &'a Entry,
    trees: &'a Trees,
    /// For each term, the nodes of the region tree that it stands for.
    clusters: &'a [Vec<bool>],
    /// Under the photo tree only NOT goes by clusters of regions.
    positives_hold: bool,
}

impl Evidence for Membership<'_> {
    fn term(&self, term: usize, positive: bool) -> f64 {
        let leaves = self.trees.leaves(TreeKind::Regions, self.entry.photo);
        // A photo that is not placed yet gets the benefit of the doubt.
        if leaves.is_empty() || (positive && self.positives_hold) {
            return positive.into();
        }
        leaves.iter().any(|&leaf| self.clusters[term][usize::from(leaf)]).into()
    }

    fn filter(&self, filter: usize) -> bool {
        self.entry.passes(filter)
    }
}

impl Searcher {
    /// Marks the entries that `tree` leads to, and returns each term's weight in their ranking.
    pub(super) fn descend(
        &self,
        tree: TreeKind,
        plan: &Plan,
        meanings: &[Arc<Meaning>],
        entries: &mut [Entry],
    ) -> Result<Vec<f32>> {
        let (space, trees) = (&self.space, self.trees()?);
        let leaves: Vec<Vec<(usize, f32)>> =
            meanings.iter().map(|meaning| nearest_leaves(space, trees, meaning)).collect();
        let sizes = trees.sizes(TreeKind::Regions);
        let cluster_of = |(term, leaves): (&Term, &Vec<(usize, f32)>)| {
            let named =
                if let Term::Cluster(cluster) = term { trees.regions.frame.node_of(*cluster) } else { None };
            let widened = |&(leaf, _): &(usize, f32)| {
                ample(trees, TreeKind::Regions, &sizes, leaf).next().unwrap_or_default()
            };
            trees.below(
                TreeKind::Regions,
                &named.map_or_else(|| leaves.iter().map(widened).collect(), |node| vec![node]),
            )
        };
        let clusters: &[Vec<bool>] = &plan.terms.iter().zip(&leaves).map(cluster_of).collect::<Vec<_>>();
        let positives_hold = tree == TreeKind::Photos;
        for entry in &mut *entries {
            entry.is_searched = plan.root.truth(&Membership { entry, trees, clusters, positives_hold }) > 0.0;
        }

        if tree == TreeKind::Photos && !plan.positive.is_empty() {
            let profile = trees
                .photos
                .basis
                .profile(plan.positive.iter().flat_map(|&term| leaves[term].iter().copied()));
            let is_photo = matches!(plan.positive[..], [term] if meanings[term].wholeness() > 0.5);
            let leaf = if is_photo {
                trees.photos.nearest_leaf(&profile)
            } else {
                trees.photos.leaf_that_holds(&profile)
            };
            let is_in = |below: &[bool], entry: &Entry| {
                entry.is_searched
                    && trees.leaves(tree, entry.photo).iter().all(|&leaf| below[usize::from(leaf)])
            };
            // If NOT and filters empty the nearest cluster, the next larger one serves.
            let sizes = trees.sizes(tree);
            let mut nested = ample(trees, tree, &sizes, leaf).map(|node| trees.below(tree, &[node]));
            if let Some(below) = nested.find(|below| entries.iter().any(|entry| is_in(below, entry))) {
                entries.iter_mut().for_each(|entry| entry.is_searched = is_in(&below, entry));
            }
        }
        let area = |term: usize| leaves[term].iter().map(|(_, area)| area).sum::<f32>();
        let total: f32 = plan.positive.iter().map(|&term| area(term)).sum();
        Ok((0..leaves.len())
            .map(|term| if plan.positive.contains(&term) { area(term) / total } else { 0.0 })
            .collect())
    }
}

/// The nodes from `leaf` up that hold enough photos to search.
fn ample<'a>(
    trees: &'a Trees,
    tree: TreeKind,
    sizes: &'a [(usize, usize)],
    leaf: usize,
) -> impl Iterator<Item = usize> + 'a {
    let (photos, share) =
        if tree == TreeKind::Regions { REGION_CLUSTER_PHOTOS } else { PHOTO_CLUSTER_PHOTOS };
    let enough = photos.min((sizes[0].1 as f32 * share).ceil() as usize);
    trees.frame(tree).shape.lineage(leaf).filter(move |&node| sizes[node].1 >= enough)
}

/// The leaf of the region tree that each of a term's regions descends to, with its area.
fn nearest_leaves(space: &Space, trees: &Trees, meaning: &Meaning) -> Vec<(usize, f32)> {
    /// What text counts as against the areas of other terms.
    const TEXT_AREA: f32 = 0.15;
    match meaning {
        Meaning::Text(text) => {
            vec![(trees.regions.fittest_leaf(|row| text.log_odds(row)), TEXT_AREA)]
        }
        Meaning::Examples { examples, .. } => {
            let pieces = examples.iter().flat_map(|example| {
                example.pieces.iter().map(|piece| {
                    (space.in_context(&piece.point.vector, &example.context), piece.weight * example.area)
                })
            });
            pieces
                .map(|(point, area)| {
                    (trees.regions.nearest_leaf(space, &point), area / examples.len() as f32)
                })
                .collect()
        }
    }
}

/// The distance from a term's regions to a photo's, on the scale of log odds so that text can join in.
pub(super) fn closeness(space: &Space, meaning: &Meaning, photo: usize) -> Score {
    let examples = match meaning {
        Meaning::Text(text) => return text.evidence(space.parts(photo)),
        Meaning::Examples { examples, .. } => examples,
    };
    let regions: Vec<(Point, f32)> =
        space.regions(photo).map(|row| (space.point(row, Scope::Region), row.area)).collect();
    let similarity = |example: &Example| {
        let nearest =
            |point: &Point| highest(regions.iter().map(|(region, _)| space.similarity(point, region)));
        let forward: f32 =
            example.pieces.iter().map(|piece| piece.weight * nearest(&piece.point.vector).1).sum();
        let back_from = |point| {
            highest(example.pieces.iter().map(|piece| space.similarity(point, &piece.point.vector))).1
        };
        let backward: f32 = regions.iter().map(|(point, area)| area * back_from(point)).sum();
        Score::new(forward + example.wholeness * (backward - forward) / 2.0, nearest(&example.focus.vector).0)
    };
    let each: Vec<Score> = examples.iter().map(similarity).collect();
    let mean = each.iter().map(|score| score.value).sum::<f32>() / each.len() as f32;
    Score { value: example::evidence(mean), ..Score::best(&each) }
}
