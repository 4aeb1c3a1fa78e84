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

/// All the edges from one cluster to another.
#[derive(Clone, Copy)]
struct Border {
    other: usize,
    strength: f32,
    edges: f32,
}

/// Repeatedly merges the two clusters, joined by an edge, that are cheapest to merge, so every
/// cluster is connected. `points`, in rows of `dimensions`, is used as scratch.
///
/// The cost is the squared distance between the clusters' means, times `(ab / (a + b))^size_power`
/// for their sizes, times the mean strength of the edges between them. With a power and strengths
/// of one, that is Ward's: the variance that the merge adds.
pub fn ward_among_neighbours(
    points: &mut [f32],
    dimensions: usize,
    edges: impl IntoIterator<Item = (usize, usize, f32)>,
    size_power: f32,
) -> Dendrogram {
    let count = points.len() / dimensions;
    let means = points;
    let mut sizes = vec![1u32; count];
    let mut neighbours = vec![Vec::new(); count];
    // An entry is stale once either size has changed. Non-negative floats sort as their bits do.
    let candidate = |means: &[f32], sizes: &[u32], a: usize, border: &Border| {
        let b = border.other;
        let mean = |cluster: usize| &means[cluster * dimensions..][..dimensions];
        let weight = sizes[a] as f32 * sizes[b] as f32 / (sizes[a] + sizes[b]) as f32;
        let cost = weight.powf(size_power) * border.strength / border.edges * squared_distance(mean(a), mean(b));
        Reverse((cost.to_bits(), sizes[a] + sizes[b], a.min(b) as u32, a.max(b) as u32))
    };
    let mut queue = BinaryHeap::new();
    for (a, b, strength) in edges {
        let border = Border { other: b, strength, edges: 1.0 };
        neighbours[a].push(border);
        neighbours[b].push(Border { other: a, ..border });
        queue.push(candidate(means, &sizes, a, &border));
    }
    let mut merges = Vec::with_capacity(count);
    while let Some(Reverse((cost, size, kept, absorbed))) = queue.pop() {
        let (kept, absorbed) = (kept as usize, absorbed as usize);
        if sizes[kept] == 0 || sizes[absorbed] == 0 || sizes[kept] + sizes[absorbed] != size {
            continue;
        }
        merges.push(Merge { kept, absorbed, cost: f32::from_bits(cost) });
        let share = sizes[absorbed] as f32 / size as f32;
        let (before, after) = means.split_at_mut(absorbed * dimensions);
        for (mean, other) in before[kept * dimensions..][..dimensions].iter_mut().zip(&*after) {
            *mean += share * (other - *mean);
        }
        (sizes[kept], sizes[absorbed]) = (size, 0);

        let mut around = std::mem::take(&mut neighbours[kept]);
        around.append(&mut neighbours[absorbed]);
        let outward = |border: &Border| border.other != kept && border.other != absorbed;
        around.retain(outward);
        around.sort_unstable_by_key(|border| border.other);
        around.dedup_by(|second, first| {
            let same = first.other == second.other;
            if same {
                first.strength += second.strength;
                first.edges += second.edges;
            }
            same
        });
        for border in &around {
            neighbours[border.other].retain(outward);
            neighbours[border.other].push(Border { other: kept, ..*border });
            queue.push(candidate(means, &sizes, kept, border));
        }
        neighbours[kept] = around;
    }
    Dendrogram { points: count, merges }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_points(rng: &mut fastrand::Rng, count: usize) -> Vec<f32> {
        (0..count * 3).map(|_| rng.f32()).collect()
    }

    #[test]
    fn with_every_edge_it_agrees_with_kodama() {
        for seed in 0..20 {
            let count = 2 + seed as usize * 2;
            let points = random_points(&mut fastrand::Rng::with_seed(seed), count);
            let pairs = || (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)));
            let point = |index: usize| &points[index * 3..][..3];
            let mut distances: Vec<f32> = pairs().map(|(a, b)| squared_distance(point(a), point(b)).sqrt()).collect();
            let expected = kodama::linkage(&mut distances, count, kodama::Method::Ward);
            let got = ward_among_neighbours(&mut points.clone(), 3, pairs().map(|(a, b)| (a, b, 1.0)), 1.0);
            assert_eq!(got.merges.len(), count - 1);
            let mut lowest: Vec<usize> = (0..count).collect();
            for (merge, step) in got.merges.iter().zip(expected.steps()) {
                let (a, b) = (lowest[step.cluster1], lowest[step.cluster2]);
                lowest.push(a.min(b));
                assert_eq!((merge.kept, merge.absorbed), (a.min(b), a.max(b)));
                assert!(((2.0 * merge.cost).sqrt() - step.dissimilarity).abs() < 1e-4);
            }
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
            let tree = ward_among_neighbours(&mut points.clone(), 3, edges.clone(), 1.0);
            for clusters in 2..=columns * rows {
                let labels = tree.cut(clusters);
                assert_eq!(labels.iter().max(), Some(&(clusters - 1)));
                let cost = |(a, b): (usize, usize)| {
                    let relabel = |&label: &usize| if label == labels[b] { labels[a] } else { label };
                    let joined: Vec<usize> = labels.iter().map(relabel).collect();
                    let closed = |&&(x, y, _): &&(usize, usize, f32)| labels[x] != labels[y] && joined[x] == joined[y];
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
