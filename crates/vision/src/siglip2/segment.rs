//! From patches to regions.

use findspot_mining::vector::{dot, normalize};
use findspot_mining::{grid_edges, ward_among_neighbours};

use super::patch_colours::PatchColours;
use super::{GRID, PATCHES, WIDTH};
use crate::nn::Buffer;
use crate::{Mask, Rect};

/// The layer whose tokens are clustered beside the pooling head's values.
pub(super) const LAYER: usize = 10;
/// With the whole photo's vector, the most that fit in 12 kB.
const MAX_REGIONS: usize = 13;
/// Merging stops before this cost, so a plain photo gets few regions and a busy one many.
const MAX_COST: f32 = 1.35;
/// Below Ward's 1, so that a small distinct thing outlasts the halves of a large even one.
const SIZE_POWER: f32 = 0.8;
/// The contrast at which a border has half its full strength.
const HALF_CONTRAST: f32 = 10.0;
/// The strength of an invisible border.
const MIN_STRENGTH: f32 = 0.02;

/// A token this many times longer than the median is one of the two or three in which the model
/// keeps notes of its own. It says nothing of its patch.
const NOTE_LENGTH: f32 = 2.5;

#[derive(Default)]
pub(super) struct Segmenter {
    /// Two unit vectors for each patch.
    points: Buffer,
    is_note: Vec<bool>,
}

impl Segmenter {
    pub fn set_tokens(&mut self, tokens: &[f32]) {
        let squares: Vec<f32> = tokens.chunks_exact(WIDTH).map(|token| dot(token, token)).collect();
        let median = *squares.clone().select_nth_unstable_by(PATCHES / 2, f32::total_cmp).1;
        self.is_note = squares.iter().map(|&square| square > NOTE_LENGTH * NOTE_LENGTH * median).collect();
        self.set_half(0, tokens);
    }

    fn set_half(&mut self, half: usize, vectors: &[f32]) {
        let halves = self.points.take(PATCHES * 2 * WIDTH).chunks_exact_mut(WIDTH).skip(half).step_by(2);
        for (half, vector) in halves.zip(vectors.chunks_exact(WIDTH)) {
            half.copy_from_slice(vector);
            normalize(half);
        }
    }

    /// Connected regions that cover the photo, the largest first.
    ///
    /// The model uses blank patches as scratch space, so tokens alone would shred a clear sky.
    /// A border therefore counts only as far as it can be seen.
    pub fn segment(&mut self, values: &[f32], colours: &PatchColours) -> Vec<Mask> {
        self.set_half(1, values);
        let points = self.points.as_chunks_mut::<{ 2 * WIDTH }>().0;
        // Such a patch takes after the neighbour that it looks most like.
        for note in (0..PATCHES).filter(|&patch| self.is_note[patch]) {
            let sides = grid_edges(GRID, GRID).filter(|&(a, b)| a == note || b == note);
            let neighbours = sides.map(|(a, b)| a + b - note).filter(|&other| !self.is_note[other]);
            if let Some(twin) =
                neighbours.min_by(|&a, &b| colours.contrast(note, a).total_cmp(&colours.contrast(note, b)))
            {
                points[note] = points[twin];
            }
        }
        let edges = grid_edges(GRID, GRID).map(|(a, b)| {
            let contrast = colours.contrast(a, b);
            (a, b, MIN_STRENGTH + contrast / (contrast + HALF_CONTRAST))
        });
        let tree = ward_among_neighbours(points, edges, SIZE_POWER);
        let count = tree.clusters_within(MAX_COST).min(MAX_REGIONS);
        Mask::of_labels(GRID as u8, GRID as u8, &tree.cut(count))
    }
}

/// Each patch's weight in a box. A region that lies mostly outside the box is background, and
/// counts for less.
pub(super) fn box_weights(rect: Rect, masks: &[Mask]) -> Vec<f32> {
    let mut weights = rect.shares(GRID, GRID);
    for mask in masks {
        let inside = mask.cells().map(|cell| weights[cell]).sum::<f32>() / mask.area();
        mask.cells().for_each(|cell| weights[cell] *= inside * inside);
    }
    weights
}
