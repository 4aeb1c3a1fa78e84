//! Trees of clusters that are built in less than quadratic time and can be descended.

use crate::groups::{Dissimilarity, fine_groups};
use crate::vector::mean;
use crate::ward;

/// Children of the root, and at most how many times more nodes each further level has.
const TOP: usize = 12;
const FAN_OUT: f32 = 6.0;
/// Fine groups for each cluster of a stage that is not the last.
const GROUPS_PER_CLUSTER: usize = 4;

/// One criterion by which points are clustered.
pub struct Stage<'a> {
    /// How unlike two points are under it.
    pub between: Dissimilarity<'a>,
    /// The clusters that it makes, before the next stage splits each. The last stage ignores this.
    pub clusters: usize,
}

/// A node as it was built.
pub struct Cluster {
    /// The points under it.
    pub members: Vec<usize>,
    /// The stage that parted it from its siblings.
    pub stage: usize,
}

/// A rooted tree. Node 0 is the root, and a parent comes before its children.
#[derive(Clone, Debug, PartialEq)]
pub struct Hierarchy {
    /// Each node's children.
    pub children: Vec<Vec<usize>>,
    /// Each node's parent; the root is its own.
    pub parents: Vec<usize>,
}

impl Hierarchy {
    /// From each node's parent.
    pub fn from_parents(parents: Vec<usize>) -> Self {
        let mut children = vec![Vec::new(); parents.len()];
        parents.iter().enumerate().skip(1).for_each(|(node, &parent)| children[parent].push(node));
        Self { children, parents }
    }

    /// Clusters `points`, of which there is at least one, into about `leaves` leaves: first into fine
    /// groups, then those by Ward's rule. Also returns what it knows of each node.
    pub fn build(points: &[Vec<f32>], stages: &[Stage], leaves: usize) -> (Self, Vec<Cluster>) {
        let root = Cluster { members: (0..points.len()).collect(), stage: 0 };
        let mut builder = Builder { points, stages, parents: vec![0], clusters: vec![root] };
        builder.split(0, 0, leaves);
        (Self::from_parents(builder.parents), builder.clusters)
    }

    /// The leaf reached by going down to the nodes of least `distance`, `beam` of them at once.
    pub fn descend(&self, beam: usize, mut distance: impl FnMut(usize) -> f32) -> usize {
        let (mut best, mut front, mut below) = ((f32::INFINITY, 0), vec![(0.0, 0)], Vec::new());
        while !front.is_empty() {
            for &child in front.iter().flat_map(|&(_, node)| &self.children[node]) {
                let reached = (distance(child), child);
                if !self.children[child].is_empty() {
                    below.push(reached);
                } else if reached.0 < best.0 || best.1 == 0 {
                    best = reached;
                }
            }
            below.sort_by(|a, b| a.0.total_cmp(&b.0));
            front.clear();
            front.extend(below.drain(..).take(beam));
        }
        best.1
    }

    /// `node`, then its parent, and so on to the root.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| (node > 0).then(|| self.parents[node]))
    }
}

struct Builder<'a> {
    points: &'a [Vec<f32>],
    stages: &'a [Stage<'a>],
    parents: Vec<usize>,
    clusters: Vec<Cluster>,
}

