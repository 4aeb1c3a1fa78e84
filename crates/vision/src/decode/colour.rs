//! From a file's own colours to sRGB.

use image::{DynamicImage, ImageBuffer, Rgb, RgbImage, RgbaImage};
use moxcms::TransferCharacteristics::{self as Transfer, Hlg, Smpte2084 as Pq};
use moxcms::{CicpProfile, ColorProfile, DataColorSpace, Layout, MatrixCoefficients, TransformOptions};

use super::{Result, panics, tone_map};

pub(super) type DeepImage = ImageBuffer<Rgb<u16>, Vec<u16>>;

/// Opaque pixels. Grey is held as three equal channels.
pub(super) enum Samples {
    Rgb(RgbImage),
    DeepRgb(DeepImage),
    /// Cyan, magenta, yellow and black, where zero is no ink.
    Inks(RgbaImage),
}

/// What the samples mean. `None` is sRGB, which also stands in for a profile that is missing or broken.
pub(super) struct Profile(Option<ColorProfile>);

impl Profile {
    pub fn from_icc(icc: Option<&[u8]>) -> Self {
        Self(icc.and_then(|icc| {
            attempt(|| ColorProfile::new_from_slice(icc).ok().filter(|profile| !is_srgb(profile)))
        }))
    }

    /// From the code points of ITU-T H.273.
    pub fn from_codes(primaries: u8, transfer: u8) -> Self {
        let transfer = match transfer.try_into() {
            Ok(curve @ (Pq | Hlg | Transfer::Linear | Transfer::Bt470M | Transfer::Bt470Bg)) => curve,
            // Viewers show the curves of video cameras as sRGB's.
            _ => Transfer::Srgb,
        };
        let mut profile = ColorProfile::new_srgb();
        profile.update_rgb_colorimetry_from_cicp(CicpProfile {
            color_primaries: match primaries {
                4..=12 | 22 => primaries.try_into().unwrap_or(moxcms::CicpColorPrimaries::Bt709),
                _ => moxcms::CicpColorPrimaries::Bt709,
            },
            transfer_characteristics: transfer,
            matrix_coefficients: MatrixCoefficients::Identity,
            full_range: true,
        });
        Self(Some(profile).filter(|profile| !is_srgb(profile)))
    }
}

impl Samples {
    /// The most that a pixel takes from decoding until it is upright sRGB: 16-bit RGB twice over.
    pub const BYTES_TO_FINISH: u64 = 12;

    pub fn into_srgb(self, profile: &Profile) -> RgbImage {
        match profile.0.as_ref().and_then(|profile| attempt(|| self.convert(profile))).unwrap_or(self) {
            Self::Rgb(pixels) => pixels,
            Self::DeepRgb(pixels) => DynamicImage::from(pixels).into_rgb8(),
            // As browsers do: each ink filters out its share of the light.
            Self::Inks(inks) => RgbImage::from_fn(inks.width(), inks.height(), |x, y| {
                let [red, green, blue, light] = inks[(x, y)].0.map(|ink| u32::from(!ink));
                Rgb([red, green, blue].map(|value| ((value * light + 127) / 255) as u8))
            }),
        }
    }

