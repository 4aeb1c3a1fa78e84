//! Photos as a browser can show them.

use std::path::PathBuf;

use findspot_vision::{Mask, Ring, outlines, resize};
use image::RgbImage;
use jpeg_encoder::{ColorType, Encoder};
use serde::Deserialize;

use crate::photo_file::PhotoFile;
use crate::{ContentId, Error, Library, PhotoName, Result};

const QUALITY: u8 = 85;
/// A long photo's longer side is held to this many times the size.
const MAX_ASPECT: u32 = 4;

/// How large a picture of a photo is. None is larger than the photo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    /// For a grid.
    #[default]
    Small,
    /// For a crop.
    Medium,
    /// For a screen.
    Large,
    /// For zooming. It is never cached.
    Full,
}

impl Size {
    /// In pixels.
    pub fn short_side(self) -> u32 {
        match self {
            // What indexing decodes anyway.
            Self::Small => 336,
            Self::Medium => 720,
            Self::Large => 1440,
            Self::Full => 3024,
        }
    }

    fn file_name(self, id: ContentId) -> String {
        format!("{id}-{}.jpg", self.short_side())
    }
}

/// A photo's file.
pub struct Original {
    /// Where it was read.
    pub path: PathBuf,
    /// By its content.
    pub media_type: &'static str,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// Reduced, if need be, to a shorter side of `short_side`.
pub(crate) fn jpeg(pixels: &RgbImage, short_side: u32) -> Vec<u8> {
    let (width, height) = pixels.dimensions();
    let excess =
        (width.min(height) as f32).max(width.max(height) as f32 / MAX_ASPECT as f32) / short_side as f32;
    let side = |pixels: u32| (pixels as f32 / excess).round() as u32;
    let reduced = (excess > 1.0).then(|| resize(pixels, side(width), side(height)));
    let (pixels, mut jpeg) = (reduced.as_ref().unwrap_or(pixels), Vec::new());
    Encoder::new(&mut jpeg, QUALITY)
        .encode(pixels, pixels.width() as u16, pixels.height() as u16, ColorType::Rgb)
        .expect("the sides fit a JPEG, and memory takes any write");
    jpeg
}

impl Library {
    /// An upright sRGB JPEG of a photo. Up to `cache_bytes` of them are kept in the library's folder.
    pub fn thumbnail(&self, id: ContentId, size: Size, cache_bytes: u64) -> Result<Vec<u8>> {
        // A photo that has left the library leaves the page too.
        if self.catalog().photo(id)?.is_some()
            && let Some(cached) = self.cached_thumbnail(id, size)
        {
            return Ok(cached);
        }
        let (file, is_original) = match self.file_of(id) {
            Err(Error::Offline(_) | Error::NoSuchPhoto(_)) if size == Size::Small => {
                (self.file_or_copy_of(id)?, false)
            }
            file => (file?, true),
        };
        let jpeg = jpeg(&file.decode(size.short_side())?.pixels, size.short_side());
        if is_original && size != Size::Full {
            self.cache_thumbnail(id, size, &jpeg, cache_bytes);
        }
        Ok(jpeg)
    }

    /// The file, checked to be the very photo.
    pub fn original(&self, id: ContentId) -> Result<Original> {
        let PhotoFile { path, bytes } = self.file_of(id)?;
        let media_type = image::guess_format(&bytes).ok().map(|format| format.to_mime_type());
        Ok(Original { media_type: media_type.unwrap_or("application/octet-stream"), path, bytes })
    }

    /// Each region of a photo, with rings that follow the photo's edges.
    pub fn outlines(&self, photo: &PhotoName) -> Result<Vec<(Mask, Vec<Ring>)>> {
        let (source, masks) = (self.source(photo)?, self.regions(photo)?);
        self.0.outlines.get_or(source.hash, || {
            let outlines = self.pixels(&source).map(|pixels| outlines(&pixels, &masks));
            let rings = |region: usize| match &outlines {
                Ok(outlines) => outlines.rings(region),
                Err(_) => masks[region].rings(),
            };
            Ok((0..masks.len()).map(|region| (masks[region].clone(), rings(region))).collect())
        })
    }

    /// A power cut may have left the file short of its end marker.
    pub(crate) fn cached_thumbnail(&self, id: ContentId, size: Size) -> Option<Vec<u8>> {
        self.0.thumbnails.get(&size.file_name(id)).filter(|jpeg| jpeg.ends_with(&[0xff, 0xd9]))
    }

    /// A full disk is no reason not to show a photo.
    pub(crate) fn cache_thumbnail(&self, id: ContentId, size: Size, jpeg: &[u8], cache_bytes: u64) {
        let _ = self.0.thumbnails.put(&size.file_name(id), jpeg, cache_bytes);
    }
}
