//! The extractor of Liu, Chen and Zhang: Blobworld's regions, each described by 32 numbers.

mod texture;

use std::f32::consts::PI;

use findspot_mining::{Mixture, components, grid_edges};
use image::RgbImage;

use self::texture::{Look, STRIDE};
use crate::{Cores, Description, Error, Extraction, Extractor, Features, Mask, Metric, Rect, Region};

/// A colour histogram, then three values of texture and two of shape.
pub(crate) const DIMENSIONS: usize = COLOURS + 5;
const COLOURS: usize = 27;
/// The borders between the three bins on each of L\*, a\* and b\*.
const BORDERS: [[f32; 2]; 3] = [[35.0, 65.0], [-7.0, 9.0], [-7.0, 15.0]];
/// Photos are reduced to about this many points.
const POINTS: f32 = 6144.0;
/// The mixture is fitted to one in this many.
const THINNING: usize = 5;
const MAX_GAUSSIANS: usize = 5;
const MIN_VARIANCE: f32 = 4e-4;
/// A connected part with less of the photo joins a neighbour.
const MIN_AREA: f32 = 0.015;
/// The most whose masks fit in 12 kB.
const MAX_REGIONS: usize = 12;

pub(crate) fn metric() -> Metric {
    Metric::Euclidean { weights: [&[0.7; COLOURS][..], &[1.8, 1.8, 1.8, 0.25, 0.25]].concat() }
}

pub(crate) struct Blobworld;

impl Extractor for Blobworld {
    fn extract(&self, photo: &RgbImage, boxes: &[Rect], _: Cores) -> Extraction {
        let scale = (POINTS / (photo.width() as f32 * photo.height() as f32)).sqrt().min(1.0 / STRIDE as f32);
        let [columns, rows] =
            [photo.width(), photo.height()].map(|pixels| (pixels as f32 * scale).max(1.0) as u8);
        let [width, height] = [columns, rows].map(|points| u32::from(points) * STRIDE as u32);
        let looks = texture::looks(&crate::resize(photo, width, height));
        let masks = Mask::of_labels(columns, rows, &segment(&looks, columns.into(), rows.into()));
        Extraction {
            whole: describe(&looks, &Mask::from_fn(columns, rows, |_| true)),
            regions: masks
                .into_iter()
                .map(|mask| Region { description: describe(&looks, &mask), mask })
                .collect(),
            boxes: boxes.iter().map(|&rect| describe(&looks, &Mask::of_box(columns, rows, rect))).collect(),
        }
    }

    fn describe_text(&self, _: &str, _: Cores) -> Result<Vec<f32>, Error> {
        Err(Error::NoText(Features::Blobworld.name()))
    }
}

/// Each point's region.
fn segment(looks: &[Look], columns: usize, rows: usize) -> Vec<usize> {
    let point = |(at, look): (usize, &Look)| {
        let (x, y) = ((at % columns) as f32 / columns as f32, (at / columns) as f32 / rows as f32);
        let ([lightness, a, b], contrast) = (look.colour.map(|value| value / 60.0), look.contrast);
        // Direction means nothing where there is no contrast.
        [lightness, a, b, contrast, look.anisotropy * contrast, look.polarity * contrast, x / 4.0, y / 4.0]
    };
    let points: Vec<[f32; 8]> = looks.iter().enumerate().map(point).collect();
    let mixture = Mixture::shortest(
        &points.iter().step_by(THINNING).copied().collect::<Vec<_>>(),
        MAX_GAUSSIANS,
        MIN_VARIANCE,
    );
    let labels: Vec<usize> = points.iter().map(|point| mixture.component_of(point)).collect();
    let majority = |at: usize| {
        let (around, mut votes) =
            (|place: usize, size: usize| place.saturating_sub(1)..(place + 2).min(size), [0; MAX_GAUSSIANS]);
        around(at / columns, rows)
            .for_each(|y| around(at % columns, columns).for_each(|x| votes[labels[y * columns + x]] += 1));
        (0..MAX_GAUSSIANS).max_by_key(|&label| (votes[label], label == labels[at])).unwrap_or_default()
    };
    let labels: Vec<usize> = (0..labels.len()).map(majority).collect();
    let parts = components(labels.len(), grid_edges(columns, rows).filter(|&(a, b)| labels[a] == labels[b]));

    let mut sizes = vec![0; parts.len()];
    parts.iter().for_each(|&part| sizes[part] += 1);
    let mut kept: Vec<usize> = (0..sizes.len()).collect();
    kept.sort_by_key(|&part| std::cmp::Reverse(sizes[part]));
    kept.truncate(
        kept.partition_point(|&part| sizes[part] as f32 >= MIN_AREA * parts.len() as f32)
            .clamp(1, MAX_REGIONS),
    );
    // The kept parts grow over the rest, a step at a time, so each stays connected.
    let mut regions: Vec<Option<usize>> =
        parts.iter().map(|part| kept.iter().position(|kept| kept == part)).collect();
    let mut open: Vec<(usize, usize)> =
        grid_edges(columns, rows).flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    while regions.contains(&None) {
        open.retain(|&(_, to)| regions[to].is_none());
        let steps: Vec<(usize, Option<usize>)> = open.iter().map(|&(from, to)| (to, regions[from])).collect();
        steps.into_iter().for_each(|(to, region)| regions[to] = regions[to].or(region));
    }
    regions.into_iter().flatten().collect()
}

