//! The tree of all regions.

use findspot_mining::Stage;
use findspot_mining::vector::mean;
use findspot_vision::Description;

use super::grow::{Sample, plan};
use super::{BEAM, Frame};
use crate::catalog::Exemplar;
use crate::rows::Row;
use crate::space::{Point, Scope, Space};

const MIN_LEAF_REGIONS: usize = 32;
/// Where there are several stages, the clusters that the first and the last make of each node.
const OUTER_STAGE_CLUSTERS: usize = 4;

pub(crate) struct RegionTree {
    pub frame: Frame,
    /// Each node's centre.
    pub points: Vec<Point>,
}

impl RegionTree {
    pub(super) fn new(space: &Space, frame: Frame) -> Self {
        let points =
            frame.nodes.iter().map(|node| space.point(Row::decode(&node.centre), Scope::Region)).collect();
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
        let points = rows.iter().map(|&row| space.point(row, Scope::Region)).collect();
        let sample = Sample { points, members: members.collect() };

        let measures: Vec<_> = (0..space.stages.len())
            .map(|stage| move |a: &[f32], b: &[f32]| apart(space, stage, a, b))
            .collect();
        let inner_clusters = leaves.div_ceil(OUTER_STAGE_CLUSTERS * OUTER_STAGE_CLUSTERS);
        let stages = measures.iter().enumerate().map(|(stage, between)| Stage {
            between,
            clusters: if stage == 0 { OUTER_STAGE_CLUSTERS } else { inner_clusters },
        });
        // Means of the vectors as extracted, so that text can be compared with them too.
        let centre = |members: &[usize]| Description {
            vector: mean(members.iter().map(|&member| rows[member].description().vector)),
            text_floor: members.iter().map(|&member| rows[member].text_floor).sum::<f32>()
                / members.len() as f32,
            ..Description::default()
        };
        let (frame, exemplars) =
            sample.grow(&stages.collect::<Vec<_>>(), leaves, &|a, b| space.dissimilarity(a, b), centre);
        (Self::new(space, frame), exemplars)
    }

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
        let fits = leaves.map(|leaf| (fit(Row::decode(&self.frame.nodes[leaf].centre)), leaf));
        fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, leaf)| leaf)
    }
}

fn apart(space: &Space, stage: usize, a: &[f32], b: &[f32]) -> f32 {
    space.dissimilarity(&a[space.stages[stage].clone()], &b[space.stages[stage].clone()])
}
