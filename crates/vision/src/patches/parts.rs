//! Regions and boxes as weights on patches.

use findspot_mining::vector::add_scaled;

use super::{Grid, PatchColours};
use crate::{Description, Extraction, Mask, Rect, Region};

/// A photo's regions, then the boxes that were asked about.
pub(crate) struct Parts {
    masks: Vec<Mask>,
    /// For each part, each patch's weight.
    weights: Vec<Vec<f32>>,
    grid: Grid,
}

impl Parts {
    pub fn new(grid: Grid, masks: Vec<Mask>, boxes: &[Rect]) -> Self {
        let in_mask = |mask: &Mask| (0..grid.patches()).map(|cell| f32::from(mask.holds(cell))).collect();
        let in_box = |&rect: &Rect| box_weights(grid, rect, &masks);
        Self { weights: masks.iter().map(in_mask).chain(boxes.iter().map(in_box)).collect(), masks, grid }
    }

    /// Appends each part's mean of `values`, which has a row for each patch.
    pub fn append_means(&self, values: &[f32], means: &mut Vec<f32>) {
        let width = values.len() / self.grid.patches();
        for weights in &self.weights {
            let (start, total) = (means.len(), weights.iter().sum::<f32>());
            means.resize(start + width, 0.0);
            for (value, weight) in
                values.chunks_exact(width).zip(weights).filter(|(_, weight)| **weight > 0.0)
            {
                add_scaled(&mut means[start..], value, weight / total);
            }
        }
    }

    /// `described` gives the vector and the text floor of the whole photo, then of each part.
    pub fn into_extraction<'a>(
        self,
        described: impl Iterator<Item = (&'a [f32], f32)>,
        colours: &PatchColours,
    ) -> Extraction {
        let everywhere = vec![1.0; self.grid.patches()];
        let weights = [&everywhere].into_iter().chain(&self.weights);
        let mut descriptions = described.zip(weights).map(|((vector, text_floor), weights)| Description {
            vector: vector.to_vec(),
            palette: colours.palette(weights),
            text_floor,
        });
        let whole = descriptions.next().expect("the first row is the whole photo");
        let regions = self.masks.into_iter().zip(&mut descriptions);
        let regions = regions.map(|(mask, description)| Region { mask, description }).collect();
        Extraction { whole, regions, boxes: descriptions.collect() }
    }
}

/// Each patch's weight in a box. A region that lies mostly outside the box is background, and
/// counts for less.
fn box_weights(grid: Grid, rect: Rect, masks: &[Mask]) -> Vec<f32> {
    let mut weights = rect.shares(grid.columns, grid.rows);
    for mask in masks {
        let inside = mask.cells().map(|cell| weights[cell]).sum::<f32>() / mask.area();
        mask.cells().for_each(|cell| weights[cell] *= inside * inside);
    }
    weights
}
