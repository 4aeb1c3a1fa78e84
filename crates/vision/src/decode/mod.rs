//! From a file's bytes to upright RGB pixels, no larger than the caller needs.

mod date;
mod format;
mod jpeg;
#[cfg(test)]
mod tests;

use std::io::Cursor;
use std::panic::catch_unwind;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

pub use date::date_taken;
pub use format::{HEAD_LENGTH, is_image};

/// Files past this size are refused unread.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// What a decoder may hold for one photo. A baseline JPEG needs little at any size.
const MAX_DECODED_BYTES: u64 = 1 << 30;

/// A decoded photo.
pub struct Photo {
    /// Upright, and perhaps reduced.
    pub pixels: RgbImage,
    /// The upright width and height at full size.
    pub size: (u32, u32),
}

/// Why a file gave no photo.
#[derive(Debug, thiserror::Error, PartialEq)]
#[expect(missing_docs, reason = "the messages say what each case is")]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("the content is not a JPEG, PNG, WebP, TIFF, GIF or BMP image")]
    NotAnImage,
    #[error("{0} files are not supported")]
    Unsupported(&'static str),
    #[error("the file ends before the image does; it may be half copied")]
    Truncated,
    #[error("the file is larger than {} GiB", MAX_FILE_BYTES >> 30)]
    FileTooLarge,
    #[error("the image would take more than {} GiB to decode", MAX_DECODED_BYTES >> 30)]
    TooManyPixels,
    #[error("the image is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    UnsupportedFeature(String),
}

/// Decodes by content; `name` only tells camera RAW from the TIFF that it resembles. A photo whose
/// sides are both longer than `short_side` may be reduced towards it.
pub fn decode(bytes: &[u8], name: &std::path::Path, short_side: u32) -> Result<Photo, DecodeError> {
    let format = format::identify(bytes, name)?;
    let stored = catch_unwind(|| match format {
        ImageFormat::Jpeg => jpeg::decode(bytes, short_side),
        _ => decode_whole(bytes, format).map_err(DecodeError::from),
    });
    let Stored { mut pixels, size: (width, height), orientation } =
        stored.unwrap_or_else(|_| Err(DecodeError::Damaged("the decoder failed".into())))?;
    if pixels.is_empty() {
        return Err(DecodeError::Damaged("it has no pixels".into()));
    }
    let excess = pixels.width().min(pixels.height()) / short_side;
    if excess > 1 {
        pixels = crate::resize(&pixels, pixels.width() / excess, pixels.height() / excess);
    }
    let mut upright = DynamicImage::ImageRgb8(pixels);
    upright.apply_orientation(orientation);
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let sideways = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    Ok(Photo { pixels: upright.into_rgb8(), size: if sideways { (height, width) } else { (width, height) } })
}

/// A photo as its file holds it, not yet turned upright.
struct Stored {
    pixels: RgbImage,
    size: (u32, u32),
    orientation: Orientation,
}

fn decode_whole(bytes: &[u8], format: ImageFormat) -> Result<Stored, ImageError> {
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    // Broken metadata is no reason to lose the picture.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let pixels = on_white(DynamicImage::from_decoder(decoder)?);
    Ok(Stored { size: pixels.dimensions(), pixels, orientation })
}

/// Transparent pixels hold arbitrary colours that no viewer shows.
fn on_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|value| 255 - ((255 - value) * alpha / 255) as u8))
    })
}

impl From<ImageError> for DecodeError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Limits(_) => Self::TooManyPixels,
            ImageError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                Self::Truncated
            }
            ImageError::Unsupported(error) => Self::UnsupportedFeature(error.to_string()),
            other => Self::Damaged(other.to_string()),
        }
    }
}
