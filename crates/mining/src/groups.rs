//! Reduces many points to fine groups, by k-means within k-means.

use rayon::prelude::*;

use crate::vector::{lowest, mean};

/// Plays the part of the squared Euclidean distance between two points or means.
pub type Dissimilarity<'a> = &'a (dyn Fn(&[f32], &[f32]) -> f32 + Sync);

/// The most centres in one run of k-means, which keeps the cost per point logarithmic.
const BRANCHING: usize = 32;
const ROUNDS: usize = 6;
const SETTLING_ROUNDS: usize = 3;

/// Splits `members`, which index `points`, into about `count` groups, none empty. The result
/// depends only on the input and its order.
pub(crate) fn fine_groups(
    points: &[Vec<f32>],
    members: Vec<usize>,
    count: usize,
    between: Dissimilarity,
) -> Vec<Vec<usize>> {
    let groups = nested_groups(points, members, count, between);
    (0..SETTLING_ROUNDS).fold(groups, |groups, _| settle(points, &groups, between))
}

/// Moves each point to the nearest of the groups around its own, which mends the cuts that the
/// outer runs of k-means made through natural groups.
fn settle(points: &[Vec<f32>], groups: &[Vec<usize>], between: Dissimilarity) -> Vec<Vec<usize>> {
    let centres = centres_of(points, groups);
    let moves = |(group, centre): (&Vec<usize>, &Vec<f32>)| {
        let mut around: Vec<(f32, usize)> =
            centres.iter().map(|other| between(centre, other)).zip(0..).collect();
        around.sort_by(|a, b| a.0.total_cmp(&b.0));
        around.truncate(BRANCHING);
        let choice = |&member: &usize| {
            let distances = around.iter().map(|&(_, other)| between(&points[member], &centres[other]));
            (member, around[lowest(distances).0].1)
        };
        group.iter().map(choice).collect::<Vec<_>>()
    };
    regroup(groups.len(), groups.par_iter().zip(&centres).flat_map_iter(moves).collect())
}

fn centres_of(points: &[Vec<f32>], groups: &[Vec<usize>]) -> Vec<Vec<f32>> {
    groups.par_iter().map(|group| mean(group.iter().map(|&member| &points[member]))).collect()
}

/// From each member and its choice among `count` groups; empty groups go.
fn regroup(count: usize, choices: Vec<(usize, usize)>) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); count];
    choices.into_iter().for_each(|(member, choice)| groups[choice].push(member));
    groups.retain(|group| !group.is_empty());
    groups
}

fn nested_groups(
    points: &[Vec<f32>],
    members: Vec<usize>,
    count: usize,
    between: Dissimilarity,
) -> Vec<Vec<usize>> {
    if count <= 1 {
        return vec![members];
    }
    let levels = (count as f32).log(BRANCHING as f32).ceil().max(1.0);
    let groups = k_means(points, &members, (count as f32).powf(levels.recip()).round() as usize, between);
    if count <= BRANCHING || groups.len() == 1 {
        return groups;
    }
    let share = |group: &[usize]| (count * group.len() + members.len() / 2) / members.len();
    let split = |group: Vec<usize>| {
        let share = share(&group).min(count - 1);
        nested_groups(points, group, share, between)
    };
    groups.into_par_iter().flat_map_iter(split).collect()
}

fn k_means(points: &[Vec<f32>], members: &[usize], count: usize, between: Dissimilarity) -> Vec<Vec<usize>> {
    let mut centres = spread_centres(points, members, count, between);
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for _ in 0..ROUNDS {
        let choice = |&member: &usize| {
            (member, lowest(centres.iter().map(|centre| between(&points[member], centre))).0)
        };
        groups = regroup(centres.len(), members.par_iter().map(choice).collect());
        centres = centres_of(points, &groups);
    }
    groups
}

/// The seeding of k-means++: each centre is drawn with odds by its distance from those before it.
fn spread_centres(
    points: &[Vec<f32>],
    members: &[usize],
    count: usize,
    between: Dissimilarity,
) -> Vec<Vec<f32>> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut gaps = vec![f32::MAX; members.len()];
    let mut centres = vec![points[members[0]].clone()];
    while centres.len() < count {
        let latest = &centres[centres.len() - 1];
        gaps.par_iter_mut()
            .zip(members)
            .for_each(|(gap, &member)| *gap = gap.min(between(&points[member], latest).max(0.0)));
        let mut draw = rng.f32() * gaps.iter().sum::<f32>();
        let drawn = gaps.iter().position(|gap| {
            draw -= gap;
            draw < 0.0
        });
        let Some(drawn) = drawn else { break };
        centres.push(points[members[drawn]].clone());
    }
    centres
}
