//! From patches to regions.

use findspot_mining::vector::normalize;
use findspot_mining::{grid_edges, ward_among_neighbours};

use super::notes::find_notes;
use super::{Grid, PatchColours};
use crate::Mask;
use crate::nn::Buffer;

/// With the whole photo's vector, the most of SigLIP 2's that fit in 12 kB.
const MAX_REGIONS: usize = 13;
/// Below Ward's 1, so that a small distinct thing outlasts the halves of a large even one.
const SIZE_POWER: f32 = 0.8;
/// The contrast at which a border has half its full strength.
const HALF_CONTRAST: f32 = 10.0;
/// The strength of an invisible border.
const MIN_STRENGTH: f32 = 0.02;

#[derive(Default)]
pub(crate) struct Segmenter {
    /// Two unit vectors for each patch.
    points: Buffer,
    is_note: Vec<bool>,
}

impl Segmenter {
    /// Takes the patches' tokens from inside the tower.
    pub(super) fn set_tokens(&mut self, tokens: &[f32], width: usize) {
        self.is_note = find_notes(tokens, width);
        self.set_half(0, tokens, width);
    }

    fn set_half(&mut self, half: usize, vectors: &[f32], width: usize) {
        let halves = self.points.take(2 * vectors.len()).chunks_exact_mut(width).skip(half).step_by(2);
        for (half, vector) in halves.zip(vectors.chunks_exact(width)) {
            half.copy_from_slice(vector);
            normalize(half);
        }
    }

    /// Connected regions that cover the photo, the largest first. `values` has a finished row for each
    /// patch, of half of `POINT` values. Merging stops before `max_cost`, so a plain photo gets few
    /// regions and a busy one many.
    ///
    /// The model uses blank patches as scratch space, so tokens alone would shred a clear sky.
    /// A border therefore counts only as far as it can be seen.
    pub fn segment<const POINT: usize>(
        &mut self,
        grid: Grid,
        values: &[f32],
        colours: &PatchColours,
        max_cost: f32,
    ) -> Vec<Mask> {
        self.set_half(1, values, POINT / 2);
        let points = self.points.as_chunks_mut::<POINT>().0;
        // Such a patch takes after the neighbour that it looks most like.
        for note in (0..grid.patches()).filter(|&patch| self.is_note[patch]) {
            let sides = grid_edges(grid.columns, grid.rows).filter(|&(a, b)| a == note || b == note);
            let neighbours = sides.map(|(a, b)| a + b - note).filter(|&other| !self.is_note[other]);
            if let Some(twin) =
                neighbours.min_by(|&a, &b| colours.contrast(note, a).total_cmp(&colours.contrast(note, b)))
            {
                points[note] = points[twin];
            }
        }
        let edges = grid_edges(grid.columns, grid.rows).map(|(a, b)| {
            let contrast = colours.contrast(a, b);
            (a, b, MIN_STRENGTH + contrast / (contrast + HALF_CONTRAST))
        });
        let tree = ward_among_neighbours(points, edges, SIZE_POWER);
        let count = tree.clusters_within(max_cost).min(MAX_REGIONS);
        Mask::of_labels(grid.columns as u8, grid.rows as u8, &tree.cut(count))
    }
}
