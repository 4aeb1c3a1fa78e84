//! The first clusters: around the queries of the log, and around the region tree's leaves where the
//! log is silent.

use findspot_mining::vector::{highest, lowest};
use rayon::prelude::*;

use crate::TreeKind;
use crate::feedback::AffinityRow;
use crate::space::{Point, Space};
use crate::trees::Trees;

/// A leaf with this many regions that had a yes has been explored, and is no centre.
const EXPLORED: usize = 2;
/// A region chooses among the centres that are nearest its leaf, which keeps the cost linear.
const CHOICES: usize = 32;

/// A photo and one of its regions.
pub(super) type Region = (usize, usize);

pub(super) struct Cluster {
    pub centre: Point,
    /// Set if it comes from the log.
    pub term: Option<String>,
    pub members: Vec<Region>,
    /// The photos that none of its members may come from, in ascending order.
    barred: Vec<usize>,
}

impl Cluster {
    pub fn around(centre: Point) -> Self {
        Self { centre, term: None, members: Vec::new(), barred: Vec::new() }
    }

    /// With the region nearest the query in each photo that had a yes. `None` if that leaves no centre.
    fn from_row(space: &Space, row: &AffinityRow) -> Option<Self> {
        let (yeses, noes): (Vec<_>, Vec<_>) = row.votes().into_iter().partition(|(_, vote)| *vote > 0);
        let members: Vec<Region> = yeses
            .iter()
            .map(|&(photo, _)| (photo, row.meaning.nearest(space, space.parts(photo)).region))
            .collect();
        let centre = match row.meaning.examples() {
            [example] if example.wholeness < 0.5 => example.central_point(space),
            _ => {
                let mut points: Vec<Point> = members
                    .iter()
                    .map(|&(photo, region)| space.region_in_context(space.parts(photo), region))
                    .collect();
                let middle = space.mix(points.first().and(Some(&points))?.iter().map(|point| (1.0, point)));
                points.swap_remove(highest(points.iter().map(|point| space.similarity(point, &middle))).0)
            }
        };
        Some(Self {
            centre,
            term: Some(row.term.clone()),
            members,
            barred: noes.into_iter().map(|(photo, _)| photo).collect(),
        })
    }
}

/// The centres that `rows` give, with their first members, and those of the leaves that are left.
pub(super) fn seeds(space: &Space, trees: &Trees, rows: &[AffinityRow]) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> =
        rows.par_iter().filter_map(|row| Cluster::from_row(space, row)).collect();
    let mut yeses = vec![0; trees.regions.points.len()];
    for &(photo, region) in clusters.iter().flat_map(|cluster| &cluster.members) {
        trees.leaves(TreeKind::Regions, photo).get(region).inspect(|&&leaf| yeses[usize::from(leaf)] += 1);
    }
    let leaves = (0..yeses.len()).filter(|&node| trees.regions.frame.shape.children[node].is_empty());
    clusters.extend(
        leaves
            .filter(|&leaf| yeses[leaf] < EXPLORED)
            .map(|leaf| Cluster::around(trees.regions.points[leaf].clone())),
    );
    clusters
}

/// Gives each region of `photos` that is in no cluster yet to the nearest that its photo is not barred from.
pub(super) fn fill(space: &Space, trees: &Trees, photos: &[usize], clusters: &mut Vec<Cluster>) {
    // The root takes what is barred from everywhere else.
    let rest = clusters.len();
    let choices_of = |leaf: &Point| {
        let mut choices: Vec<(f32, usize)> =
            clusters.iter().map(|cluster| space.dissimilarity(leaf, &cluster.centre)).zip(0..).collect();
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        choices.into_iter().take(CHOICES).map(|(_, cluster)| cluster).collect()
    };
    let choices: Vec<Vec<usize>> = trees.regions.points.par_iter().map(choices_of).collect();
    let taken: std::collections::HashSet<Region> =
        clusters.iter().flat_map(|cluster| cluster.members.iter().copied()).collect();
    let chosen = space.scan(photos, |_, photo| {
        let choose = |(point, &leaf): (Point, &u16)| {
            let open = |cluster: &usize| clusters[*cluster].barred.binary_search(&photo).is_err();
            let mut open_ones: Vec<usize> = choices[usize::from(leaf)].iter().copied().filter(open).collect();
            if open_ones.is_empty() {
                open_ones.extend((0..rest).filter(open));
            }
            let nearest = lowest(
                open_ones.iter().map(|&cluster| space.dissimilarity(&point, &clusters[cluster].centre)),
            )
            .0;
            open_ones.get(nearest).copied().unwrap_or(rest)
        };
        space
            .regions_in_context(photo)
            .zip(trees.leaves(TreeKind::Regions, photo))
            .map(choose)
            .collect::<Vec<_>>()
    });
    clusters.push(Cluster::around(trees.regions.points[0].clone()));
    for (&photo, chosen) in photos.iter().zip(chosen) {
        let unknown = chosen.into_iter().enumerate().filter(|&(region, _)| !taken.contains(&(photo, region)));
        unknown.for_each(|(region, cluster)| clusters[cluster].members.push((photo, region)));
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
}
