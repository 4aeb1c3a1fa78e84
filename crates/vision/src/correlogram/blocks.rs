//! The 4 × 4 blocks that regions are made of.

use image::RgbImage;

use super::hsv::Shades;

pub(super) const BLOCK: usize = 4;
/// Three for colour, three for texture and two for position.
const FEATURES: usize = 8;
const WEIGHTS: [f32; FEATURES] = [0.8, 0.8, 1.0, 1.5, 1.5, 1.5, 0.1, 0.1];

pub(super) struct Blocks {
    pub columns: usize,
    pub rows: usize,
    /// Each pixel's colour bin.
    pub bins: Vec<u8>,
    /// Each block's mean hue and saturation, as a point in the unit disc, and mean value.
    colours: Vec<[f32; 3]>,
    /// Each block's root mean square in the HL, LH and HH bands of a Haar transform of value.
    pub energies: Vec<[f32; 3]>,
}

impl Blocks {
    /// The sides of `photo` are multiples of [`BLOCK`].
    pub fn of(photo: &RgbImage) -> Self {
        let (width, shades) = (photo.width() as usize, Shades::get());
        let (columns, rows) = (width / BLOCK, photo.height() as usize / BLOCK);
        let pixels: &[[u8; 3]] = photo.as_raw().as_chunks().0;
        let mut blocks =
            Self { columns, rows, bins: vec![0; pixels.len()], colours: Vec::new(), energies: Vec::new() };
        for corner in (0..columns * rows).map(|block| (block / columns * width + block % columns) * BLOCK) {
            let (mut disc, mut values) = ([0i32; 2], [[0i32; BLOCK]; BLOCK]);
            for (line, values) in values.iter_mut().enumerate() {
                let span = corner + line * width..corner + line * width + BLOCK;
                for ((&pixel, bin), value) in
                    pixels[span.clone()].iter().zip(&mut blocks.bins[span]).zip(values)
                {
                    let shade = shades.of(pixel);
                    (*bin, *value) = (shade.bin, pixel[0].max(pixel[1]).max(pixel[2]).into());
                    disc = [disc[0] + i32::from(shade.disc[0]), disc[1] + i32::from(shade.disc[1])];
                }
            }
            let mut squares = [0; 3];
            for (y, x) in [(0, 0), (0, 2), (2, 0), (2, 2)] {
                let (a, b, c, d) = (values[y][x], values[y][x + 1], values[y + 1][x], values[y + 1][x + 1]);
                let bands = [a - b + c - d, a + b - c - d, a - b - c + d];
                squares = std::array::from_fn(|band| squares[band] + bands[band] * bands[band]);
            }
            let value = values.as_flattened().iter().sum::<i32>() as f32 / 255.0;
            blocks
                .colours
                .push([disc[0] as f32 / 127.0, disc[1] as f32 / 127.0, value].map(|sum| sum / 16.0));
            blocks.energies.push(squares.map(|sum| (sum as f32 / 4.0).sqrt() / 510.0));
        }
        blocks
    }

    /// The weighted features of each block.
    pub fn features(&self) -> Vec<[f32; FEATURES]> {
        let features = self.colours.iter().zip(&self.energies).enumerate().map(
            |(block, (&[a, b, value], &[hl, lh, hh]))| {
                let (x, y) = (
                    (block % self.columns) as f32 / self.columns as f32,
                    (block / self.columns) as f32 / self.rows as f32,
                );
                let features = [a, b, value, hl, lh, hh, x, y];
                std::array::from_fn(|at| features[at] * WEIGHTS[at])
            },
        );
        features.collect()
    }
}
