//! Tints, outlines and lettering.

use image::{Rgb, RgbImage};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub(super) type Colour = [u8; 3];

pub(super) const BLACK: Colour = [0, 0, 0];

/// Bright colours that differ from their neighbours in the list.
pub(super) fn colour(index: usize) -> Colour {
    const COLOURS: [u32; 13] = [
        0xffd400, 0x00d9ff, 0xff4fa3, 0x52f25c, 0xff8a1f, 0xa98bff, 0xff5247, 0x1ff2c1, 0x5c9dff, 0xd4ff59,
        0xf07bff, 0xffc9a3, 0xffffff,
    ];
    let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
    [red, green, blue]
}

fn blend(pixel: &mut Rgb<u8>, colour: Colour, opacity: f32) {
    for (value, target) in pixel.0.iter_mut().zip(colour) {
        *value = (f32::from(*value) + opacity * (f32::from(target) - f32::from(*value))).round() as u8;
    }
}

/// A photo, and the region of each of its pixels.
pub(super) struct Canvas {
    pub pixels: RgbImage,
    pub labels: Vec<usize>,
}

impl Canvas {
    /// Lays the colour and opacity that `wash` gives for a region over it.
    pub fn tint(&mut self, wash: impl Fn(usize) -> Option<(Colour, f32)>) {
        for (pixel, &label) in self.pixels.pixels_mut().zip(&self.labels) {
            if let Some((colour, opacity)) = wash(label) {
                blend(pixel, colour, opacity);
            }
        }
    }

    /// For each pixel of `region`, the steps to the nearest pixel outside it; zero elsewhere.
    fn depths(&self, region: usize) -> Vec<u32> {
        let width = self.pixels.width() as usize;
        let mut depths: Vec<u32> =
            self.labels.iter().map(|&label| if label == region { u32::MAX } else { 0 }).collect();
        // One sweep from each end, with the picture's border as outside.
        for _ in 0..2 {
            for at in 0..depths.len() {
                if depths[at] > 0 {
                    let before = if at < width || at % width == 0 {
                        0
                    } else {
                        depths[at - 1].min(depths[at - width])
                    };
                    depths[at] = depths[at].min(before + 1);
                }
            }
            depths.reverse();
        }
        depths
    }

    /// Draws a line just inside the region's border.
    pub fn outline(&mut self, region: usize, colour: Colour, thickness: u32) {
        let depths = self.depths(region);
        for (pixel, depth) in self.pixels.pixels_mut().zip(depths).filter(|(_, depth)| *depth > 0) {
            if depth <= thickness + 1 {
                blend(pixel, colour, if depth <= thickness { 1.0 } else { 0.35 });
            }
        }
    }

    /// Writes each region's number at its deepest point.
    pub fn number_regions(&mut self, count: usize) {
        for region in 0..count {
            let deepest = self.depths(region).into_iter().zip(0..).max().map_or(0, |(_, at): (u32, u32)| at);
            let (text, width) = (format!("{}", region + 1), self.pixels.width());
            let size = (LARGE.width() * text.len() as u32 + 8, 22);
            let (x, y) =
                ((deepest % width).saturating_sub(size.0 / 2), (deepest / width).saturating_sub(size.1 / 2));
            let badge = RgbImage::from_pixel(size.0, size.1, Rgb(colour(region)));
            image::imageops::replace(&mut self.pixels, &badge, x.into(), y.into());
            LARGE.write(&mut self.pixels, &text, (x + 4, y + 1), BLACK);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Font(FontWeight, RasterHeight);

pub(super) const SMALL: Font = Font(FontWeight::Regular, RasterHeight::Size16);
const LARGE: Font = Font(FontWeight::Bold, RasterHeight::Size20);

impl Font {
    pub fn width(self) -> u32 {
        get_raster_width(self.0, self.1) as u32
    }

    /// Characters beyond the Latin alphabets show as `?`.
    pub fn write(self, picture: &mut RgbImage, text: &str, (left, top): (u32, u32), colour: Colour) {
        let glyph =
            |character| get_raster(character, self.0, self.1).or_else(|| get_raster('?', self.0, self.1));
        for (glyph, place) in text.chars().filter_map(glyph).zip(0..) {
            for (line, y) in glyph.rows().zip(top..) {
                for (&ink, x) in line.iter().zip(left + place * self.width()..) {
                    if let Some(pixel) = picture.get_pixel_mut_checked(x, y) {
                        blend(pixel, colour, f32::from(ink) / 255.0);
                    }
                }
            }
        }
    }
}