fn describe(looks: &[Look], mask: &Mask) -> Description {
    let ((columns, rows), mut vector) = (mask.grid(), vec![0.0; DIMENSIONS]);
    let (mut moments, mut perimeter, mut count) = ([0f64; 5], 0.0, 0.0);
    for cell in mask.cells() {
        let (Look { colour, contrast, anisotropy, polarity }, x, y) =
            (looks[cell], cell % columns, cell / columns);
        let bin = colour.iter().zip(BORDERS).fold(0, |bin, (value, borders)| {
            3 * bin + borders.iter().filter(|border| value > border).count()
        });
        vector[bin] += 1.0;
        [contrast, anisotropy * contrast, polarity * contrast]
            .iter()
            .zip(&mut vector[COLOURS..])
            .for_each(|(value, sum)| *sum += value);
        let inner = [x + 1 < columns && mask.holds(cell + 1), y + 1 < rows && mask.holds(cell + columns)];
        (perimeter, count) =
            (perimeter + 4.0 - 2.0 * (f32::from(inner[0]) + f32::from(inner[1])), count + 1.0);
        moments = std::array::from_fn(|at| moments[at] + [x, y, x * x, x * y, y * y][at] as f64);
    }
    vector.iter_mut().for_each(|sum| *sum /= count);
    // As roots, so that the one main colour does not drown the others.
    vector[..COLOURS].iter_mut().for_each(|share| *share = share.sqrt());
    // The eccentricity of the ellipse with the same moments; a cell itself has a variance of a twelfth.
    let [x, y, xx, xy, yy] = moments.map(|sum| sum / f64::from(count));
    let (xx, xy, yy) = (xx - x * x + 1.0 / 12.0, xy - x * y, yy - y * y + 1.0 / 12.0);
    let gap = (xx - yy).hypot(2.0 * xy);
    vector[DIMENSIONS - 2] = (2.0 * gap / (xx + yy + gap)).sqrt() as f32;
    vector[DIMENSIONS - 1] = 2.0 * (PI * count).sqrt() / perimeter;
    Description { vector, ..Description::default() }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn colour_and_texture_each_make_a_region_with_the_right_description() {
        let photo = RgbImage::from_fn(192, 128, |x, y| match (x, y) {
            (20..80, 50..80) => Rgb([220, 30, 30]),
            (120.., _) => Rgb([if (x + y) / 3 % 2 == 0 { 60 } else { 190 }; 3]),
            _ => Rgb([125; 3]),
        });
        let regions = Blobworld.extract(&photo, &[], Cores::One).regions;
        let vector_of = |edges| {
            let wanted = Rect::new(edges).unwrap();
            &regions
                .iter()
                .find(|region| region.mask.bounds().overlap(wanted) > 0.7)
                .unwrap()
                .description
                .vector
        };
        let (slab, stripes) = (
            vector_of([20.0 / 192.0, 50.0 / 128.0, 80.0 / 192.0, 80.0 / 128.0]),
            vector_of([0.625, 0.0, 1.0, 1.0]),
        );
        // Medium lightness, with high a* and b*. A rectangle of two by one has the eccentricity √3 / 2.
        assert!(
            slab[9 + 2 * 3 + 2] > 0.95
                && slab[COLOURS] < 0.1
                && (slab[30] - 0.866).abs() < 0.04
                && slab[31] > 0.8
        );
        assert!(stripes[9 + 3 + 1] > 0.8 && stripes[COLOURS] > 0.5);
        assert!((regions.iter().map(|region| region.mask.area()).sum::<f32>() - 1.0).abs() < 1e-5);
    }

    #[test]
    fn photos_of_any_shape_give_finite_vectors() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (width, height) in [(1, 1), (5000, 1), (3, 900), (300, 300)] {
            let noise = RgbImage::from_fn(width, height, |_, _| Rgb([rng.u8(..), rng.u8(..), rng.u8(..)]));
            let found =
                Blobworld.extract(&noise, &[Rect::new([0.5, 0.5, 0.5001, 0.5001]).unwrap()], Cores::One);
            let descriptions = found.regions.iter().map(|region| &region.description).chain(&found.boxes);
            assert!(
                descriptions
                    .flat_map(|description| &description.vector)
                    .all(|value| (0.0..=1.0).contains(value))
            );
        }
    }
}