    /// `None` if the profile is unusable, or is for another kind of sample.
    fn convert(&self, profile: &ColorProfile) -> Option<Self> {
        let (srgb, options) = (ColorProfile::new_srgb(), TransformOptions::default());
        let shallow = |values: &[u8], layout, (width, height)| {
            let mut pixels = RgbImage::new(width, height);
            let transform = profile.create_transform_8bit(layout, &srgb, Layout::Rgb, options).ok()?;
            transform.transform(values, &mut pixels).ok().map(|()| pixels)
        };
        let high_range = profile
            .cicp
            .map(|codes| codes.transfer_characteristics)
            .filter(|curve| matches!(curve, Pq | Hlg));
        match (self, profile.color_space, high_range) {
            (Self::Inks(inks), DataColorSpace::Cmyk, _) => {
                let darkest = shallow(&[255; 4], Layout::Rgba, (1, 1))?[(0, 0)];
                Some(Self::Rgb(deepen_blacks(shallow(inks, Layout::Rgba, inks.dimensions())?, darkest)))
            }
            (Self::Inks(_), ..) => None,
            (_, DataColorSpace::Gray, _) => self.convert(&grey_as_rgb(profile)).filter(|_| self.is_grey()),
            (Self::Rgb(pixels), DataColorSpace::Rgb, None) => {
                shallow(pixels, Layout::Rgb, pixels.dimensions()).map(Self::Rgb)
            }
            (Self::DeepRgb(pixels), DataColorSpace::Rgb, None) => {
                let mut converted = DeepImage::new(pixels.width(), pixels.height());
                let transform =
                    profile.create_transform_16bit(Layout::Rgb, &srgb, Layout::Rgb, options).ok()?;
                transform.transform(pixels, &mut converted).ok().map(|()| Self::DeepRgb(converted))
            }
            (Self::Rgb(pixels), DataColorSpace::Rgb, Some(curve)) => {
                Some(Self::Rgb(tone_map::to_srgb(pixels, curve, profile)))
            }
            (Self::DeepRgb(pixels), DataColorSpace::Rgb, Some(curve)) => {
                Some(Self::Rgb(tone_map::to_srgb(pixels, curve, profile)))
            }
            _ => None,
        }
    }

    /// Editors leave a grey profile on a picture that has since been coloured.
    fn is_grey(&self) -> bool {
        match self {
            Self::Rgb(pixels) => pixels.pixels().all(|pixel| pixel.0 == [pixel[0]; 3]),
            Self::DeepRgb(pixels) => pixels.pixels().all(|pixel| pixel.0 == [pixel[0]; 3]),
            Self::Inks(_) => false,
        }
    }
}

/// Not even a profile that makes the library panic loses the picture.
fn attempt<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    panics::contain(|| Result::Ok(work())).ok()?
}

/// A press's darkest is a grey, which viewers stretch to the screen's black.
fn deepen_blacks(mut pixels: RgbImage, darkest: Rgb<u8>) -> RgbImage {
    let light = |level: u8| Transfer::Srgb.linearize(f64::from(level) / 255.0);
    // A profile whose every ink together is still pale is not a press's.
    let floor = light(darkest[1]).min(0.1);
    let stretch =
        |level| (Transfer::Srgb.gamma((light(level) - floor) / (1.0 - floor)) * 255.0).round() as u8;
    let table: Vec<_> = (0..=255).map(stretch).collect();
    pixels.iter_mut().for_each(|value| *value = table[usize::from(*value)]);
    pixels
}

fn grey_as_rgb(grey: &ColorProfile) -> ColorProfile {
    let mut rgb = ColorProfile::new_srgb();
    [rgb.red_trc, rgb.green_trc, rgb.blue_trc] = [(); 3].map(|()| grey.gray_trc.clone());
    rgb.cicp = None;
    rgb
}

/// sRGB's many profiles differ in their last digits. Converting would only add rounding noise.
fn is_srgb(profile: &ColorProfile) -> bool {
    let matrix = profile.transform_matrix(&ColorProfile::new_srgb()).v;
    let same_primaries =
        (0..3).all(|row| (0..3).all(|column| (matrix[row][column] - f64::from(row == column)).abs() < 0.005));
    let same_curve = |curve: &Option<moxcms::ToneReprCurve>| {
        curve.as_ref().and_then(|curve| curve.make_linear_evaluator().ok()).is_some_and(|curve| {
            [0.1, 0.3, 0.7].into_iter().all(|level: f64| {
                (Transfer::Srgb.gamma(curve.evaluate_value(level as f32).into()) - level).abs() < 0.004
            })
        })
    };
    same_primaries && [&profile.red_trc, &profile.green_trc, &profile.blue_trc].into_iter().all(same_curve)
}
