//! From the first clusters to microclusters and buckets.

use findspot_mining::{KdTree, OutlierGroup, outlier_groups, principal_axes};
use rayon::prelude::*;

use super::assign::{self, Cluster, Region};
use super::{KeptOutliers, Member, Microcluster, SearchSpace, project};
use crate::catalog::Exemplar;
use crate::space::{Point, Space};
use crate::{Result, Searcher, TreeKind, rows};

/// Each region is joined to this many in the search for outliers.
const NEIGHBOURS: usize = 4;
/// Larger clusters are searched for outliers in pieces, which keeps the cost linear.
const MAX_PIECE: usize = 400;
/// Longer vectors go into the kd-tree by their principal components.
const MAX_PLAIN_DIMENSIONS: usize = 32;
const PRINCIPAL_AXES: usize = 32;
const AXIS_SAMPLE_PHOTOS: usize = 300;
/// A bucket holds about this share of the regions, within these bounds.
const BUCKET_SHARE: f32 = 0.0005;
const BUCKET_SIZES: (usize, usize) = (16, 500);
const EXEMPLARS: usize = 12;

/// How to build a search space.
#[derive(Default)]
pub(crate) struct Recipe<'a> {
    pub outliers: KeptOutliers,
    /// Regions to cluster around by distance alone, in place of the log.
    pub centres: Option<&'a [(usize, usize)]>,
    pub ignores_log: bool,
    pub bucket_size: Option<usize>,
}

/// Each region's place in the kd-tree's space.
struct Projection {
    axes: Vec<f32>,
    dimensions: usize,
    /// Regions are numbered photo by photo; these are each photo's first.
    starts: Vec<usize>,
    values: Vec<f32>,
}

impl Projection {
    fn new(space: &Space) -> Self {
        let sample =
            || space.sample(AXIS_SAMPLE_PHOTOS).into_iter().flat_map(|photo| space.regions_in_context(photo));
        let (axes, dimensions) = match space.dimensions() {
            few @ ..=MAX_PLAIN_DIMENSIONS => (Vec::new(), few),
            _ => (principal_axes(&sample().collect::<Vec<_>>(), PRINCIPAL_AXES).concat(), PRINCIPAL_AXES),
        };
        let regions: usize = space.photos.iter().map(|photo| photo.regions).sum();
        // Filled in place: in a large library, a second copy would take gigabytes.
        let mut values = vec![0.0; regions * dimensions];
        let mut rest = values.as_mut_slice();
        let shares = space.photos.iter().flat_map(|photo| rest.split_off_mut(..photo.regions * dimensions));
        shares.collect::<Vec<_>>().into_par_iter().enumerate().for_each(|(photo, share)| {
            for (point, out) in space.regions_in_context(photo).zip(share.chunks_exact_mut(dimensions)) {
                out.copy_from_slice(&project(&axes, &point));
            }
        });
        let starts =
            space.photos.iter().scan(0, |next, photo| Some(std::mem::replace(next, *next + photo.regions)));
        Self { axes, dimensions, starts: starts.collect(), values }
    }

    fn number(&self, (photo, region): Region) -> usize {
        self.starts[photo] + region
    }

    fn split(&self, regions: &[Region], size: usize) -> (KdTree, Vec<Vec<Region>>) {
        let numbers = regions.iter().map(|&region| self.number(region)).collect();
        let (tree, buckets) = KdTree::build(&self.values, self.dimensions, numbers, size);
        let region = |number: usize| {
            let photo = self.starts.partition_point(|&start| start <= number) - 1;
            (photo, number - self.starts[photo])
        };
        (tree, buckets.into_iter().map(|bucket| bucket.into_iter().map(region).collect()).collect())
    }
}

struct Group {
    cluster: usize,
    degree: f32,
    members: Vec<Region>,
}

/// The outlier groups that are kept, the most outlying first. They leave their clusters.
fn part_outliers(
    space: &Space,
    projection: &Projection,
    clusters: &mut [Cluster],
    kept: KeptOutliers,
) -> Vec<Group> {
    if kept == KeptOutliers::Share(0.0) {
        return Vec::new();
    }
    let pieces = clusters.iter().zip(0..).flat_map(|(cluster, at)| {
        projection.split(&cluster.members, MAX_PIECE).1.into_iter().map(move |piece| (at, piece))
    });
    let usual_size =
        clusters.iter().map(|cluster| cluster.members.len()).sum::<usize>() / clusters.len().max(1);
    let candidates = |(cluster, piece): (usize, Vec<Region>)| {
        let points: Vec<Point> = piece
            .iter()
            .map(|&(photo, region)| space.region_in_context(space.parts(photo), region))
            .collect();
        // The regions of one photo resemble each other, which makes none of them more usual.
        let distance = |a: usize, b: usize| {
            if piece[a].0 == piece[b].0 {
                f32::INFINITY
            } else {
                space.dissimilarity(&points[a], &points[b]).sqrt()
            }
        };
        // What is odd enough has been given a tiny leaf of its own, and is connected to no body.
        let groups = if clusters[cluster].term.is_none() && piece.len() <= NEIGHBOURS.min(usual_size / 8) {
            vec![OutlierGroup { members: (0..piece.len()).collect(), degree: 0.0 }]
        } else {
            outlier_groups(points.len(), NEIGHBOURS, distance)
        };
        groups.into_iter().map(move |group| Group {
            cluster,
            degree: group.degree,
            members: group.members.iter().map(|&at| piece[at]).collect(),
        })
    };
    let mut groups: Vec<Group> =
        pieces.collect::<Vec<_>>().into_par_iter().flat_map_iter(candidates).collect();
    groups.sort_by(|a, b| a.degree.total_cmp(&b.degree).then(a.members.len().cmp(&b.members.len())));
    let (regions, mut taken) = (projection.values.len() / projection.dimensions, 0);
    groups.retain(|group| {
        taken += group.members.len();
        match kept {
            KeptOutliers::Share(share) => taken as f32 <= share * regions as f32,
            KeptOutliers::Degree(degree) => group.degree <= degree,
        }
    });
    groups
        .iter()
        .for_each(|group| clusters[group.cluster].members.retain(|member| !group.members.contains(member)));
    groups
}

