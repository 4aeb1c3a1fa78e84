//! Ward's clustering in which only neighbours merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::vector::squared_distance;
use crate::{Dendrogram, Merge};

/// The pairs of cells that share a side in a grid numbered row by row.
pub fn grid_edges(columns: usize, rows: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..columns * rows).flat_map(move |cell| {
        let right = (cell % columns + 1 < columns).then_some((cell, cell + 1));
        let below = (cell / columns + 1 < rows).then_some((cell, cell + columns));
        right.into_iter().chain(below)
    })
}

/// Repeatedly merges the two clusters, joined by an edge, that are cheapest to merge, so every
/// cluster is connected. `points` is used as scratch.
///
/// The cost is the squared distance between the clusters' means, times `(ab / (a + b))^size_power`
/// for their sizes, times the mean strength of the edges between them. With a power and strengths
/// of one, that is Ward's: the variance that the merge adds.
pub fn ward_among_neighbours<const DIMENSIONS: usize>(
    points: &mut [[f32; DIMENSIONS]],
    edges: impl IntoIterator<Item = (usize, usize, f32)>,
    size_power: f32,
) -> Dendrogram {
    let count = points.len();
    let clusters =
        (0..count as u32).map(|at| Cluster { size: 1, owner: at, first: END, choice: (END, 0), slot: END });
    let mut graph = Graph {
        means: points,
        clusters: clusters.collect(),
        borders: Vec::new(),
        around: Vec::new(),
        size_power,
    };
    for (a, b, strength) in edges {
        for (from, other) in [(a, b), (b, a)] {
            let next = std::mem::replace(&mut graph.clusters[from].first, graph.borders.len() as u32);
            graph.borders.push(Border { other: other as u32, next, strength, edges: 1.0 });
        }
    }
    // Each cluster queues only its cheapest merge. The cheapest of all is always queued, by
    // whichever of its two clusters changed last. Non-negative floats sort as their bits do.
    let entry = |cost: f32, cluster: usize| Reverse(u64::from(cost.to_bits()) << 32 | cluster as u64);
    let mut queue: BinaryHeap<_> =
        (0..count).filter_map(|cluster| Some(entry(graph.choose(cluster)?, cluster))).collect();
    let mut costs = vec![None; count];
    let mut merges = Vec::with_capacity(count);
    while let Some(Reverse(key)) = queue.pop() {
        let (cost, mut cluster) = (f32::from_bits((key >> 32) as u32), key as u32 as usize);
        let Cluster { size, choice: (other, other_size), .. } = graph.clusters[cluster];
        if size == 0 || other == END || costs[cluster].is_some_and(|latest| latest != cost) {
            continue;
        }
        if graph.clusters[other as usize].size == other_size {
            let (kept, absorbed) = (cluster.min(other as usize), cluster.max(other as usize));
            graph.merge(kept, absorbed);
            merges.push(Merge { kept, absorbed, cost });
            cluster = kept;
        }
        costs[cluster] = graph.choose(cluster);
        queue.extend(costs[cluster].map(|cost| entry(cost, cluster)));
    }
    Dendrogram { points: count, merges }
}

const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Cluster {
    /// Zero once it has been absorbed.
    size: u32,
    /// Itself, or a cluster that absorbed it.
    owner: u32,
    /// The head of its list of borders.
    first: u32,
    /// The neighbour that is cheapest to merge with, and that neighbour's size at the time.
    choice: (u32, u32),
    /// While another cluster tidies its list, the border that leads here.
    slot: u32,
}

/// Some of the edges from one cluster to another.
#[derive(Clone, Copy)]
struct Border {
    other: u32,
    next: u32,
    strength: f32,
    edges: f32,
}

struct Graph<'a, const DIMENSIONS: usize> {
    means: &'a mut [[f32; DIMENSIONS]],
    clusters: Vec<Cluster>,
    borders: Vec<Border>,
    around: Vec<u32>,
    size_power: f32,
}

