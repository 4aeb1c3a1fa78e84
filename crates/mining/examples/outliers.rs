//! Prints the outlier groups of the points on stdin, for `bench/outliers.py`.
//!
//! It reads `[neighbours, [[x, y], …]]` and writes `[[degree, [member, …]], …]`.

use findspot_mining::outlier_groups;
use findspot_mining::vector::squared_distance;

fn main() -> serde_json::Result<()> {
    let (neighbours, points): (usize, Vec<Vec<f32>>) = serde_json::from_reader(std::io::stdin().lock())?;
    let groups =
        outlier_groups(points.len(), neighbours, |a, b| squared_distance(&points[a], &points[b]).sqrt());
    serde_json::to_writer(
        std::io::stdout(),
        &groups.iter().map(|group| (group.degree, &group.members)).collect::<Vec<_>>(),
    )
}
