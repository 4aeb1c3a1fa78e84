//! Pictures of regions and hits.

mod paint;
mod sheet;

use std::io::Cursor;
use std::path::Path;

use findspot_vision::{Mask, fit, outlines};
use image::{ImageFormat, RgbImage};

use self::paint::{BLACK, Canvas, colour};
pub use self::sheet::{MAX_TILES, Tile, sheet};
use crate::photo_file::PhotoFile;
use crate::{Error, Hit, Library, Result};

/// The longer side of a drawing of regions.
const DRAWING_SIDE: u32 = 1024;

/// The photo with each region tinted, outlined and numbered.
pub fn draw_regions(photo: &Path, masks: &[Mask]) -> Result<RgbImage> {
    let mut canvas = outlined(photo, masks, DRAWING_SIDE, DRAWING_SIDE)?;
    canvas.tint(|region| Some((colour(region), 0.22)));
    (0..masks.len()).for_each(|region| canvas.outline(region, colour(region), 2));
    canvas.number_regions(masks.len());
    Ok(canvas.pixels)
}

/// A hit's photo, scaled to fit, with its regions outlined and the rest dimmed.
pub fn draw_hit(hit: &Hit, width: u32, height: u32) -> Result<RgbImage> {
    let mut canvas = outlined(&hit.path, &hit.masks, width, height)?;
    let shown: Vec<usize> = hit.regions.iter().map(|region| region.id - 1).collect();
    canvas.tint(|region| (!shown.is_empty() && !shown.contains(&region)).then_some((BLACK, 0.3)));
    shown.iter().enumerate().for_each(|(term, &region)| canvas.outline(region, colour(term), 2));
    Ok(canvas.pixels)
}

/// The photo, scaled to fit, with the region of each pixel.
fn outlined(photo: &Path, masks: &[Mask], width: u32, height: u32) -> Result<Canvas> {
    let pixels = fit(&PhotoFile::read(photo)?.decode(width.min(height) * 3 / 4)?.pixels, width, height);
    Ok(Canvas { labels: outlines(&pixels, masks).at_size(pixels.width(), pixels.height()), pixels })
}

impl Library {
    /// Writes `picture` in the format that the name says, or else as PNG. It refuses to replace a
    /// photo of this library or one of `sources`.
    pub fn save_picture(&self, picture: &RgbImage, path: &Path, sources: &[&Path]) -> Result<()> {
        if let Ok(target) = path.canonicalize() {
            let is_source =
                sources.iter().any(|source| source.canonicalize().is_ok_and(|source| source == target));
            if is_source || self.known(&path.to_owned().into())?.is_some() {
                return Err(Error::WouldOverwritePhoto(path.to_owned()));
            }
        }
        let (format, mut bytes) =
            (ImageFormat::from_path(path).unwrap_or(ImageFormat::Png), Cursor::new(Vec::new()));
        picture
            .write_to(&mut bytes, format)
            .map_err(|error| Error::io(path)(std::io::Error::other(error)))?;
        // A library that cannot be written can still be searched.
        let _ = self.catalog().add_own_picture(&blake3::hash(bytes.get_ref()).into());
        std::fs::write(path, bytes.into_inner()).map_err(Error::io(path))
    }
}