impl Searcher {
    pub(crate) fn build_search_space(&self, recipe: &Recipe) -> Result<SearchSpace> {
        let (space, trees, log_state) = (&self.space, self.trees()?, self.library.catalog().log_state()?);
        let mut clusters = match recipe.centres {
            Some(centres) => centres
                .iter()
                .map(|&(photo, region)| Cluster::around(space.region_in_context(space.parts(photo), region)))
                .collect(),
            None if recipe.ignores_log => assign::seeds(space, trees, &[]),
            None => assign::seeds(space, trees, &self.affinity_matrix()?),
        };
        let mut photos = space.sample(usize::MAX);
        photos.retain(|&photo| !trees.leaves(TreeKind::Regions, photo).is_empty());
        assign::fill(space, trees, &photos, &mut clusters);
        let projection = Projection::new(space);
        let groups = part_outliers(space, &projection, &mut clusters, recipe.outliers);

        let regions: Vec<Region> = photos
            .iter()
            .flat_map(|&photo| (0..space.photos[photo].regions).map(move |region| (photo, region)))
            .collect();
        let usual_size =
            ((regions.len() as f32 * BUCKET_SHARE) as usize).clamp(BUCKET_SIZES.0, BUCKET_SIZES.1);
        let (tree, contents) = projection.split(&regions, recipe.bucket_size.unwrap_or(usual_size));
        let mut bucket_of = vec![None; projection.values.len() / projection.dimensions];
        contents.iter().zip(0..).for_each(|(regions, bucket)| {
            regions.iter().for_each(|&region| bucket_of[projection.number(region)] = Some(bucket))
        });

        let bodies = clusters
            .into_iter()
            .map(|body| (Some(rows::encode_vector(body.centre)), body.term, None, body.members));
        let (mut buckets, mut microclusters) = (vec![Vec::new(); contents.len()], Vec::new());
        for (centre, term, degree, members) in
            bodies.chain(groups.into_iter().map(|group| (None, None, Some(group.degree), group.members)))
        {
            for bucket in members.iter().filter_map(|&region| bucket_of[projection.number(region)]) {
                let list: &mut Vec<u32> = &mut buckets[bucket];
                list.push(microclusters.len() as u32);
                list.dedup();
            }
            let members = members.into_iter().map(|(photo, region)| Member {
                photo: space.photos[photo].id.0 as u32,
                region: region as u32,
            });
            microclusters.push(Microcluster {
                centre,
                term,
                degree,
                cluster: None,
                members: members.collect(),
            });
        }
        let mut photos: Vec<_> = photos.into_iter().map(|photo| space.photos[photo].id).collect();
        photos.sort_unstable();
        Ok(SearchSpace { log_state, photos, axes: projection.axes, tree, buckets, microclusters })
    }

    /// Builds it as the user has asked, numbers what users can list, and stores it.
    pub(crate) fn rebuild_search_space(&self) -> Result<SearchSpace> {
        let outliers = self.library.catalog().kept_outliers()?;
        let mut built = self.build_search_space(&Recipe { outliers, ..Recipe::default() })?;
        let listed =
            |microcluster: &Microcluster| microcluster.term.is_some() || microcluster.degree.is_some();
        let exemplars: Vec<_> = built
            .microclusters
            .par_iter()
            .map(|microcluster| listed(microcluster).then(|| self.exemplars(microcluster)))
            .collect();
        let catalog = self.library.catalog();
        catalog.write(|| {
            for (microcluster, exemplars) in built.microclusters.iter_mut().zip(exemplars) {
                microcluster.cluster =
                    exemplars.map(|exemplars| catalog.number_for(&exemplars)).transpose()?;
            }
            catalog.replace_search_space(&built)
        })?;
        Ok(built)
    }

    fn exemplars(&self, microcluster: &Microcluster) -> Vec<Exemplar> {
        let typical = self.by_typicality(self.present_members(microcluster)).into_iter().take(EXEMPLARS);
        typical.map(|(_, (photo, region))| Exemplar { photo: self.space.photos[photo].id, region }).collect()
    }
}
