//! Minimum cuts in undirected graphs.

use std::collections::VecDeque;

/// Two vertices and the capacity between them.
pub type Edge = (usize, usize, f64);

/// What is left of a capacity after rounding counts as nothing below this share of it.
const ROUNDING: f64 = 1e-9;

/// An undirected graph with capacities.
pub struct Network {
    /// For each vertex, the arcs that leave it. Arcs `2e` and `2e + 1` are the two ways along edge `e`.
    arcs: Vec<Vec<usize>>,
    heads: Vec<usize>,
    capacities: Vec<f64>,
}

/// A division of a network's vertices in two.
pub struct Cut {
    /// For each vertex, whether it is on the side of the source.
    pub with_source: Vec<bool>,
    /// The sum of the capacities of the edges between the sides.
    pub capacity: f64,
    /// The number of those edges.
    pub edges: usize,
}

impl Network {
    /// Parallel edges add up, and loops are ignored.
    pub fn new(vertices: usize, edges: impl IntoIterator<Item = Edge>) -> Self {
        let mut network =
            Self { arcs: vec![Vec::new(); vertices], heads: Vec::new(), capacities: Vec::new() };
        for (a, b, capacity) in edges.into_iter().filter(|(a, b, _)| a != b) {
            for (tail, head) in [(a, b), (b, a)] {
                network.arcs[tail].push(network.heads.len());
                network.heads.push(head);
                network.capacities.push(capacity);
            }
        }
        network
    }

    /// Of the cuts of least capacity, the one with the fewest vertices on the side of `source`.
    /// It pushes flow along shortest paths, which takes few steps when the source is weakly attached.
    pub fn minimum_cut(&self, source: usize, sink: usize) -> Cut {
        assert_ne!(source, sink);
        let mut spare = self.capacities.clone();
        let (mut arrivals, mut queue) = (vec![None; self.arcs.len()], VecDeque::new());
        loop {
            arrivals.fill(None);
            arrivals[source] = Some(usize::MAX);
            queue.clear();
            queue.push_back(source);
            while let Some(vertex) = queue.pop_front().filter(|_| arrivals[sink].is_none()) {
                for &arc in &self.arcs[vertex] {
                    if arrivals[self.heads[arc]].is_none() && spare[arc] > ROUNDING * self.capacities[arc] {
                        arrivals[self.heads[arc]] = Some(arc);
                        queue.push_back(self.heads[arc]);
                    }
                }
            }
            let earlier = |&arc: &usize| arrivals[self.heads[arc ^ 1]].filter(|&arc| arc != usize::MAX);
            let path = || std::iter::successors(arrivals[sink], earlier);
            let Some(flow) = path().map(|arc| spare[arc]).reduce(f64::min) else { break };
            for arc in path() {
                spare[arc] -= flow;
                spare[arc ^ 1] += flow;
            }
        }
        let with_source: Vec<bool> = arrivals.iter().map(Option::is_some).collect();
        let crosses = |&arc: &usize| with_source[self.heads[arc ^ 1]] && !with_source[self.heads[arc]];
        let crossing: Vec<f64> =
            (0..self.heads.len()).filter(crosses).map(|arc| self.capacities[arc]).collect();
        Cut { with_source, capacity: crossing.iter().sum(), edges: crossing.len() }
    }

    /// The Gomory–Hu tree, rooted at vertex 0, by Gusfield's method: each vertex's parent and the
    /// capacity to it. The least capacity on the path between two vertices is their minimum cut.
    pub fn gomory_hu_tree(&self) -> Vec<(usize, f64)> {
        let mut tree = vec![(0, f64::INFINITY); self.arcs.len()];
        for source in 1..tree.len() {
            let sink = tree[source].0;
            let Cut { with_source, capacity, .. } = self.minimum_cut(source, sink);
            for (vertex, (parent, _)) in tree.iter_mut().enumerate() {
                if vertex != source && with_source[vertex] && *parent == sink {
                    *parent = source;
                }
            }
            tree[source].1 = capacity;
            if sink != 0 && with_source[tree[sink].0] {
                (tree[source], tree[sink]) = (tree[sink], (source, capacity));
            }
        }
        tree
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_graph(seed: u64) -> (usize, Vec<Edge>) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let vertices = rng.usize(2..9);
        // Whole numbers make ties, which are the hard case for the tree.
        let capacity =
            |rng: &mut fastrand::Rng| if seed.is_multiple_of(2) { rng.u8(1..4).into() } else { rng.f64() };
        let edges =
            (0..rng.usize(..20)).map(|_| (rng.usize(..vertices), rng.usize(..vertices), capacity(&mut rng)));
        (vertices, edges.collect())
    }

    fn capacity_of(edges: &[Edge], side: impl Fn(usize) -> bool) -> f64 {
        edges.iter().filter(|(a, b, _)| side(*a) != side(*b)).map(|edge| edge.2).sum()
    }

    fn by_brute_force(vertices: usize, edges: &[Edge], source: usize, sink: usize) -> f64 {
        let sides = (0..1usize << vertices).filter(|side| side >> source & 1 == 1 && side >> sink & 1 == 0);
        sides.map(|side| capacity_of(edges, |vertex| side >> vertex & 1 == 1)).fold(f64::MAX, f64::min)
    }

    #[test]
    fn cuts_and_the_gomory_hu_tree_agree_with_brute_force() {
        for (vertices, edges) in (0..300).map(random_graph) {
            let network = Network::new(vertices, edges.iter().copied());
            let tree = network.gomory_hu_tree();
            let lineage =
                |vertex| std::iter::successors(Some(vertex), |&at: &usize| (at > 0).then(|| tree[at].0));
            for (a, b) in (0..vertices).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let (expected, cut) = (by_brute_force(vertices, &edges, a, b), network.minimum_cut(a, b));
                assert!(cut.with_source[a] && !cut.with_source[b]);
                assert!((capacity_of(&edges, |vertex| cut.with_source[vertex]) - expected).abs() < 1e-7);
                assert!((cut.capacity - expected).abs() < 1e-7);

                let apart = |from, to| lineage(from).filter(move |&at| lineage(to).all(|other| other != at));
                let weakest = apart(a, b).chain(apart(b, a)).map(|at| tree[at].1).fold(f64::MAX, f64::min);
                assert!((weakest - expected).abs() < 1e-7);
            }
            // Each edge of the tree is a real cut, not only the value of one.
            for (vertex, (_, capacity)) in tree.iter().enumerate().skip(1) {
                let below = |other| lineage(other).any(|at| at == vertex);
                assert!((capacity_of(&edges, below) - capacity).abs() < 1e-7);
            }
        }
    }
}
