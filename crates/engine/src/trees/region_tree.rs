//! The tree of all regions.

use findspot_mining::Stage;
use findspot_vision::Description;

use super::grow::{Sample, plan};
use super::{BEAM, Frame};
use crate::catalog::{Exemplar, StoredNode};
use crate::rows::Row;
use crate::space::{Point, Space};

const MIN_LEAF_REGIONS: usize = 32;
/// Where there are several stages, the clusters that the first makes. The last splits each node
/// in about two.
const FIRST_STAGE_CLUSTERS: usize = 4;

pub(crate) struct RegionTree {
    pub frame: Frame,
    /// Each node's centre.
    pub points: Vec<Point>,
}

impl RegionTree {
    pub(super) fn new(frame: Frame) -> Self {
        let points = frame.nodes.iter().map(|node| centre_rows(node)[0].description().vector).collect();
        Self { frame, points }
    }

    pub(super) fn grow(space: &Space) -> (Self, Vec<Vec<Exemplar>>) {
        let regions: usize = space.photos.iter().map(|photo| photo.regions).sum();
        let (leaves, wanted) = plan(regions, MIN_LEAF_REGIONS);
        let photos = space.sample((wanted * space.photos.len()).div_ceil(regions));
        let rows: Vec<Row> = photos.iter().flat_map(|&photo| space.regions(photo)).collect();
        let members = photos.iter().map(|&photo| space.photos[photo]).flat_map(|photo| {
            (0..photo.regions).map(move |region| Exemplar { photo: photo.id, region: Some(region) })
        });
        let points = photos.iter().flat_map(|&photo| space.regions_in_context(photo)).collect();
        let sample = Sample { points, members: members.collect() };

        let measures: Vec<_> = (0..space.stages.len())
            .map(|stage| move |a: &[f32], b: &[f32]| apart(space, stage, a, b))
            .collect();
        let inner_clusters = (leaves / (2 * FIRST_STAGE_CLUSTERS)).max(FIRST_STAGE_CLUSTERS);
        let stages = measures.iter().enumerate().map(|(stage, between)| Stage {
            between,
            clusters: if stage == 0 { FIRST_STAGE_CLUSTERS } else { inner_clusters },
        });
        let centre = |members: &[usize]| {
            let point = space.mix(members.iter().map(|&member| (1.0, &sample.points[member])));
            let plain = Row::mean(&members.iter().map(|&member| rows[member]).collect::<Vec<_>>());
            vec![Description { vector: point, ..Description::default() }, plain]
        };
        let (frame, exemplars) =
            sample.grow(&stages.collect::<Vec<_>>(), leaves, &|a, b| space.dissimilarity(a, b), centre);
        (Self::new(frame), exemplars)
    }

    /// For a region [in context](Space::in_context).
    pub fn nearest_leaf(&self, space: &Space, point: &[f32]) -> usize {
        // Distances of different stages cannot be compared, so such a descent takes one path.
        let beam = if space.stages.len() == 1 { BEAM } else { 1 };
        self.frame
            .shape
            .descend(beam, |node| apart(space, self.frame.nodes[node].stage, point, &self.points[node]))
    }

    /// The leaf whose centre has the highest `fit`. All are tried: text that fits one leaf well
    /// says little about the broad mean above it.
    pub fn fittest_leaf(&self, fit: impl Fn(Row) -> f32) -> usize {
        let leaves = (0..self.points.len()).filter(|&node| self.frame.shape.children[node].is_empty());
        let fits = leaves.map(|leaf| (fit(centre_rows(&self.frame.nodes[leaf])[1]), leaf));
        fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, leaf)| leaf)
    }
}

/// A node's centre as a point, and the mean of its regions as they were extracted, for text.
fn centre_rows(node: &StoredNode) -> [Row<'_>; 2] {
    <[_; 2]>::from(node.centre.split_at(node.centre.len() / 2)).map(Row::decode)
}

fn apart(space: &Space, stage: usize, a: &[f32], b: &[f32]) -> f32 {
    space.dissimilarity(&a[space.stages[stage].clone()], &b[space.stages[stage].clone()])
}
