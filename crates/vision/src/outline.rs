//! From masks on a coarse grid to regions whose borders follow the photo's edges.
//!
//! Each region's mask is blurred, weighted by how typical each pixel's colour is of the region, and
//! spread by a filter that stops at edges. A pixel goes to the region that is strongest there.

use std::collections::VecDeque;

use findspot_mining::vector::squared_distance;
use image::RgbImage;

use crate::Mask;
use crate::colour::lab;

/// The longer side at which borders are found.
const WORKING_SIDE: f32 = 320.0;
const ROUNDS: usize = 3;
/// How far a mask is blurred, in cells.
const BLUR: f32 = 0.3;
/// How far a region spreads over even colour, in pixels.
const REACH: f32 = 12.0;
/// The L\*a\*b\* difference that holds a region back as much as `REACH` pixels do.
const EDGE: f32 = 20.0;
/// How much a region's size adds to its claim on a colour.
const SIZE_BIAS: f32 = 0.3;
/// The share of its mask's area that a region keeps at least, and the attempts to bring that about.
const MIN_KEPT: f32 = 0.3;
const MAX_BOOSTS: usize = 40;
/// Bins on each axis of the colour models.
const LEVELS: usize = 10;

/// The region of every point of a photo. Each region is connected.
pub struct Outlines {
    width: usize,
    height: usize,
    labels: Vec<usize>,
}

impl Outlines {
    /// The lines around the regions, counted from zero, that are `wanted`.
    pub fn rings(&self, wanted: impl Fn(usize) -> bool) -> Vec<crate::Ring> {
        crate::contour::rings(self.width, self.height, |point| wanted(self.labels[point]))
    }

    /// The region of each pixel, row by row, at any size, with borders smoothed between points.
    pub fn at_size(&self, width: u32, height: u32) -> Vec<usize> {
        // The three nearest points along one axis, weighted by a quadratic B-spline.
        let taps = |pixels: u32, points: usize| -> Vec<[(usize, f32); 3]> {
            let at = |pixel| {
                let place = (pixel as f32 + 0.5) * points as f32 / pixels as f32;
                let (nearest, past) = (place as usize, place.fract());
                let (before, after) = (0.5 * (1.0 - past).powi(2), 0.5 * past * past);
                [(nearest.max(1) - 1, before), (nearest, 1.0 - before - after), (nearest + 1, after)]
                    .map(|(point, weight)| (point.min(points - 1), weight))
            };
            (0..pixels).map(at).collect()
        };
        let (across, mut labels) = (taps(width, self.width), Vec::new());
        for down in taps(height, self.height) {
            labels.extend(across.iter().map(|across| {
                let votes = down.map(|(y, a)| across.map(|(x, b)| (self.labels[y * self.width + x], a * b)));
                let votes = votes.as_flattened();
                let support =
                    |label| votes.iter().filter(|vote| vote.0 == label).map(|vote| vote.1).sum::<f32>();
                let nearest = votes[4].0;
                let rivals = votes.iter().map(|vote| vote.0).filter(|&label| label != nearest);
                rivals.fold(nearest, |best, label| if support(label) > support(best) { label } else { best })
            }));
        }
        labels
    }
}

/// Finds the borders between `masks`, of which there is at least one, in `photo`.
pub fn outlines(photo: &RgbImage, masks: &[Mask]) -> Outlines {
    let (columns, rows) = masks[0].grid();
    let scale = WORKING_SIDE / photo.width().max(photo.height()) as f32;
    // A very long photo is widened, or its regions would be narrower than the blur.
    let side =
        |pixels: u32, cells: usize| ((pixels as f32 * scale).max(WORKING_SIDE / 2.0) as usize).max(2 * cells);
    let (width, height) = (side(photo.width(), columns), side(photo.height(), rows));
    let working = crate::resize(photo, width as u32, height as u32);
    let colours: Vec<[f32; 3]> = working.pixels().map(|pixel| lab(pixel.0)).collect();
    let cell_of = |pixel: usize| pixel / width * rows / height * columns + pixel % width * columns / width;

    let blur_reach = BLUR * WORKING_SIDE / columns.max(rows) as f32;
    let blur = Spread::new(width, height, |_, _| 1.0 / blur_reach);
    let blurred = |mask: &Mask| {
        let mut plane: Vec<f32> = (0..colours.len()).map(|pixel| mask.holds(cell_of(pixel)).into()).collect();
        blur.apply(&mut plane);
        plane
    };
    let priors: Vec<Vec<f32>> = masks.iter().map(blurred).collect();
    let spread = Spread::new(width, height, |a, b| {
        1.0 / REACH + squared_distance(&colours[a], &colours[b]).sqrt() / EDGE
    });
    let bins: Vec<usize> = colours.iter().map(colour_bin).collect();
    let mut planes = priors.clone();
    for _ in 0..ROUNDS {
        for (plane, prior) in planes.iter_mut().zip(&priors) {
            weigh_by_colour(plane, prior, &bins);
        }
        share_out(&mut planes);
        planes.iter_mut().for_each(|plane| spread.apply(plane));
    }
    let mut labels = strongest(&planes);
    // A region that looks like its surroundings is strengthened until it can be seen.
    for _ in 0..MAX_BOOSTS {
        let mut kept = vec![0.0; masks.len()];
        labels.iter().for_each(|&label| kept[label] += 1.0 / labels.len() as f32);
        let faint: Vec<usize> =
            (0..masks.len()).filter(|&label| kept[label] < MIN_KEPT * masks[label].area()).collect();
        if faint.is_empty() {
            break;
        }
        faint.iter().for_each(|&label| {
            planes[label].iter_mut().zip(&priors[label]).for_each(|(share, prior)| *share *= 1.0 + prior)
        });
        labels = strongest(&planes);
    }
    Outlines { width, height, labels: keep_largest_pieces(&labels, width, masks.len()) }
}

