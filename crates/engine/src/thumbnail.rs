//! Photos as a browser can show them.

use std::path::PathBuf;

use findspot_vision::resize;
use image::RgbImage;
use jpeg_encoder::{ColorType, Encoder};
use serde::Deserialize;

use crate::photo_file::PhotoFile;
use crate::{ContentId, Error, Library, Result};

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

/// By what factor a photo is larger than a picture of `short_side`.
fn excess((width, height): (u32, u32), short_side: u32) -> f32 {
    (width.min(height) as f32).max(width.max(height) as f32 / MAX_ASPECT as f32) / short_side as f32
}

/// Reduced, if need be, to a shorter side of `short_side`.
pub(crate) fn jpeg(pixels: &RgbImage, short_side: u32) -> Vec<u8> {
    let (width, height) = pixels.dimensions();
    let excess = excess((width, height), short_side);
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
        let photo = self.catalog().photo(id)?;
        if let Some(cached) = photo.as_ref().and_then(|_| self.cached_thumbnail(id, size)) {
            return Ok(cached);
        }
        let (file, is_original) = match self.file_of(id) {
            Err(Error::Offline(_) | Error::NoSuchPhoto(_)) if size == Size::Small => {
                (self.file_or_copy_of(id)?, false)
            }
            file => (file?, true),
        };
        // Of a panorama, no more is decoded than is shown.
        let shown = |(width, height): (u32, u32)| {
            (width.min(height) as f32 / excess((width, height), size.short_side())).round() as u32
        };
        let short_side =
            photo.map_or(size.short_side(), |photo| shown(photo.size).clamp(1, size.short_side()));
        let jpeg = jpeg(&file.decode(short_side)?.pixels, size.short_side());
        if is_original && size != Size::Full {
            self.cache_thumbnail(id, size, &jpeg, cache_bytes);
        }
        Ok(jpeg)
    }

    /// The file, checked to be the very photo.
    pub fn original(&self, id: ContentId) -> Result<Original> {
        let PhotoFile { path, bytes } = self.file_of(id)?;
        let media_type = findspot_vision::media_type(&bytes, &path);
        Ok(Original { media_type: media_type.unwrap_or("application/octet-stream"), path, bytes })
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
