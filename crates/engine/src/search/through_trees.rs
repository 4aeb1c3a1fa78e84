//! Searching through the region tree or the photo tree, as Ly and Duong do.

use findspot_mining::vector::highest;

use super::example::{self, Example};
use super::logic::{Evidence, Plan};
use super::{Entry, Meaning, Ranking, Score, logistic};
use crate::space::{Point, Reader, Scope, Space};
use crate::trees::Trees;
use crate::{Result, Searcher, Term, TreeKind};

/// A term's cluster is the smallest on its way down that has this many photos, or this share of a
/// small library.
const REGION_CLUSTER_PHOTOS: (usize, f32) = (60, 0.05);
const PHOTO_CLUSTER_PHOTOS: (usize, f32) = (100, 0.03);

/// Where a photo stands under set operations.
struct Membership<'a> {
    entry: Entry<'a>,
    plan: &'a Plan<'a>,
    trees: &'a Trees,
    /// For each term, the nodes of the region tree that it stands for.
    clusters: &'a [Vec<bool>],
    /// Under the photo tree only NOT goes by clusters of regions.
    positives_hold: bool,
}

impl Evidence for Membership<'_> {
    fn term(&self, term: usize, positive: bool) -> f32 {
        let leaves = self.trees.leaves(TreeKind::Regions, self.entry.photo);
        // A photo that is not placed yet gets the benefit of the doubt.
        if leaves.is_empty() || (positive && self.positives_hold) {
            return positive.into();
        }
        leaves.iter().any(|&leaf| self.clusters[term][usize::from(leaf)]).into()
    }

    fn filter(&self, filter: usize) -> bool {
        self.entry.passes(self.plan, filter)
    }
}

impl Searcher<'_> {
    pub(super) fn rank_through<'a>(
        &self,
        tree: TreeKind,
        plan: &Plan,
        meanings: &[&Meaning],
        entries: &[Entry<'a>],
    ) -> Result<Ranking<'a>> {
        let (space, trees) = (&self.space, self.trees()?);
        let leaves: Vec<Vec<(usize, f32)>> =
            meanings.iter().map(|meaning| nearest_leaves(space, trees, meaning)).collect();
        let sizes = trees.sizes(TreeKind::Regions);
        let cluster_of = |(term, leaves): (&&Term, &Vec<(usize, f32)>)| {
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
        let membership =
            |entry| Membership { entry, plan, trees, clusters, positives_hold: tree == TreeKind::Photos };
        let mut found: Vec<Entry> =
            entries.iter().copied().filter(|&entry| plan.root.truth(&membership(entry)) > 0.0).collect();

        if tree == TreeKind::Photos && !plan.positive.is_empty() {
            let profile = trees
                .photos
                .basis
                .profile(plan.positive.iter().flat_map(|&term| leaves[term].iter().copied()));
            let is_photo = matches!(plan.positive[..], [term] if meanings[term].is_whole_photo());
            let leaf = if is_photo {
                trees.photos.nearest_leaf(&profile)
            } else {
                trees.photos.leaf_that_holds(&profile)
            };
            let within = |node| {
                let below = trees.below(tree, &[node]);
                let inside = |entry: &Entry| {
                    trees.leaves(tree, entry.photo).iter().all(|&leaf| below[usize::from(leaf)])
                };
                found.iter().copied().filter(inside).collect::<Vec<_>>()
            };
            // If NOT and filters empty the nearest cluster, the next larger one serves.
            found = ample(trees, tree, &trees.sizes(tree), leaf)
                .map(within)
                .find(|found| !found.is_empty())
                .unwrap_or_default();
        }

        let mut photos: Vec<usize> = found.iter().map(|entry| entry.photo).collect();
        photos.sort_unstable();
        photos.dedup();
        let mut scores = vec![vec![Score::default(); space.photos.len()]; meanings.len()];
        for &term in &plan.positive {
            let evidence =
                space.scan(&photos, |reader, photo| closeness(space, reader, meanings[term], photo));
            photos.iter().zip(evidence).for_each(|(&photo, score)| scores[term][photo] = score);
        }
        let areas: Vec<f32> = leaves.iter().map(|leaves| leaves.iter().map(|(_, area)| area).sum()).collect();
        let total = plan.positive.iter().map(|&term| areas[term]).sum::<f32>().max(f32::MIN_POSITIVE);
        let score = |photo: usize| {
            logistic(plan.positive.iter().map(|&term| areas[term] / total * scores[term][photo].value).sum())
        };
        let ranked = found.into_iter().map(|entry| (score(entry.photo), entry)).collect();
        scores.iter_mut().flatten().for_each(|score| score.value = logistic(score.value));
        Ok(Ranking { ranked, scores, searched: photos.len(), all_match: true })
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
            vec![(trees.regions.fittest_leaf(|row| text.log_odds(&mut space.reader(), row)), TEXT_AREA)]
        }
        Meaning::Examples(examples) => {
            let pieces = examples.iter().flat_map(|example| {
                example.pieces.iter().map(|piece| {
                    (space.in_context(&piece.point, &example.context), piece.weight * example.area)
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
fn closeness(space: &Space, reader: &mut Reader, meaning: &Meaning, photo: usize) -> Score {
    let examples = match meaning {
        Meaning::Text(text) => return text.evidence(space, reader, photo),
        Meaning::Examples(examples) => examples,
    };
    let regions: Vec<(Point, f32)> =
        space.regions(photo).map(|row| (space.point(row, Scope::Region), row.area)).collect();
    let similarity = |example: &Example| {
        let nearest =
            |point: &Point| highest(regions.iter().map(|(region, _)| space.similarity(point, region)));
        let forward: f32 = example.pieces.iter().map(|piece| piece.weight * nearest(&piece.point).1).sum();
        let back_from =
            |point| highest(example.pieces.iter().map(|piece| space.similarity(point, &piece.point))).1;
        let backward: f32 = regions.iter().map(|(point, area)| area * back_from(point)).sum();
        Score {
            value: forward + example.wholeness * (backward - forward) / 2.0,
            region: nearest(&example.focus).0,
        }
    };
    let each: Vec<Score> = examples.iter().map(similarity).collect();
    let mean = each.iter().map(|score| score.value).sum::<f32>() / each.len() as f32;
    Score { value: example::evidence(mean), ..Score::best(&each) }
}