/// For each pixel, the plane with the highest value.
fn strongest(planes: &[Vec<f32>]) -> Vec<usize> {
    let mut best = vec![(f32::MIN, 0); planes[0].len()];
    for (label, plane) in planes.iter().enumerate() {
        best.iter_mut()
            .zip(plane)
            .filter(|(best, share)| **share > best.0)
            .for_each(|(best, &share)| *best = (share, label));
    }
    best.into_iter().map(|(_, label)| label).collect()
}

fn colour_bin(&[lightness, a, b]: &[f32; 3]) -> usize {
    let level = |share: f32| ((share * LEVELS as f32) as usize).min(LEVELS - 1);
    // Grey lies in the middle of a bin, not between two.
    (level(lightness / 100.0) * LEVELS + level(a / 100.0 + 0.45)) * LEVELS + level(b / 100.0 + 0.45)
}

/// Replaces a region's share of each pixel by its prior times the likelihood of the pixel's colour.
fn weigh_by_colour(plane: &mut [f32], prior: &[f32], bins: &[usize]) {
    let mut histogram = [0f32; LEVELS * LEVELS * LEVELS];
    plane.iter().zip(bins).for_each(|(share, &bin)| histogram[bin] += share * share);
    let total = histogram.iter().sum::<f32>() + 1e-6;
    // Not quite normalised: a colour that two regions share leans to the larger, which is most
    // often the background that a small region's cells have caught a strip of.
    let likelihoods = histogram.map(|weight| (weight / total + 1e-3) * total.powf(SIZE_BIAS));
    for ((share, prior), &bin) in plane.iter_mut().zip(prior).zip(bins) {
        *share = (*share * prior).sqrt() * prior.sqrt() * likelihoods[bin] + 1e-12;
    }
}

/// Scales the planes to sum to one at each pixel.
fn share_out(planes: &mut [Vec<f32>]) {
    let mut totals = vec![0.0; planes[0].len()];
    planes.iter().for_each(|plane| findspot_mining::vector::add_scaled(&mut totals, plane, 1.0));
    planes
        .iter_mut()
        .for_each(|plane| plane.iter_mut().zip(&totals).for_each(|(share, total)| *share /= total));
}

/// A recursive blur that weakens with the distance between neighbouring pixels (the domain
/// transform of Gastal and Oliveira).
struct Spread {
    width: usize,
    /// How much each pixel shares with the one to its left.
    across: Vec<f32>,
    /// How much each pixel shares with the one above it.
    down: Vec<f32>,
}

impl Spread {
    fn new(width: usize, height: usize, distance: impl Fn(usize, usize) -> f32) -> Self {
        let link =
            |pixel: usize, other: Option<usize>| other.map_or(0.0, |other| (-distance(pixel, other)).exp());
        let pixels = 0..width * height;
        Self {
            width,
            across: pixels.clone().map(|pixel| link(pixel, (pixel % width > 0).then(|| pixel - 1))).collect(),
            down: pixels.map(|pixel| link(pixel, pixel.checked_sub(width))).collect(),
        }
    }

