//! Fits a picture of high dynamic range (PQ or HLG) into sRGB.

use image::{ImageBuffer, Pixel, Primitive, Rgb, RgbImage};
use moxcms::{ColorProfile, TransferCharacteristics as Transfer};

/// A sheet of white paper in such a picture, by ITU-R BT.2408.
const WHITE_NITS: f32 = 203.0;
/// The shares of the primaries of ITU-R BT.2100.
const LUMINANCE: [f32; 3] = [0.2627, 0.678, 0.0593];
/// Light up to this fraction of white is kept as it is. All that is brighter shares what is left.
const KNEE: f32 = 0.6;
/// Entries in the tables of the two curves.
const STEPS: usize = 4096;

pub(super) fn to_srgb<T>(
    pixels: &ImageBuffer<Rgb<T>, Vec<T>>,
    curve: Transfer,
    profile: &ColorProfile,
) -> RgbImage
where
    T: Primitive + Into<usize>,
    Rgb<T>: Pixel<Subpixel = T>,
{
    let levels = || (0..STEPS).map(|step| step as f64 / (STEPS - 1) as f64);
    let is_hlg = curve == Transfer::Hlg;
    // For HLG the library applies the screen's gamma to each channel, but it belongs to the luminance.
    let (peak_nits, gamma) = if is_hlg { (1000.0, 1.2) } else { (10_000.0, 1.0) };
    let light: Vec<_> = levels().map(|level| curve.linearize(level).powf(1.0 / gamma) as f32).collect();
    let encoded: Vec<_> = levels().map(|light| (Transfer::Srgb.gamma(light) * 255.0).round() as u8).collect();
    let matrix = profile.transform_matrix(&ColorProfile::new_srgb()).to_f32().v;
    RgbImage::from_fn(pixels.width(), pixels.height(), |x, y| {
        let wide =
            pixels[(x, y)].0.map(|value| light[value.into() * (STEPS - 1) / T::DEFAULT_MAX_VALUE.into()]);
        let weigh = |weights: [f32; 3]| weights[0] * wide[0] + weights[1] * wide[1] + weights[2] * wide[2];
        let screen = if is_hlg { weigh(LUMINANCE).powf(gamma as f32 - 1.0) } else { 1.0 };
        let rgb = matrix.map(|row| weigh(row) * screen * peak_nits / WHITE_NITS);
        // One gain for all three channels keeps the hue.
        let brightest = rgb.into_iter().fold(KNEE, f32::max);
        let above = brightest - KNEE;
        let gain = (KNEE + (1.0 - KNEE) * above / (above + 1.0 - KNEE)) / brightest;
        Rgb(rgb.map(|light| encoded[((light * gain * (STEPS - 1) as f32 + 0.5) as usize).min(STEPS - 1)]))
    })
}
