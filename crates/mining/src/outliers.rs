//! Outliers and outlier groups by network flow, after Liu, Chen and Zhang.

use crate::flow::{Edge, Network};
use crate::vector::highest;

/// How steeply an edge's capacity falls with its length. With less, the many edges around a group
/// outweigh the few around one inner point, and groups are missed.
const CAPACITY_POWER: i32 = 8;

/// Points that are only weakly tied to the rest.
#[derive(Debug, PartialEq)]
pub struct OutlierGroup {
    /// In ascending order.
    pub members: Vec<usize>,
    /// The capacity of the weakest cut between the group and the body, in edges of median length.
    /// Lower is more outlying, and zero is not connected at all.
    pub degree: f32,
}

/// The candidate groups among `count` points, the most outlying first. Each point is joined to its
/// `neighbours` nearest; an infinite distance gives no support. Time and memory are quadratic in the points.
pub fn outlier_groups(
    count: usize,
    neighbours: usize,
    distance: impl Fn(usize, usize) -> f32,
) -> Vec<OutlierGroup> {
    if count <= 2 * neighbours {
        return Vec::new();
    }
    let mut graph = Graph::new(count, neighbours, distance);
    let original = graph.edges();
    let usual_capacity = original.iter().map(|edge| edge.2).sum::<f64>() / original.len() as f64;
    let mut groups = Vec::new();
    while graph.body.len() > count / 2 && graph.body.len() > neighbours + 1 {
        let edges = graph.edges();
        let mut loose = graph.unconnected_parts(&edges);
        if loose.is_empty() {
            let source = graph.loneliest();
            let sink = graph.farthest_from(source);
            if source == sink {
                break;
            }
            let cut = Network::new(count, edges).minimum_cut(source, sink);
            if cut.capacity >= usual_capacity * cut.edges as f64 {
                break;
            }
            let (near, far): (Vec<usize>, Vec<usize>) =
                graph.body.iter().partition(|&&point| cut.with_source[point]);
            loose.push(if near.len() <= far.len() { near } else { far });
        }
        loose.iter().flatten().for_each(|&point| graph.in_body[point] = false);
        graph.body.retain(|&point| graph.in_body[point]);
        groups.extend(loose);
    }

    // The body is vertex 0, and each group one more.
    let mut vertex_of = vec![0; count];
    groups
        .iter()
        .zip(1..)
        .for_each(|(group, vertex)| group.iter().for_each(|&point| vertex_of[point] = vertex));
    let shrunk = original.into_iter().map(|(a, b, capacity)| (vertex_of[a], vertex_of[b], capacity));
    let tree = Network::new(groups.len() + 1, shrunk).gomory_hu_tree();
    let degree = |vertex| {
        let path = std::iter::successors(Some(vertex), |&at: &usize| (at > 0).then(|| tree[at].0));
        path.map(|at| tree[at].1).fold(f64::INFINITY, f64::min).abs() as f32
    };
    let mut groups: Vec<OutlierGroup> = groups
        .into_iter()
        .zip(1..)
        .map(|(members, vertex)| OutlierGroup { members, degree: degree(vertex) })
        .collect();
    groups.sort_by(|a, b| a.degree.total_cmp(&b.degree));
    groups
}

/// The nearest-neighbour graph of the points that are left.
struct Graph {
    distances: Vec<Vec<f32>>,
    /// For each point, the nearest others. It is made anew once too many of them have left.
    nearest: Vec<Vec<usize>>,
    neighbours: usize,
    median: f32,
    body: Vec<usize>,
    in_body: Vec<bool>,
}

