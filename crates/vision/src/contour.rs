//! From cells of a grid to smooth closed lines around them.

use std::collections::BTreeMap;

/// A closed line through points in fractions of the photo. A place lies inside a set of rings if an
/// odd number of them go around it.
pub type Ring = Vec<[f32; 2]>;

/// How far a ring may be straightened, in fractions of the photo.
const TOLERANCE: f32 = 0.002;

type Corner = (usize, usize);

/// The rings around the cells, numbered row by row, for which `holds` is true.
pub(crate) fn rings(columns: usize, rows: usize, holds: impl Fn(usize) -> bool) -> Vec<Ring> {
    let inside = |x: usize, y: usize| x < columns && y < rows && holds(y * columns + x);
    let mut sides = BTreeMap::<Corner, Vec<Corner>>::new();
    for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))).filter(|&(x, y)| inside(x, y)) {
        let corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)];
        let beyond = [(x, y.wrapping_sub(1)), (x + 1, y), (x, y + 1), (x.wrapping_sub(1), y)];
        for side in (0..4).filter(|&side| !inside(beyond[side].0, beyond[side].1)) {
            sides.entry(corners[side]).or_default().push(corners[(side + 1) % 4]);
        }
    }
    let fraction = |(x, y): Corner| [x as f32 / columns as f32, y as f32 / rows as f32];
    let mut rings = Vec::new();
    for start in sides.keys().copied().collect::<Vec<_>>() {
        let (mut from, mut ring) = (start, Ring::new());
        while let Some(to) = sides.get_mut(&from).and_then(Vec::pop) {
            // A doubled point survives rounding, so a region stays flush with the photo's edge.
            if from.0 % columns == 0 || from.1 % rows == 0 {
                ring.extend([fraction(from); 2]);
            }
            ring.push(between(fraction(from), fraction(to), 0.5));
            from = to;
        }
        if !ring.is_empty() {
            rings.push(straightened(&rounded(&rounded(&ring))));
        }
    }
    rings.retain(|ring| ring.len() > 2);
    rings
}

fn between(a: [f32; 2], b: [f32; 2], share: f32) -> [f32; 2] {
    [0, 1].map(|axis| a[axis] + share * (b[axis] - a[axis]))
}

/// One round of Chaikin's corner cutting.
fn rounded(ring: &Ring) -> Ring {
    let sides = ring.iter().zip(ring.iter().cycle().skip(1));
    sides.flat_map(|(&a, &b)| [between(a, b, 0.25), between(a, b, 0.75)]).collect()
}

/// By the rule of Douglas and Peucker.
fn straightened(ring: &Ring) -> Ring {
    let (mut kept, mut stretches) = (Ring::new(), vec![(ring.len() / 2, ring.len()), (0, ring.len() / 2)]);
    while let Some((first, last)) = stretches.pop() {
        let ([x0, y0], [x1, y1]) = (ring[first], ring[last % ring.len()]);
        let (across, down) = (x1 - x0, y1 - y0);
        let squared_distance = |&[x, y]: &[f32; 2]| {
            let along = ((x - x0) * across + (y - y0) * down) / (across * across + down * down).max(1e-12);
            let [near_x, near_y] = between([x0, y0], [x1, y1], along.clamp(0.0, 1.0));
            (x - near_x).powi(2) + (y - near_y).powi(2)
        };
        match findspot_mining::vector::highest(ring[first..last].iter().map(squared_distance)) {
            (at, farthest) if farthest > TOLERANCE.powi(2) => {
                stretches.extend([(first + at, last), (first, first + at)])
            }
            _ => kept.push([x0, y0]),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By casting a ray to the right.
    fn surrounds(rings: &[Ring], [x, y]: [f32; 2]) -> bool {
        let sides = rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
        let is_crossed = |(a, b): &(&[f32; 2], &[f32; 2])| {
            (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
        };
        sides.filter(is_crossed).count() % 2 == 1
    }

    #[test]
    fn rings_go_around_the_centres_of_just_the_cells_held() {
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (columns, rows) = (rng.usize(1..15), rng.usize(1..15));
            let cells: Vec<bool> = (0..columns * rows).map(|_| rng.bool()).collect();
            let rings = rings(columns, rows, |cell| cells[cell]);
            for (cell, &is_held) in cells.iter().enumerate() {
                let centre = |at: usize, of: usize| (at as f32 + 0.5) / of as f32;
                let point = [centre(cell % columns, columns), centre(cell / columns, rows)];
                assert_eq!(surrounds(&rings, point), is_held, "seed {seed}, cell {cell}");
            }
        }
    }

    #[test]
    fn a_whole_photo_keeps_its_corners() {
        let rings = rings(14, 14, |_| true);
        for corner in [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]] {
            assert!(rings[0].contains(&corner), "{rings:?}");
        }
    }
}
