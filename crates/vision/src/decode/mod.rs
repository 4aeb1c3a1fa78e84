//! From a file's bytes to upright sRGB pixels, no larger than the caller needs.
//!
//! `format` tells what a file is. That format's reader reserves its `memory` and returns a [`Stored`]
//! photo, which is reduced, then converted by `colour`, then turned upright.

mod budget;
mod canvas;
mod colour;
mod error;
mod exif;
mod format;
mod heif;
mod ifd;
mod jpeg;
mod jpeg_xl;
mod memory;
mod panics;
mod raw;
#[cfg(test)]
mod tests;
mod tiff;
mod tone_map;
mod whole;

use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};

pub use budget::{MemoryBudget, Reservation};
use colour::{Profile, Samples};
pub use error::DecodeError;
pub use exif::date_taken;
use format::Format;
pub use format::{HEAD_LENGTH, is_image, is_raw, media_type};
pub use panics::contain_panics;

/// Files past this size are refused unread.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

type Result<T, E = DecodeError> = std::result::Result<T, E>;
/// Width and height.
type Size = (u32, u32);

/// A decoded photo.
pub struct Photo {
    /// Upright sRGB, and perhaps reduced.
    pub pixels: RgbImage,
    /// The upright width and height at full size.
    pub size: (u32, u32),
}

/// Decodes by content; `name` only tells an unusual camera RAW from the TIFF that it resembles. A
/// photo whose sides are both longer than `short_side` may be reduced towards it. Waits while other
/// threads' photos hold the memory that this one needs.
pub fn decode(bytes: &[u8], name: &Path, short_side: u32) -> Result<Photo> {
    panics::contain(|| {
        let format = format::identify(bytes, name)?;
        let stored = match format {
            Format::Jpeg => jpeg::decode(bytes, short_side),
            Format::Heif | Format::Avif => heif::decode(bytes, short_side),
            Format::JpegXl => jpeg_xl::decode(bytes, short_side),
            Format::Tiff => tiff::decode(bytes, short_side),
            Format::Raw(container) => raw::decode(bytes, container, short_side),
            Format::Whole(format) => whole::decode(bytes, format),
        };
        Ok(stored?.finish(short_side))
    })
}

/// A photo in its file's own colours and orientation, perhaps reduced.
struct Stored {
    samples: Samples,
    profile: Profile,
    /// Before any reduction.
    size: Size,
    orientation: Orientation,
    memory: Reservation<'static>,
}

impl Stored {
    fn finish(self, short_side: u32) -> Photo {
        let reduce = |pixels: RgbImage| match excess(pixels.dimensions(), short_side) {
            1 => pixels,
            excess => crate::resize(&pixels, pixels.width() / excess, pixels.height() / excess),
        };
        // Colour costs less after reduction, which the other kinds of sample have mostly had.
        let samples = match self.samples {
            Samples::Rgb(pixels) => Samples::Rgb(reduce(pixels)),
            other => other,
        };
        let mut upright = DynamicImage::ImageRgb8(reduce(samples.into_srgb(&self.profile)));
        upright.apply_orientation(self.orientation);
        drop(self.memory);
        Photo { pixels: upright.into_rgb8(), size: turned(self.size, self.orientation) }
    }
}

/// The greatest whole factor by which a picture can shrink and keep `short_side`.
fn excess((width, height): Size, short_side: u32) -> u32 {
    (width.min(height) / short_side.max(1)).max(1)
}

fn turned((width, height): Size, orientation: Orientation) -> Size {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let sideways = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    if sideways { (height, width) } else { (width, height) }
}

fn area((width, height): Size) -> u64 {
    u64::from(width) * u64::from(height)
}
