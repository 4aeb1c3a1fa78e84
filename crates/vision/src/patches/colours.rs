//! What each patch looks like, as opposed to what it means.

use findspot_mining::vector::{add_scaled, squared_distance};
use image::RgbImage;

use super::Grid;
use crate::Palette;
use crate::colour::{Histogram, bins, lab};

/// Samples along each side of a patch.
const SAMPLES: usize = 4;

pub(crate) struct PatchColours {
    /// The mean and the standard deviation of L\*, a\* and b\*.
    looks: Vec<[f32; 6]>,
    histograms: Vec<Histogram>,
}

impl PatchColours {
    /// `pixels` fills the grid.
    pub fn of(pixels: &RgbImage, grid: Grid) -> Self {
        let (mut looks, mut histograms) = (vec![[0f32; 6]; grid.patches()], vec![[0.0; 64]; grid.patches()]);
        let span = |sample: usize| sample * grid.side / SAMPLES..(sample + 1) * grid.side / SAMPLES;
        for (patch, (look, histogram)) in looks.iter_mut().zip(&mut histograms).enumerate() {
            for (down, across) in (0..SAMPLES * SAMPLES).map(|at| (span(at / SAMPLES), span(at % SAMPLES))) {
                let mut sum = [0; 3];
                for line in grid.lines(pixels, patch).skip(down.start).take(down.len()) {
                    for pixel in &line[across.clone()] {
                        sum = std::array::from_fn(|channel| sum[channel] + usize::from(pixel[channel]));
                    }
                }
                let colour = lab(sum.map(|sum| (sum / (down.len() * across.len())) as u8));
                bins(colour).into_iter().for_each(|(bin, share)| histogram[bin] += share);
                let moments = [colour, colour.map(|value| value * value)];
                add_scaled(look, moments.as_flattened(), 1.0 / (SAMPLES * SAMPLES) as f32);
            }
        }
        for look in &mut looks {
            for axis in 0..3 {
                look[3 + axis] = (look[3 + axis] - look[axis] * look[axis]).max(0.0).sqrt();
            }
        }
        Self { looks, histograms }
    }

    /// How different two patches look, in L\*a\*b\* units.
    pub fn contrast(&self, a: usize, b: usize) -> f32 {
        squared_distance(&self.looks[a], &self.looks[b]).sqrt()
    }

    /// The colours of the patches, each counted by its weight.
    pub fn palette(&self, weights: &[f32]) -> Palette {
        let mut sum = [0.0; 64];
        self.histograms
            .iter()
            .zip(weights)
            .for_each(|(histogram, &weight)| add_scaled(&mut sum, histogram, weight));
        Palette::of(&sum)
    }
}
