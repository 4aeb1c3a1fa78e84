//! Hue, saturation and value.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use image::RgbImage;

const HUES: usize = 12;
const LEVELS: usize = 3;
/// 12 hues × 3 saturations × 3 values.
pub(super) const BINS: usize = HUES * LEVELS * LEVELS;

/// A colour's bin and, since hue is circular, its hue and saturation as a point in the unit disc.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct Shade {
    pub bin: u8,
    /// In units of 1/127.
    pub disc: [i8; 2],
}

/// The shade of every colour, at five bits for each channel.
pub(super) struct Shades(Box<[Shade; 1 << 15]>);

impl Shades {
    pub fn get() -> &'static Self {
        static SHADES: LazyLock<Shades> = LazyLock::new(|| {
            let colour = |index: usize| [10, 5, 0].map(|shift| (index >> shift & 31) as f32 / 31.0);
            Shades(Box::new(std::array::from_fn(|index| shade(colour(index)))))
        });
        &SHADES
    }

    #[inline]
    pub fn of(&self, pixel: [u8; 3]) -> Shade {
        let [red, green, blue] = pixel.map(|byte| usize::from(byte >> 3));
        self.0[red << 10 | green << 5 | blue]
    }
}

fn shade([red, green, blue]: [f32; 3]) -> Shade {
    let value = red.max(green).max(blue);
    let chroma = (value - red.min(green).min(blue)).max(1e-9);
    let sixths = match value {
        _ if value == red => (green - blue) / chroma,
        _ if value == green => (blue - red) / chroma + 2.0,
        _ => (red - green) / chroma + 4.0,
    };
    let (hue, saturation) = ((sixths / 6.0).rem_euclid(1.0), chroma / value.max(1e-3));
    let level = |share: f32| ((share * LEVELS as f32) as usize).min(LEVELS - 1);
    // Bins are centred on the pure hues, so that red is not cut in two.
    let hue_bin = (hue * HUES as f32).round() as usize % HUES;
    Shade {
        bin: ((hue_bin * LEVELS + level(saturation)) * LEVELS + level(value)) as u8,
        disc: [(hue * TAU).cos(), (hue * TAU).sin()].map(|part| (part * saturation * 127.0).round() as i8),
    }
}

/// The share of a photo's pixels in each of 12 × 3 × 3 HSV bins: the classic baseline.
pub fn colour_histogram(photo: &RgbImage) -> Vec<f32> {
    let (mut counts, shades) = ([0u32; BINS], Shades::get());
    photo.pixels().for_each(|pixel| counts[usize::from(shades.of(pixel.0).bin)] += 1);
    counts.iter().map(|&count| count as f32 / photo.pixels().len() as f32).collect()
}
