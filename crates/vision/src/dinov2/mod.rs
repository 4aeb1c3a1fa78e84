//! DINOv2-small: search by example at a third of SigLIP 2's work, without text.

mod convert;
mod positions;

use findspot_mining::vector::{add_scaled, mean, normalize};
use image::RgbImage;

use crate::model::Array;
use crate::patches::{Grid, Parts, Pass, PatchColours, Tower};
use crate::pool::Pool;
use crate::{Cores, Error, Extraction, Extractor, Features, Kernel, Metric, ModelStore, Rect};

pub(crate) const WIDTH: usize = 384;
const PATCH: usize = 14;
const MAX_PATCHES: usize = 256;
/// Longer photos are squeezed, so that the short side keeps four patches.
const MAX_ASPECT: f32 = 16.0;
/// Where the merging of patches into regions stops.
const MAX_COST: f32 = 1.5;
/// The weight of the patches' mean beside the class token, in the whole photo's vector. Boxes are
/// compared with that vector too, and the class token alone is unlike any patch.
const PATCHES_IN_WHOLE: f32 = 1.5;
/// The weight of the class token in the vector of a region or a box.
const CLASS_IN_PART: f32 = 0.25;

pub(crate) fn metric() -> Metric {
    Metric::centred_on(include_bytes!("usual_means.bin"))
}

pub(crate) struct Dinov2 {
    /// The class token, which sums up the photo, as it enters the tower.
    class: Array<f32>,
    positions: Array<f32>,
    tower: Tower<WIDTH>,
    passes: Pool<Pass>,
}

impl Dinov2 {
    pub fn load(store: &ModelStore) -> Result<Self, Error> {
        let kernel = Kernel::chosen()?;
        store.load(&convert::MODEL, |packed| {
            Ok(Self {
                class: packed.array("image.class", WIDTH)?,
                positions: packed.array("image.positions", positions::TRAINED_SIDE.pow(2) * WIDTH)?,
                tower: Tower::map(packed, PATCH, kernel)?,
                passes: Pool::default(),
            })
        })
    }
}

impl Extractor for Dinov2 {
    fn extract(&self, photo: &RgbImage, boxes: &[Rect], cores: Cores) -> Extraction {
        let grid = grid_for(photo.width(), photo.height());
        let pixels = grid.scale(photo);
        let colours = PatchColours::of(&pixels, grid);
        self.passes.lend(|pass| {
            let (class, patches) = pass.tokens.take((1 + grid.patches()) * WIDTH).split_at_mut(WIDTH);
            class.copy_from_slice(&self.class);
            positions::interpolate(&self.positions, grid, patches);
            self.tower.encode(&pixels, grid, pass, cores);

            let (class, patches) = pass.finished.split_at(WIDTH);
            let masks = pass.segmenter.segment::<{ 2 * WIDTH }>(grid, patches, &colours, MAX_COST);
            let parts = Parts::new(grid, masks, boxes);
            let mut vectors = class.to_vec();
            add_scaled(&mut vectors, &mean(patches.chunks_exact(WIDTH)), PATCHES_IN_WHOLE);
            parts.append_means(patches, &mut vectors);
            vectors.chunks_exact_mut(WIDTH).skip(1).for_each(|part| add_scaled(part, class, CLASS_IN_PART));
            vectors.chunks_exact_mut(WIDTH).for_each(normalize);
            parts.into_extraction(vectors.chunks_exact(WIDTH).map(|vector| (vector, 0.0)), &colours)
        })
    }

    fn describe_text(&self, _: &str, _: Cores) -> Result<Vec<f32>, Error> {
        Err(Error::NoText(Features::Dinov2.name()))
    }
}

/// Nearly `MAX_PATCHES`, in about the photo's shape.
fn grid_for(width: u32, height: u32) -> Grid {
    let aspect = (width.max(height) as f32 / width.min(height) as f32).min(MAX_ASPECT);
    let short = (MAX_PATCHES as f32 / aspect).sqrt().round() as usize;
    let long = MAX_PATCHES / short;
    let (columns, rows) = if width < height { (short, long) } else { (long, short) };
    Grid { columns, rows, side: PATCH }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_grid_follows_the_photo_within_limits() {
        for (width, height, expected) in
            [(1, 1, (16, 16)), (4000, 3000, (18, 14)), (200, 300, (13, 19)), (30_000, 1, (64, 4))]
        {
            let grid = super::grid_for(width, height);
            assert_eq!((grid.columns, grid.rows), expected);
        }
    }
}
