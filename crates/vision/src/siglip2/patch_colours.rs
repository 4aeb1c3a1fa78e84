//! What each patch looks like, as opposed to what it means.

use findspot_mining::vector::{add_scaled, squared_distance};
use image::RgbImage;

use super::{GRID, PATCH, PATCHES};
use crate::Palette;
use crate::colour::{Histogram, bins, lab};

/// Samples along each side of a patch.
const SAMPLES: usize = 4;

pub(super) struct PatchColours {
    /// The mean and the standard deviation of L\*, a\* and b\*.
    looks: Vec<[f32; 6]>,
    histograms: Vec<Histogram>,
}

impl PatchColours {
    pub fn of(square: &RgbImage) -> Self {
        const STEP: usize = PATCH / SAMPLES;
        let (mut looks, mut histograms) = (vec![[0f32; 6]; PATCHES], vec![[0.0; 64]; PATCHES]);
        for (row, column) in
            (0..GRID * SAMPLES).flat_map(|row| (0..GRID * SAMPLES).map(move |column| (row, column)))
        {
            let mut sum = [0; 3];
            for at in 0..STEP * STEP {
                let pixel = square[((column * STEP + at % STEP) as u32, (row * STEP + at / STEP) as u32)];
                sum = std::array::from_fn(|channel| sum[channel] + usize::from(pixel[channel]));
            }
            let colour = lab(sum.map(|sum| (sum / (STEP * STEP)) as u8));
            let patch = row / SAMPLES * GRID + column / SAMPLES;
            bins(colour).into_iter().for_each(|(bin, share)| histograms[patch][bin] += share);
            let moments = [colour, colour.map(|value| value * value)];
            add_scaled(&mut looks[patch], moments.as_flattened(), 1.0 / (SAMPLES * SAMPLES) as f32);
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