impl Builder<'_> {
    fn split(&mut self, node: usize, stage: usize, leaves: usize) {
        let Some(&Stage { between, clusters }) = self.stages.get(stage) else { return };
        let is_last = stage + 1 == self.stages.len();
        let wanted = if is_last { leaves } else { clusters * GROUPS_PER_CLUSTER };
        let groups = fine_groups(self.points, self.clusters[node].members.clone(), wanted, between);
        let means: Vec<Vec<f32>> =
            groups.iter().map(|group| mean(group.iter().map(|&point| &self.points[point]))).collect();
        let sizes: Vec<f32> = groups.iter().map(|group| group.len() as f32).collect();
        let dendrogram = ward(&sizes, |a, b| between(&means[a], &means[b]));

        // The lowest node so far of each group.
        let mut nodes = vec![node; groups.len()];
        for clusters in levels(if is_last { groups.len() } else { clusters.min(groups.len()) }) {
            let mut parts = vec![Vec::new(); clusters];
            dendrogram
                .cut(clusters)
                .into_iter()
                .enumerate()
                .for_each(|(group, part)| parts[part].push(group));
            for part in parts {
                let parent = nodes[part[0]];
                let members: Vec<usize> = part.iter().flat_map(|&group| &groups[group]).copied().collect();
                // An only child would say nothing new, but the root needs one to show.
                if members.len() < self.clusters[parent].members.len() || self.parents.len() == 1 {
                    part.iter().for_each(|&group| nodes[group] = self.parents.len());
                    self.parents.push(parent);
                    self.clusters.push(Cluster { members, stage });
                }
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        for child in nodes {
            let [own, all] = [child, node].map(|node| self.clusters[node].members.len());
            self.split(child, stage + 1, (leaves * own).div_ceil(all));
        }
    }
}

/// The node counts of each level, rising evenly to `leaves`.
fn levels(leaves: usize) -> Vec<usize> {
    if leaves < 2 * TOP {
        return vec![leaves];
    }
    let growth = leaves as f32 / TOP as f32;
    let steps = growth.log(FAN_OUT).ceil();
    (0..steps as usize)
        .map(|step| (TOP as f32 * growth.powf(step as f32 / steps)) as usize)
        .chain([leaves])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::squared_distance;

    const PLAIN: [Stage; 1] = [Stage { between: &squared_distance, clusters: 0 }];

    fn build(points: &[Vec<f32>], stages: &[Stage], leaves: usize) -> (Hierarchy, Vec<Vec<usize>>) {
        let (tree, clusters) = Hierarchy::build(points, stages, leaves);
        (tree, clusters.into_iter().map(|cluster| cluster.members).collect())
    }

    #[test]
    fn children_share_out_their_parents_points() {
        for (seed, (count, leaves)) in
            [(1, 1), (5, 9), (300, 7), (900, 40), (4000, 500)].into_iter().enumerate()
        {
            let mut rng = fastrand::Rng::with_seed(seed as u64);
            let points: Vec<Vec<f32>> = (0..count).map(|_| vec![rng.f32(), rng.f32(), rng.f32()]).collect();
            let (tree, members) = build(&points, &PLAIN, leaves);
            for (node, children) in
                tree.children.iter().enumerate().filter(|(_, children)| !children.is_empty())
            {
                let mut shared: Vec<usize> =
                    children.iter().flat_map(|&child| members[child].clone()).collect();
                let mut own = members[node].clone();
                shared.sort_unstable();
                own.sort_unstable();
                assert_eq!(shared, own);
                assert!(children.iter().all(|&child| child > node) && (children.len() > 1 || node == 0));
            }
            let made = tree.children.iter().filter(|children| children.is_empty()).count();
            assert!(made.abs_diff(leaves.min(count)) <= leaves / 10, "{made} leaves for {leaves}");

            let means: Vec<Vec<f32>> =
                members.iter().map(|members| mean(members.iter().map(|&at| &points[at]))).collect();
            let finds_nearest = |point: &&Vec<f32>| {
                let distance = |node: usize| squared_distance(point, &means[node]);
                let reached = distance(tree.descend(4, distance));
                (1..means.len()).all(|node| !tree.children[node].is_empty() || distance(node) >= reached)
            };
            assert!(points.iter().filter(finds_nearest).count() * 100 >= count * 97);
        }
    }

    #[test]
    fn planted_clusters_become_the_top_level() {
        let mut rng = fastrand::Rng::with_seed(1);
        let point =
            |at: usize| (0..TOP).map(|axis| rng.f32() + if axis == at % TOP { 9.0 } else { 0.0 }).collect();
        let points: Vec<Vec<f32>> = (0..1200).map(point).collect();
        let (tree, members) = build(&points, &PLAIN, 100);
        assert_eq!(tree.children[0].len(), TOP);
        assert!(
            tree.children[0]
                .iter()
                .all(|&top| members[top].iter().all(|at| at % TOP == members[top][0] % TOP))
        );
    }

    #[test]
    fn each_stage_splits_within_the_one_before() {
        let points: Vec<Vec<f32>> = (0..120).map(|at| vec![(at % 2) as f32, (at % 3 * 100) as f32]).collect();
        let stages = [
            Stage { between: &|a, b| (a[0] - b[0]).powi(2), clusters: 2 },
            Stage { between: &|a, b| (a[1] - b[1]).powi(2), clusters: 0 },
        ];
        let (tree, members) = build(&points, &stages, 6);
        let alike = |node: usize, modulus: usize| {
            members[node].iter().all(|at| at % modulus == members[node][0] % modulus)
        };
        assert_eq!(tree.children[0].len(), 2);
        for &top in &tree.children[0] {
            assert!(
                alike(top, 2)
                    && tree.children[top].len() == 3
                    && tree.children[top].iter().all(|&leaf| alike(leaf, 6))
            );
        }
    }

    #[test]
    fn equal_points_make_one_leaf() {
        let (tree, _) = Hierarchy::build(&vec![vec![1.0]; 500], &PLAIN, 100);
        assert_eq!(tree.parents, [0, 0]);
        assert_eq!(tree.descend(4, |_| f32::NAN), 1);
    }
}
