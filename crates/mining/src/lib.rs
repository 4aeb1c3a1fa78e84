//! Algorithms on vectors and graphs. Nothing here knows about photos or files.
//!
//! [`Hierarchy`] is a tree of clusters for many points. [`ward`] and [`ward_among_neighbours`] build a
//! [`Dendrogram`], which is then cut into clusters:
//!
//! ```
//! use findspot_mining::{grid_edges, ward_among_neighbours};
//!
//! let mut brightness = [[0.0], [0.1], [5.0], [0.2]];
//! let edges = grid_edges(4, 1).map(|(a, b)| (a, b, 1.0));
//! let tree = ward_among_neighbours(&mut brightness, edges, 1.0);
//! assert_eq!(tree.cut(3), [0, 0, 1, 2]);
//! ```

mod centres;
mod codebook;
mod dendrogram;
mod flow;
mod graph;
mod groups;
mod hierarchy;
mod kd_tree;
mod matrix;
mod mixture;
mod neighbour_ward;
mod outliers;
mod prefetch;
mod principal;
mod probe;
mod signs;
mod svm;
mod top;
pub mod vector;
mod ward;

pub use centres::{Centres, Seeker};
pub use codebook::{Code, Codebook, TrainedCodebook};
pub use dendrogram::{Dendrogram, Merge};
pub use graph::components;
pub use groups::Dissimilarity;
pub use hierarchy::{Cluster, Hierarchy, Stage};
pub use kd_tree::KdTree;
pub use mixture::Mixture;
pub use neighbour_ward::{grid_edges, ward_among_neighbours};
pub use outliers::{OutlierGroup, outlier_groups};
pub use prefetch::{prefetch, prefetch_pages};
pub use principal::principal_axes;
pub use probe::{ByteVectors, CentredProbe, Probe};
pub use signs::{BITS, Counter, LANES, SignBlock, SignQuery, Signs, with_popcount};
pub use svm::{LinearSvm, OneClassSvm};
pub use top::{falling_key, top_places};
pub use ward::ward;
