//! The tree of photos, under the distance between their sets of regions.
//!
//! With regions replaced by representatives, a photo is two lists over those: the area that each
//! covers, and each one's distance to the photo's nearest. The distance from one photo to another
//! is the first list of one times the second list of the other. That is linear in each photo, so
//! the mean of a cluster's lists gives the exact mean distance to its photos.

use findspot_mining::Stage;
use findspot_mining::vector::{dot, mean};
use findspot_vision::Description;

use super::grow::{Sample, plan};
use super::{BEAM, Frame, RegionTree};
use crate::catalog::Exemplar;
use crate::rows::Row;
use crate::space::Space;

const MIN_LEAF_PHOTOS: usize = 12;
const MAX_REPRESENTATIVES: usize = 320;
/// Areas are stored this much larger, to share a step with distances. They are small in a mean.
const AREA_GAIN: f32 = 4.0;

/// The nodes of the region tree that serve as representatives.
pub(crate) struct Basis {
    /// The representative of each node at or below one.
    of_node: Vec<usize>,
    /// Between any two representatives.
    distances: Vec<Vec<f32>>,
}

impl Basis {
    /// Opens the region tree level by level for as long as there is room.
    fn new(space: &Space, regions: &RegionTree) -> Self {
        let shape = &regions.frame.shape;
        let (mut chosen, mut waiting) = (Vec::new(), std::collections::VecDeque::from([0]));
        while let Some(node) = waiting.pop_front() {
            let children = &shape.children[node];
            if children.is_empty() || chosen.len() + waiting.len() + children.len() > MAX_REPRESENTATIVES {
                chosen.push(node);
            } else {
                waiting.extend(children);
            }
        }
        let mut of_node = vec![usize::MAX; shape.parents.len()];
        chosen.iter().enumerate().for_each(|(representative, &node)| of_node[node] = representative);
        (1..of_node.len()).for_each(|node| of_node[node] = of_node[node].min(of_node[shape.parents[node]]));
        let from = |&a: &usize| {
            chosen.iter().map(|&b| 1.0 - space.similarity(&regions.points[a], &regions.points[b])).collect()
        };
        Self { of_node, distances: chosen.iter().map(from).collect() }
    }

    /// The two lists of a photo or query, from the leaf and area of each of its regions.
    pub fn profile(&self, regions: impl IntoIterator<Item = (usize, f32)>) -> Vec<f32> {
        let (mut areas, mut nearest) =
            (vec![0.0; self.distances.len()], vec![f32::MAX; self.distances.len()]);
        for (leaf, area) in regions {
            areas[self.of_node[leaf]] += area;
            let distances = &self.distances[self.of_node[leaf]];
            nearest
                .iter_mut()
                .zip(distances)
                .for_each(|(nearest, distance)| *nearest = nearest.min(*distance));
        }
        let scale = AREA_GAIN / areas.iter().sum::<f32>();
        areas.iter().map(|area| area * scale).chain(nearest).collect()
    }
}

/// The area-weighted distance from the regions of `a` to the nearest ones of `b`.
fn towards(a: &[f32], b: &[f32]) -> f32 {
    dot(&a[..a.len() / 2], &b[b.len() / 2..]) / AREA_GAIN
}

/// For photos, the mean of both directions. For clusters, less the spread within each, which makes
/// it behave as a squared distance between means does.
fn between(a: &[f32], b: &[f32]) -> f32 {
    (towards(a, b) + towards(b, a) - towards(a, a) - towards(b, b)) / 2.0
}

pub(crate) struct PhotoTree {
    pub frame: Frame,
    pub basis: Basis,
    /// Each node's mean profile.
    profiles: Vec<Vec<f32>>,
}

impl PhotoTree {
    pub(super) fn new(space: &Space, regions: &RegionTree, frame: Frame) -> Self {
        let profiles =
            frame.nodes.iter().map(|node| Row::decode(&node.centre).description().vector).collect();
        Self { frame, basis: Basis::new(space, regions), profiles }
    }

    pub(super) fn grow(space: &Space, regions: &RegionTree) -> (Self, Vec<Vec<Exemplar>>) {
        let (leaves, wanted) = plan(space.photos.len(), MIN_LEAF_PHOTOS);
        let (photos, basis) = (space.sample(wanted), Basis::new(space, regions));
        let profile = |photo| {
            let leaves = regions.leaves_of(space, photo).into_iter().map(usize::from);
            basis.profile(leaves.zip(space.regions(photo).map(|row| row.area)))
        };
        let members = photos.iter().map(|&photo| Exemplar { photo: space.photos[photo].id, region: None });
        let sample =
            Sample { points: space.scan(&photos, |_, photo| profile(photo)), members: members.collect() };
        let centre = |members: &[usize]| {
            let vector = mean(members.iter().map(|&member| &sample.points[member]));
            vec![Description { vector, ..Description::default() }]
        };
        let (frame, exemplars) =
            sample.grow(&[Stage { between: &between, clusters: 0 }], leaves, &between, centre);
        (Self::new(space, regions, frame), exemplars)
    }

    /// For a whole photo.
    pub fn nearest_leaf(&self, profile: &[f32]) -> usize {
        self.frame.shape.descend(BEAM, |node| between(profile, &self.profiles[node]))
    }

    /// For a few regions, which say nothing of what else a photo should hold.
    pub fn leaf_that_holds(&self, profile: &[f32]) -> usize {
        self.frame.shape.descend(usize::MAX, |node| towards(profile, &self.profiles[node]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_give_the_distance_between_sets_of_regions_and_its_mean_over_a_cluster() {
        let mut rng = fastrand::Rng::with_seed(1);
        let places: Vec<f32> = (0..9).map(|_| rng.f32()).collect();
        let distances = places.iter().map(|a| places.iter().map(|b| (a - b).abs()).collect()).collect();
        let basis = Basis { of_node: (0..9).collect(), distances };
        let mut photo =
            || (0..rng.usize(1..6)).map(|_| (rng.usize(..9), 0.1 + rng.f32())).collect::<Vec<_>>();
        let photos: Vec<Vec<(usize, f32)>> = (0..20).map(|_| photo()).collect();
        let one_way = |a: &[(usize, f32)], b: &[(usize, f32)]| {
            let nearest =
                |from: usize| b.iter().map(|to| (places[from] - places[to.0]).abs()).fold(f32::MAX, f32::min);
            a.iter().map(|&(from, area)| area * nearest(from)).sum::<f32>()
                / a.iter().map(|region| region.1).sum::<f32>()
        };
        let profiles: Vec<Vec<f32>> =
            photos.iter().map(|photo| basis.profile(photo.iter().copied())).collect();
        for (a, profile) in photos.iter().zip(&profiles) {
            for (b, other) in photos.iter().zip(&profiles) {
                assert!((between(profile, other) - (one_way(a, b) + one_way(b, a)) / 2.0).abs() < 1e-5);
            }
            let on_average = photos.iter().map(|b| one_way(a, b)).sum::<f32>() / 20.0;
            assert!((towards(profile, &mean(&profiles)) - on_average).abs() < 1e-5);
        }
    }
}
