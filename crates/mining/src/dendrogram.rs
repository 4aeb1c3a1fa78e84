//! The record of an agglomerative clustering.

/// Two clusters becoming one. Each is named by its lowest point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    /// The cluster with the lower name, which the union keeps.
    pub kept: usize,
    /// The other cluster.
    pub absorbed: usize,
    /// What the merge cost.
    pub cost: f32,
}

/// Merges in the order in which they happened.
#[derive(Clone, Debug)]
pub struct Dendrogram {
    /// The number of points.
    pub points: usize,
    /// One fewer than the points, if those are connected.
    pub merges: Vec<Merge>,
}

impl Dendrogram {
    /// Each point's cluster at the moment when `clusters` were left. Clusters are numbered from
    /// zero in the order of their first points.
    pub fn cut(&self, clusters: usize) -> Vec<usize> {
        let mut labels: Vec<usize> = (0..self.points).collect();
        for merge in self.merges.iter().take(self.points.saturating_sub(clusters)) {
            labels[merge.absorbed] = merge.kept;
        }
        let mut numbers = 0..;
        for point in 0..self.points {
            let parent = labels[point];
            labels[point] = if parent == point { numbers.next().unwrap_or_default() } else { labels[parent] };
        }
        labels
    }

    /// How many clusters are left just before the first merge that costs more than `limit`.
    pub fn clusters_within(&self, limit: f32) -> usize {
        self.points - self.merges.iter().take_while(|merge| merge.cost <= limit).count()
    }
}
