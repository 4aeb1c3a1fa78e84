//! Colour as people see it.

use std::sync::LazyLock;

/// CIE L\*a\*b\* under D65, from sRGB.
pub(crate) fn lab(pixel: [u8; 3]) -> [f32; 3] {
    static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| match byte as f32 / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        })
    });
    // sRGB to XYZ, each row divided by the white point.
    const XYZ: [[f32; 3]; 3] =
        [[0.43395, 0.37621, 0.18984], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]];
    let [red, green, blue] = pixel.map(|byte| LINEAR[usize::from(byte)]);
    let [x, y, z] = XYZ.map(|[r, g, b]| match r * red + g * green + b * blue {
        dark @ ..=0.008856 => 7.787 * dark + 16.0 / 116.0,
        value => value.cbrt(),
    });
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

/// The centres of four bins on each of L\*, a\* and b\*, closest around grey, where most pixels lie.
const CENTRES: [[f32; 4]; 3] =
    [[10.0, 35.0, 60.0, 85.0], [-20.0, -3.0, 8.0, 35.0], [-25.0, -3.0, 12.0, 40.0]];

/// The weight of colours in each of 4 × 4 × 4 bins.
pub(crate) type Histogram = [f32; 64];

/// The eight bins around a colour and its share in each, so that a slight change moves little weight.
pub(crate) fn bins(colour: [f32; 3]) -> [(usize, f32); 8] {
    let places: [(usize, f32); 3] = std::array::from_fn(|axis| {
        let centres = CENTRES[axis];
        let lower = centres[1..3].iter().filter(|&&centre| centre <= colour[axis]).count();
        (lower, ((colour[axis] - centres[lower]) / (centres[lower + 1] - centres[lower])).clamp(0.0, 1.0))
    });
    std::array::from_fn(|corner| {
        places.iter().enumerate().fold((0, 1.0), |(bin, share), (axis, &(lower, beyond))| {
            let upper = corner >> axis & 1;
            (bin * 4 + lower + upper, share * if upper == 1 { beyond } else { 1.0 - beyond })
        })
    })
}

/// A colour histogram in 32 bytes: the square root of each bin's share, in four bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Palette(pub [u8; 32]);

impl Palette {
    pub(crate) fn of(histogram: &Histogram) -> Self {
        let peak = histogram.iter().fold(1e-20f32, |peak, &weight| peak.max(weight));
        let level = |bin: usize| ((histogram[bin] / peak).sqrt() * 15.0).round() as u8;
        Self(std::array::from_fn(|at| level(2 * at) | level(2 * at + 1) << 4))
    }

    /// The Bhattacharyya coefficient: one for the same colours, zero for none in common.
    pub fn overlap(&self, other: &Self) -> f32 {
        let dot = |a: &Self, b: &Self| {
            let products =
                a.0.iter()
                    .zip(b.0)
                    .map(|(a, b)| u32::from((a & 15) * (b & 15)) + u32::from((a >> 4) * (b >> 4)));
            products.sum::<u32>() as f32
        };
        dot(self, other) / (dot(self, self) * dot(other, other)).sqrt().max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lab_matches_the_published_values_of_the_srgb_corners() {
        let cases = [
            ([255, 255, 255], [100.0, 0.0, 0.0]),
            ([0, 0, 0], [0.0, 0.0, 0.0]),
            ([255, 0, 0], [53.24, 80.09, 67.20]),
            ([0, 255, 0], [87.74, -86.18, 83.18]),
            ([0, 0, 255], [32.30, 79.19, -107.86]),
        ];
        for (pixel, expected) in cases {
            assert!(lab(pixel).iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.05), "{pixel:?}");
        }
    }

    #[test]
    fn palettes_overlap_as_far_as_they_share_colours() {
        let palette = |pixels: &[[u8; 3]]| {
            let mut histogram = [0.0; 64];
            pixels
                .iter()
                .flat_map(|&pixel| bins(lab(pixel)))
                .for_each(|(bin, share)| histogram[bin] += share);
            assert!((histogram.iter().sum::<f32>() - pixels.len() as f32).abs() < 1e-4);
            Palette::of(&histogram)
        };
        let (red, green) = ([220, 20, 20], [20, 150, 20]);
        assert!(palette(&[red]).overlap(&palette(&[[215, 22, 25]])) > 0.98);
        assert!((palette(&[red]).overlap(&palette(&[red, green])) - 0.5f32.sqrt()).abs() < 0.05);
        assert_eq!(palette(&[red]).overlap(&palette(&[green])), 0.0);
    }
}