impl<const DIMENSIONS: usize> Graph<'_, DIMENSIONS> {
    fn owner(&mut self, mut cluster: u32) -> usize {
        while self.clusters[cluster as usize].size == 0 {
            let above = self.clusters[self.clusters[cluster as usize].owner as usize].owner;
            self.clusters[cluster as usize].owner = above;
            cluster = above;
        }
        cluster as usize
    }

    /// Leaves `cluster` with one border for each neighbour, picks the cheapest, and returns its cost.
    fn choose(&mut self, cluster: usize) -> Option<f32> {
        let mut at = std::mem::replace(&mut self.clusters[cluster].first, END);
        while let Some(&border) = self.borders.get(at as usize) {
            let other = self.owner(border.other);
            if let Some(known) = self.borders.get_mut(self.clusters[other].slot as usize) {
                known.strength += border.strength;
                known.edges += border.edges;
            } else if other != cluster {
                self.borders[at as usize].other = other as u32;
                self.clusters[other].slot = at;
                self.around.push(at);
            }
            at = border.next;
        }
        let (size, mut best) = (self.clusters[cluster].size as f32, (f32::INFINITY, (END, 0)));
        for at in self.around.drain(..) {
            let border = &mut self.borders[at as usize];
            border.next = std::mem::replace(&mut self.clusters[cluster].first, at);
            let other = &mut self.clusters[border.other as usize];
            other.slot = END;
            let weight = size * other.size as f32 / (size + other.size as f32);
            let weight = if self.size_power == 1.0 { weight } else { weight.powf(self.size_power) };
            let cost = weight * border.strength / border.edges
                * apart(&self.means[cluster], &self.means[border.other as usize]);
            if cost < best.0 {
                best = (cost, (border.other, other.size));
            }
        }
        self.clusters[cluster].choice = best.1;
        best.0.is_finite().then_some(best.0)
    }

    fn merge(&mut self, kept: usize, absorbed: usize) {
        let Cluster { size, first, .. } = self.clusters[absorbed];
        let share = size as f32 / (size + self.clusters[kept].size) as f32;
        let (before, after) = self.means.split_at_mut(absorbed);
        before[kept].iter_mut().zip(&after[0]).for_each(|(mean, other)| *mean += share * (other - *mean));
        let mut last = first as usize;
        while self.borders[last].next != END {
            last = self.borders[last].next as usize;
        }
        self.borders[last].next = std::mem::replace(&mut self.clusters[kept].first, first);
        self.clusters[kept].size += size;
        (self.clusters[absorbed].size, self.clusters[absorbed].owner) = (0, kept as u32);
    }
}

/// The squared distance. For a few dimensions, choosing an instruction set would take longer than the sum.
#[inline]
fn apart<const DIMENSIONS: usize>(a: &[f32; DIMENSIONS], b: &[f32; DIMENSIONS]) -> f32 {
    if DIMENSIONS > 16 {
        return squared_distance(a, b);
    }
    let mut sums = [0.0; 4];
    (0..DIMENSIONS).for_each(|at| sums[at % 4] += (a[at] - b[at]).powi(2));
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ward::tests::{assert_same_merges, kodama_merges};

    fn random_points(rng: &mut fastrand::Rng, count: usize) -> Vec<f32> {
        (0..count * 3).map(|_| rng.f32()).collect()
    }

    #[test]
    fn with_every_edge_it_agrees_with_kodama() {
        for seed in 0..20 {
            let count = 2 + seed as usize * 2;
            let points = random_points(&mut fastrand::Rng::with_seed(seed), count);
            let pairs = || (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)));
            let got = ward_among_neighbours(
                points.clone().as_chunks_mut::<3>().0,
                pairs().map(|(a, b)| (a, b, 1.0)),
                1.0,
            );
            assert_same_merges(&got.merges, &kodama_merges(&points));
        }
    }

    fn variance(points: &[f32], labels: &[usize]) -> f32 {
        let deviation = |(at, value): (usize, &f32)| {
            let peers = (0..labels.len()).filter(|&other| labels[other] == labels[at / 3]);
            let values: Vec<f32> = peers.map(|other| points[other * 3 + at % 3]).collect();
            (value - values.iter().sum::<f32>() / values.len() as f32).powi(2)
        };
        points.iter().enumerate().map(deviation).sum()
    }

    #[test]
    fn on_a_grid_each_merge_is_the_cheapest_between_neighbours() {
        for seed in 0..10 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let (columns, rows) = (rng.usize(1..6), rng.usize(2..6));
            let points = random_points(rng, columns * rows);
            let edges: Vec<_> = grid_edges(columns, rows).map(|(a, b)| (a, b, rng.f32())).collect();
            let tree = ward_among_neighbours(points.clone().as_chunks_mut::<3>().0, edges.clone(), 1.0);
            for clusters in 2..=columns * rows {
                let labels = tree.cut(clusters);
                assert_eq!(labels.iter().max(), Some(&(clusters - 1)));
                let cost = |(a, b): (usize, usize)| {
                    let relabel = |&label: &usize| if label == labels[b] { labels[a] } else { label };
                    let joined: Vec<usize> = labels.iter().map(relabel).collect();
                    let closed =
                        |&&(x, y, _): &&(usize, usize, f32)| labels[x] != labels[y] && joined[x] == joined[y];
                    let strengths: Vec<f32> = edges.iter().filter(closed).map(|edge| edge.2).collect();
                    let added = variance(&points, &joined) - variance(&points, &labels);
                    added * strengths.iter().sum::<f32>() / strengths.len() as f32
                };
                let borders = grid_edges(columns, rows).filter(|&(a, b)| labels[a] != labels[b]);
                let least = borders.map(cost).fold(f32::MAX, f32::min);
                let merge = tree.merges[columns * rows - clusters];
                assert!((cost((merge.kept, merge.absorbed)) - least).abs() < 1e-4);
                assert!((merge.cost - least).abs() < 1e-4);
            }
        }
    }
}
