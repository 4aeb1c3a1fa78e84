//! Tells images from other files, and one format from another.

use std::path::Path;

use image::ImageFormat::{self, Bmp, Gif, Jpeg, Png, Tiff, WebP};

use super::DecodeError;

/// How much of a file's start [`is_image`] needs.
pub const HEAD_LENGTH: usize = 32;

const EXTENSIONS: [&str; 15] = [
    "jpg", "jpeg", "jpe", "jfif", "png", "webp", "tif", "tiff", "gif", "bmp", "heic", "heif", "hif", "avif",
    "jxl",
];
const RAW_EXTENSIONS: [&str; 12] =
    ["dng", "cr2", "cr3", "crw", "nef", "nrw", "arw", "raf", "orf", "rw2", "pef", "srw"];

fn has_extension(name: &Path, list: &[&str]) -> bool {
    name.extension().is_some_and(|extension| list.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Whether a file is an image or claims to be one, so that failing to read it is worth a report.
pub fn is_image(head: &[u8], name: &Path) -> bool {
    has_extension(name, &EXTENSIONS)
        || !matches!(identify(head, name), Err(DecodeError::Empty | DecodeError::NotAnImage))
}

pub(super) fn identify(head: &[u8], name: &Path) -> Result<ImageFormat, DecodeError> {
    let at = |offset: usize, marks: &[&[u8]]| {
        marks.iter().any(|mark| head.get(offset..).is_some_and(|rest| rest.starts_with(mark)))
    };
    match image::guess_format(head) {
        _ if head.is_empty() => Err(DecodeError::Empty),
        Ok(format @ (Jpeg | Png | Gif | WebP)) => Ok(format),
        // "BM" alone also starts ordinary text; the header's length is a small number.
        Ok(Bmp) if at(15, &[&[0; 3]]) => Ok(Bmp),
        // Read as TIFF, a RAW file would give its thumbnail or its undeveloped mosaic.
        _ if has_extension(name, &RAW_EXTENSIONS) => Err(DecodeError::Unsupported("camera RAW")),
        Ok(Tiff) => Ok(Tiff),
        _ if at(4, &[b"ftypavif", b"ftypavis"]) => Err(DecodeError::Unsupported("AVIF")),
        _ if at(4, &[b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1"]) => {
            Err(DecodeError::Unsupported("HEIF"))
        }
        _ if at(4, &[b"JXL "]) || (at(0, &[b"\xff\x0a"]) && has_extension(name, &EXTENSIONS)) => {
            Err(DecodeError::Unsupported("JPEG XL"))
        }
        _ => Err(DecodeError::NotAnImage),
    }
}