    fn apply(&self, plane: &mut [f32]) {
        // The floor keeps slow denormals away.
        let pull = |value: f32, towards: f32, link: f32| (value + link * (towards - value)).max(1e-12);
        for (step, links) in [(1, &self.across), (self.width, &self.down)] {
            for pixel in step..plane.len() {
                plane[pixel] = pull(plane[pixel], plane[pixel - step], links[pixel]);
            }
            for pixel in (step..plane.len()).rev() {
                plane[pixel - step] = pull(plane[pixel - step], plane[pixel], links[pixel]);
            }
        }
    }
}

/// Keeps each label's largest connected piece and grows those over the rest.
fn keep_largest_pieces(labels: &[usize], width: usize, count: usize) -> Vec<usize> {
    let around = |pixel: usize| {
        let left = (!pixel.is_multiple_of(width)).then(|| pixel - 1);
        let right = (pixel % width + 1 < width).then_some(pixel + 1);
        let below = (pixel + width < labels.len()).then_some(pixel + width);
        [left, right, pixel.checked_sub(width), below].into_iter().flatten()
    };
    let mut largest = vec![Vec::new(); count];
    let mut seen = vec![false; labels.len()];
    for start in 0..labels.len() {
        if std::mem::replace(&mut seen[start], true) {
            continue;
        }
        let (mut piece, mut next) = (vec![start], 0);
        while let Some(&pixel) = piece.get(next) {
            piece.extend(around(pixel).filter(|&other| {
                labels[other] == labels[start] && !std::mem::replace(&mut seen[other], true)
            }));
            next += 1;
        }
        if piece.len() > largest[labels[start]].len() {
            largest[labels[start]] = piece;
        }
    }
    let mut kept = vec![None; labels.len()];
    let mut front: VecDeque<usize> = largest.into_iter().flatten().collect();
    front.iter().for_each(|&pixel| kept[pixel] = Some(labels[pixel]));
    while let Some(pixel) = front.pop_front() {
        for other in around(pixel) {
            if kept[other].is_none() {
                kept[other] = kept[pixel];
                front.push_back(other);
            }
        }
    }
    kept.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn a_blocky_mask_snaps_to_a_disc() {
        let in_disc = |x: f32, y: f32| (x - 150.0).hypot(y - 130.0) < 75.0;
        let mut rng = fastrand::Rng::with_seed(1);
        let photo = RgbImage::from_fn(420, 280, |x, y| {
            Rgb(if in_disc(x as f32, y as f32) { [200, 60, 40] } else { [60, 120, 70] }
                .map(|value| value + rng.u8(..30)))
        });
        let cell_in_disc =
            |cell: usize| in_disc((cell % 14) as f32 * 30.0 + 15.0, (cell / 14) as f32 * 20.0 + 10.0);
        let masks = [Mask::from_fn(14, 14, |cell| !cell_in_disc(cell)), Mask::from_fn(14, 14, cell_in_disc)];
        let wrong = |labels: &dyn Fn(usize) -> bool| {
            (0..420 * 280)
                .filter(|&pixel| labels(pixel) != in_disc((pixel % 420) as f32, (pixel / 420) as f32))
                .count()
        };
        let labels = outlines(&photo, &masks).at_size(420, 280);
        let on_the_grid = wrong(&|pixel| cell_in_disc(pixel / 420 / 20 * 14 + pixel % 420 / 30));
        assert!(wrong(&|pixel| labels[pixel] == 1) * 8 < on_the_grid);
    }

    #[test]
    fn every_region_is_one_piece_in_a_photo_of_any_shape() {
        let mut rng = fastrand::Rng::with_seed(2);
        let stripes: Vec<Mask> =
            (0..5).map(|stripe| Mask::from_fn(5, 5, |cell| cell % 5 == stripe)).collect();
        for (width, height) in [(1, 1), (3000, 2), (2, 3000), (200, 150)] {
            let photo = RgbImage::from_fn(width, height, |_, _| Rgb([rng.u8(..), rng.u8(..), rng.u8(..)]));
            let Outlines { width, height, labels } = outlines(&photo, &stripes);
            let mut pieces: Vec<usize> = (0..labels.len()).collect();
            let joined: Vec<_> =
                findspot_mining::grid_edges(width, height).filter(|&(a, b)| labels[a] == labels[b]).collect();
            while joined.iter().any(|&(a, b)| pieces[a] != pieces[b]) {
                for &(a, b) in joined.iter().chain(joined.iter().rev()) {
                    (pieces[a], pieces[b]) = (pieces[a].min(pieces[b]), pieces[a].min(pieces[b]));
                }
            }
            let mut found: Vec<usize> =
                (0..labels.len()).filter(|&at| pieces[at] == at).map(|at| labels[at]).collect();
            found.sort_unstable();
            assert_eq!(found, [0, 1, 2, 3, 4]);
        }
    }
}