impl Graph {
    fn new(count: usize, neighbours: usize, distance: impl Fn(usize, usize) -> f32) -> Self {
        let mut distances = vec![vec![0.0; count]; count];
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            distances[a][b] = distance(a, b);
            distances[b][a] = distances[a][b];
        }
        let (nearest, body, in_body) = (vec![Vec::new(); count], (0..count).collect(), vec![true; count]);
        let mut graph = Self { distances, nearest, neighbours, median: 1.0, body, in_body };
        let lengths = graph.edges().into_iter().map(|(a, b, _)| graph.distances[a][b]);
        // Copies of one point must not make every other edge look endless.
        let mut lengths: Vec<f32> = lengths.filter(|&length| length > 0.0 && length.is_finite()).collect();
        lengths.sort_by(f32::total_cmp);
        graph.median = lengths.get(lengths.len() / 2).copied().unwrap_or(1.0);
        graph
    }

    fn edges(&mut self) -> Vec<Edge> {
        for &point in &self.body {
            let (nearest, distances) = (&mut self.nearest[point], &self.distances[point]);
            nearest.retain(|&other| self.in_body[other]);
            if nearest.len() < self.neighbours {
                let by_distance =
                    |&a: &usize, &b: &usize| distances[a].total_cmp(&distances[b]).then(a.cmp(&b));
                *nearest = self.body.iter().copied().filter(|&other| other != point).collect();
                let kept = nearest.len().min(3 * self.neighbours);
                nearest.select_nth_unstable_by(kept - 1, by_distance);
                nearest.truncate(kept);
                nearest.sort_unstable_by(by_distance);
            }
        }
        let around = |point: usize| &self.nearest[point][..self.neighbours];
        let pairs = self.body.iter().flat_map(|&a| around(a).iter().map(move |&b| (a, b)));
        let capacity = |length: f32| (2.0 / (1.0 + f64::from(length / self.median))).powi(CAPACITY_POWER);
        pairs
            .filter(|&(a, b)| a < b || !around(b).contains(&a))
            .map(|(a, b)| (a, b, capacity(self.distances[a][b])))
            .collect()
    }

    /// The point that must reach farthest for its neighbours. The paper takes the lowest mean
    /// capacity, which overlooks a tight group: its short edges hide its long ones.
    fn loneliest(&self) -> usize {
        self.body[highest(
            self.body.iter().map(|&point| self.distances[point][self.nearest[point][self.neighbours - 1]]),
        )
        .0]
    }

    fn farthest_from(&self, point: usize) -> usize {
        let distances = self.body.iter().map(|&other| self.distances[point][other]);
        self.body[highest(distances.map(|distance| if distance.is_finite() { distance } else { -1.0 })).0]
    }

    /// Each connected part but the largest.
    fn unconnected_parts(&self, edges: &[Edge]) -> Vec<Vec<usize>> {
        let labels = crate::components(self.in_body.len(), edges.iter().map(|&(a, b, _)| (a, b)));
        let mut parts = vec![Vec::new(); labels.len()];
        self.body.iter().for_each(|&point| parts[labels[point]].push(point));
        parts.swap_remove(highest(parts.iter().map(|part| part.len() as f32)).0);
        parts.retain(|part| !part.is_empty());
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::squared_distance;

    fn groups_of(points: &[[f32; 2]], neighbours: usize) -> Vec<OutlierGroup> {
        outlier_groups(points.len(), neighbours, |a, b| squared_distance(&points[a], &points[b]).sqrt())
    }

    #[test]
    fn planted_groups_and_single_points_come_first() {
        for (seed, neighbours) in (0..20).zip([4, 15].into_iter().cycle()) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut points: Vec<[f32; 2]> = (0..289)
                .map(|at| [at % 17, at / 17].map(|place| (place as f32 + rng.f32()) / 17.0))
                .collect();
            let mut planted = Vec::new();
            for (size, [x, y]) in [(1, [0.5, 1.6]), (3, [-0.6, 0.2]), (8, [1.6, 0.9]), (20, [0.7, -0.7])] {
                planted.push((points.len()..points.len() + size).collect::<Vec<_>>());
                points.extend((0..size).map(|_| [x + rng.f32() * 0.05, y + rng.f32() * 0.05]));
            }
            let found = groups_of(&points, neighbours);
            let mut first: Vec<Vec<usize>> =
                found.iter().take(4).map(|group| group.members.clone()).collect();
            first.sort();
            assert_eq!(first, planted, "seed {seed}");
        }
    }

    #[test]
    fn equal_and_few_points_have_no_outliers() {
        for count in [0, 1, 8, 9, 50] {
            assert_eq!(groups_of(&vec![[1.0, 2.0]; count], 4), []);
        }
    }
}
