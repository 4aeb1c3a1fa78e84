//! Smoothed colour and texture at a scale chosen for each point, as in Blobworld (Carson et al.).

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use image::RgbImage;

use crate::colour::lab;

/// Points lie this many pixels apart.
pub(super) const STRIDE: usize = 2;
/// Scale `k`, from 1, is a Gaussian window of `k / 2` pixels.
const SCALES: usize = 7;
/// The scale is the first at which polarity has stopped changing by this much.
const STEADY: f32 = 0.02;
/// Below this mean contrast a point is plain, and takes the finest scale.
const PLAIN: f32 = 0.1;

/// What is smoothed: colour, the gradient, its second moments, and its size in four directions.
type Moments = [f32; 12];

/// One point at one scale.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub colour: [f32; 3],
    /// Each from zero to about one.
    pub contrast: f32,
    /// How far the gradients share one line.
    pub anisotropy: f32,
    /// How far they also point the same way along it, as at an edge and not in stripes.
    pub polarity: f32,
}

impl Look {
    fn of(&[lightness, a, b, dx, dy, xx, xy, yy, ref sizes @ ..]: &Moments) -> Self {
        let (sum, gap) = (xx + yy, (xx - yy).hypot(2.0 * xy));
        let angle = (2.0 * xy).atan2(xx - yy) / 2.0;
        // The mean size of the gradient along that angle, between the two nearest directions.
        let place = angle / PI * 4.0 + 4.0;
        let (before, after) = (sizes[place as usize % 4], sizes[(place as usize + 1) % 4]);
        let (size, (sine, cosine)) = (before + place.fract() * (after - before), angle.sin_cos());
        Self {
            colour: [lightness, a, b],
            contrast: (2.0 * sum.sqrt()).min(1.0),
            anisotropy: 2.0 * gap / (sum + gap + 1e-8),
            polarity: ((dx * cosine + dy * sine).abs() / (size + 1e-6)).min(1.0),
        }
    }
}

/// One for every [`STRIDE`]th pixel each way. The sides of `photo` are multiples of that.
pub(super) fn looks(photo: &RgbImage) -> Vec<Look> {
    let (width, height) = (photo.width() as usize, photo.height() as usize);
    let colours: Vec<[f32; 3]> = photo.pixels().map(|pixel| lab(pixel.0)).collect();
    let moments = |pixel: usize| {
        let (x, y, [lightness, a, b]) = (pixel % width, pixel / width, colours[pixel]);
        // Over a square of four pixels, which favours no diagonal.
        let (right, down) = (usize::from(x + 1 < width), if y + 1 < height { width } else { 0 });
        let [beside, below, across] = [right, down, right + down].map(|step| colours[pixel + step][0]);
        let (dx, dy) =
            ((beside + across - lightness - below) / 200.0, (below + across - lightness - beside) / 200.0);
        let (rising, falling) = ((dx + dy) * FRAC_1_SQRT_2, (dy - dx) * FRAC_1_SQRT_2);
        [lightness, a, b, dx, dy, dx * dx, dx * dy, dy * dy, dx.abs(), rising.abs(), dy.abs(), falling.abs()]
    };
    let moments: Vec<Moments> = (0..colours.len()).map(moments).collect();
    let at_scale = |scale: usize| {
        let looks: Vec<Look> =
            blur(&moments, width, scale as f32 / 2.0, STRIDE).iter().map(Look::of).collect();
        let polarities: Vec<[f32; 1]> = looks.iter().map(|look| [look.polarity]).collect();
        (looks, blur(&polarities, width / STRIDE, scale as f32 / STRIDE as f32, 1))
    };
    let scales: Vec<(Vec<Look>, Vec<[f32; 1]>)> = (1..=SCALES).map(at_scale).collect();
    let chosen = |point: usize| {
        let is_plain =
            scales.iter().map(|(looks, _)| looks[point].contrast).sum::<f32>() < PLAIN * SCALES as f32;
        let is_steady =
            |scale: &usize| (scales[*scale].1[point][0] - scales[scale - 1].1[point][0]).abs() < STEADY;
        scales[if is_plain { 0 } else { (1..SCALES).find(is_steady).unwrap_or(SCALES - 1) }].0[point]
    };
    (0..scales[0].0.len()).map(chosen).collect()
}

/// A Gaussian blur, taken at every `stride`th place each way. The edges repeat.
fn blur<const N: usize>(values: &[[f32; N]], width: usize, sigma: f32, stride: usize) -> Vec<[f32; N]> {
    let (height, radius) = (values.len() / width, (2.5 * sigma).ceil() as usize);
    let mut taps: Vec<f32> =
        (0..=2 * radius).map(|tap| (-0.5 * (tap.abs_diff(radius) as f32 / sigma).powi(2)).exp()).collect();
    let total: f32 = taps.iter().sum();
    taps.iter_mut().for_each(|tap| *tap /= total);
    let (mut blurred, mut line) = (Vec::new(), vec![[0.0; N]; width + 2 * radius]);
    for y in (0..height).step_by(stride) {
        line.fill([0.0; N]);
        for (tap, &weight) in taps.iter().enumerate() {
            let row = &values[(y + tap).saturating_sub(radius).min(height - 1) * width..][..width];
            findspot_mining::vector::add_scaled(
                line[radius..][..width].as_flattened_mut(),
                row.as_flattened(),
                weight,
            );
        }
        let (first, last) = (line[radius], line[radius + width - 1]);
        line[..radius].fill(first);
        line[radius + width..].fill(last);
        let across = |window: &[[f32; N]]| {
            window
                .iter()
                .zip(&taps)
                .fold([0.0; N], |sum, (value, weight)| std::array::from_fn(|at| sum[at] + weight * value[at]))
        };
        blurred.extend(line.windows(taps.len()).step_by(stride).map(across));
    }
    blurred
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn edges_stripes_checks_and_plain_ground_differ_as_they_should() {
        let middle = |is_light: fn(u32, u32) -> bool| {
            looks(&RgbImage::from_fn(64, 64, |x, y| Rgb([40 + 160 * u8::from(is_light(x, y)); 3])))
                [16 * 32 + 16]
        };
        let (plain, edge) = (middle(|_, _| true), middle(|x, _| x > 32));
        let (stripes, checks) =
            (middle(|x, y| (x + y) / 3 % 2 == 0), middle(|x, y| (x / 2 + y / 2) % 2 == 0));
        assert!(plain.contrast == 0.0 && [edge, stripes, checks].iter().all(|look| look.contrast > 0.3));
        assert!(edge.polarity > 0.95 && stripes.polarity < 0.2);
        assert!(edge.anisotropy > 0.95 && stripes.anisotropy > 0.95 && checks.anisotropy < 0.2);
        assert!((40.0..60.0).contains(&stripes.colour[0]), "stripes are smoothed to their mean colour");
    }
}
