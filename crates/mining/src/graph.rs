//! Connected parts of graphs.

/// For each of `vertices`, the lowest vertex that `edges` connect it to.
pub fn components(vertices: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut parents: Vec<usize> = (0..vertices).collect();
    for (a, b) in edges {
        let [a, b] = [a, b].map(|mut vertex| {
            while parents[vertex] != vertex {
                parents[vertex] = parents[parents[vertex]];
                vertex = parents[vertex];
            }
            vertex
        });
        parents[a.max(b)] = a.min(b);
    }
    (0..vertices).for_each(|vertex| parents[vertex] = parents[parents[vertex]]);
    parents
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_spreading_the_lowest_label() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in 0..60 {
            let edges: Vec<(usize, usize)> = (0..count).map(|_| (rng.usize(..40), rng.usize(..40))).collect();
            let mut labels: Vec<usize> = (0..40).collect();
            for &(a, b) in edges.iter().cycle().take(40 * count) {
                (labels[a], labels[b]) = (labels[a].min(labels[b]), labels[a].min(labels[b]));
            }
            assert_eq!(super::components(40, edges), labels);
        }
    }
}
