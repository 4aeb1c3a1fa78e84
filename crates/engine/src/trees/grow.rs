//! What building the two trees has in common.

use findspot_mining::vector::mean;
use findspot_mining::{Dissimilarity, Hierarchy, Stage};
use findspot_vision::Description;
use rayon::prelude::*;

use super::Frame;
use crate::catalog::{Exemplar, StoredNode};
use crate::rows;

/// A tree learns from this many members for each leaf; the rest are only placed.
const SAMPLE_PER_LEAF: usize = 24;
/// These bound the memory that a build takes.
const MAX_SAMPLE: usize = 48_000;
const MAX_LEAVES: usize = 6000;
const EXEMPLARS: usize = 12;

/// The leaves of a tree over `members`, with at least `least` in the average leaf, and the size of
/// the sample to learn them from. Leaves grow with the root of the members, so agglomerating them
/// takes linear time.
pub(super) fn plan(members: usize, least: usize) -> (usize, usize) {
    let leaves = (3 * members.isqrt() / 2).min(members / least).max(members.min(4)).min(MAX_LEAVES);
    (leaves, (leaves * SAMPLE_PER_LEAF).min(MAX_SAMPLE))
}

/// The members that a tree learns from.
pub(super) struct Sample {
    pub points: Vec<Vec<f32>>,
    pub members: Vec<Exemplar>,
}

impl Sample {
    /// Builds a tree, and picks each node's exemplars by `between`. `centre` describes the mean of
    /// some of the sample.
    pub fn grow(
        &self,
        stages: &[Stage],
        leaves: usize,
        between: Dissimilarity,
        centre: impl Fn(&[usize]) -> Vec<Description> + Sync,
    ) -> (Frame, Vec<Vec<Exemplar>>) {
        let (shape, clusters) = Hierarchy::build(&self.points, stages, leaves);
        let node = |(cluster, &parent): (&findspot_mining::Cluster, &usize)| {
            let mut row = Vec::new();
            centre(&cluster.members).iter().for_each(|description| rows::encode(description, 0.0, &mut row));
            StoredNode { cluster: 0, parent, stage: cluster.stage, centre: row }
        };
        let nodes = clusters.par_iter().zip(&shape.parents).map(node).collect();

        let mut typical: Vec<Vec<usize>> = vec![Vec::new(); clusters.len()];
        for node in (0..clusters.len()).rev() {
            let members = &clusters[node].members;
            // An inner node takes turns among its children, so that its exemplars span it.
            let turns =
                (0..EXEMPLARS).flat_map(|turn| shape.children[node].iter().map(move |&child| (child, turn)));
            let mut chosen: Vec<usize> =
                turns.filter_map(|(child, turn)| typical[child].get(turn).copied()).take(EXEMPLARS).collect();
            if chosen.is_empty() {
                chosen.clone_from(members);
            }
            let middle = mean(members.iter().map(|&member| &self.points[member]));
            let mut ranked: Vec<(f32, usize)> =
                chosen.iter().map(|&member| (between(&self.points[member], &middle), member)).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            typical[node] = ranked.into_iter().take(EXEMPLARS).map(|(_, member)| member).collect();
        }
        let exemplars =
            typical.iter().map(|chosen| chosen.iter().map(|&member| self.members[member]).collect());
        (Frame { shape, nodes }, exemplars.collect())
    }
}
