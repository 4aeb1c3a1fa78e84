//! Position embeddings for a grid of any shape.

use findspot_mining::vector::add_scaled;

use super::WIDTH;
use crate::patches::Grid;

/// The patches along each side of the grid that the model was trained on.
pub(super) const TRAINED_SIDE: usize = 37;

/// Fills `out` with `trained`, resampled as by PyTorch's bicubic `interpolate`: no antialiasing, and
/// the edges repeated.
pub(super) fn interpolate(trained: &[f32], grid: Grid, out: &mut [f32]) {
    out.fill(0.0);
    for (patch, out) in out.chunks_exact_mut(WIDTH).enumerate() {
        let across = taps(patch % grid.columns, grid.columns);
        for (row, down) in taps(patch / grid.columns, grid.rows) {
            for (column, across) in across {
                add_scaled(out, &trained[(row * TRAINED_SIDE + column) * WIDTH..][..WIDTH], down * across);
            }
        }
    }
}

/// The four trained places around one of `count` new ones, with their weights.
fn taps(place: usize, count: usize) -> [(usize, f32); 4] {
    let centre = (place as f32 + 0.5) * TRAINED_SIDE as f32 / count as f32 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|offset| {
        let tap = centre.floor() + offset;
        (tap.clamp(0.0, (TRAINED_SIDE - 1) as f32) as usize, cubic((tap - centre).abs()))
    })
}

/// Keys's kernel, with the slope that PyTorch uses.
fn cubic(distance: f32) -> f32 {
    const SLOPE: f32 = -0.75;
    if distance <= 1.0 {
        (distance - 1.0) * ((SLOPE + 2.0) * distance * distance - distance - 1.0)
    } else {
        SLOPE * (distance - 1.0) * (distance - 2.0).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_pytorch() {
        let cell = |at: usize| [((at / TRAINED_SIDE * 3 + at % TRAINED_SIDE * 5) % 11) as f32; WIDTH];
        let trained: Vec<f32> = (0..TRAINED_SIDE.pow(2)).flat_map(cell).collect();
        let mut out = vec![f32::NAN; 4 * 64 * WIDTH];
        interpolate(&trained, Grid { columns: 64, rows: 4, side: 14 }, &mut out);
        // From `interpolate(trained, (4, 64), mode="bicubic")`.
        for (patch, expected) in [(0, 0.1271), (63, 6.1922), (100, 3.8157), (150, 6.8859), (255, 1.1736)] {
            assert!((out[patch * WIDTH] - expected).abs() < 1e-3, "{patch}: {}", out[patch * WIDTH]);
        }
    }
}
