//! The extractor of Ly and Duong: colour, texture and shape, with no model.

mod blocks;
mod describe;
mod hsv;

use findspot_mining::{grid_edges, ward_among_neighbours};
use image::RgbImage;

use self::blocks::{BLOCK, Blocks};
pub(crate) use self::describe::{DIMENSIONS, metric};
pub use self::hsv::colour_histogram;
use crate::{Cores, Error, Extraction, Extractor, Features, Mask, Rect, Region};

/// Photos are reduced to this longer side.
const SIDE: u32 = 384;
/// Merging stops before it adds this much variance for each block of the photo.
const MAX_COST: f32 = 0.0045;
/// The most whose masks and vectors fit in 12 kB.
const MAX_REGIONS: usize = 8;

pub(crate) struct Correlogram;

impl Extractor for Correlogram {
    fn extract(&self, photo: &RgbImage, boxes: &[Rect], _: Cores) -> Extraction {
        let scale = (SIDE as f32 / photo.width().max(photo.height()) as f32).min(1.0);
        let side =
            |pixels: u32| ((pixels as f32 * scale / BLOCK as f32).round() as u32).max(1) * BLOCK as u32;
        let blocks = Blocks::of(&crate::resize(photo, side(photo.width()), side(photo.height())));
        let (columns, rows) = (blocks.columns, blocks.rows);

        let edges = grid_edges(columns, rows).map(|(a, b)| (a, b, 1.0));
        let tree = ward_among_neighbours(&mut blocks.features(), edges, 1.0);
        let count = tree.clusters_within(MAX_COST * (columns * rows) as f32).min(MAX_REGIONS);
        let masks = Mask::of_labels(columns as u8, rows as u8, &tree.cut(count));
        let (whole, descriptions) = describe::describe(&blocks, &masks);

        let describe_box = |rect: &Rect| {
            let mask = Mask::of_box(columns as u8, rows as u8, *rect);
            describe::describe(&blocks, &[mask]).1.remove(0)
        };
        let regions =
            masks.into_iter().zip(descriptions).map(|(mask, description)| Region { mask, description });
        Extraction { whole, regions: regions.collect(), boxes: boxes.iter().map(describe_box).collect() }
    }

    fn describe_text(&self, _: &str, _: Cores) -> Result<Vec<f32>, Error> {
        Err(Error::NoText(Features::Correlogram.name()))
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    fn regions(photo: &RgbImage) -> Vec<[f32; 4]> {
        Correlogram
            .extract(photo, &[], Cores::One)
            .regions
            .iter()
            .map(|region| region.mask.bounds().edges())
            .collect()
    }

    #[test]
    fn the_number_of_regions_follows_the_photo() {
        assert_eq!(regions(&RgbImage::from_pixel(160, 80, Rgb([40, 90, 200]))).len(), 1);
        let square =
            |x, y| if (40..80).contains(&x) && (20..60).contains(&y) { [220, 30, 30] } else { [40, 90, 200] };
        let found = regions(&RgbImage::from_fn(160, 80, |x, y| Rgb(square(x, y))));
        assert_eq!(found, [[0.0, 0.0, 1.0, 1.0], [0.25, 0.25, 0.5, 0.75]]);
    }

    #[test]
    fn texture_alone_parts_regions_and_the_wrap_of_hue_does_not() {
        let stripes = |x: u32, _| Rgb([if x < 80 { 120 } else { 40 + 160 * (x % 2) as u8 }; 3]);
        assert_eq!(regions(&RgbImage::from_fn(160, 80, stripes)).len(), 2);
        let reds = |x: u32, _| Rgb(if x < 80 { [220, 10, 0] } else { [220, 0, 10] });
        assert_eq!(regions(&RgbImage::from_fn(160, 80, reds)).len(), 1);
    }

    #[test]
    fn photos_of_any_shape_give_finite_vectors() {
        for (width, height) in [(1, 1), (5000, 1), (3, 900)] {
            let tiny = Rect::new([0.5, 0.5, 0.5001, 0.5001]).unwrap();
            let found = Correlogram.extract(&RgbImage::new(width, height), &[tiny], Cores::One);
            for description in [&found.whole, &found.regions[0].description, &found.boxes[0]] {
                assert!(
                    description.vector.len() == DIMENSIONS
                        && description.vector.iter().all(|value| value.is_finite())
                );
            }
        }
    }
}
