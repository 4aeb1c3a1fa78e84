//! Tells images from other files, and one format from another.

use std::path::Path;

use image::ImageFormat::{self, Bmp, Gif, Jpeg, Png, WebP};

use super::raw::{self, Container};
use super::{DecodeError, Result};

/// How much of a file's start [`is_image`] needs.
pub const HEAD_LENGTH: usize = 128;

const EXTENSIONS: [&str; 15] = [
    "jpg", "jpeg", "jpe", "jfif", "png", "webp", "tif", "tiff", "gif", "bmp", "heic", "heif", "hif", "avif",
    "jxl",
];
const RAW_EXTENSIONS: [&str; 11] =
    ["dng", "cr2", "cr3", "nef", "nrw", "arw", "raf", "orf", "rw2", "pef", "srw"];
const AVIF_BRANDS: [&[u8; 4]; 2] = [b"avif", b"avis"];
const HEIF_BRANDS: [&[u8; 4]; 9] =
    [b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"mif2", b"msf1"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Jpeg,
    Heif,
    Avif,
    JpegXl,
    Tiff,
    Raw(Container),
    /// PNG, WebP, GIF or BMP.
    Whole(ImageFormat),
}

/// Whether a file is an image or claims to be one, so that failing to read it is worth a report.
pub fn is_image(head: &[u8], name: &Path) -> bool {
    has_extension(name, &EXTENSIONS)
        || has_extension(name, &RAW_EXTENSIONS)
        || !matches!(identify(head, name), Err(DecodeError::Empty | DecodeError::NotAnImage))
}

/// Whether a whole file is a camera RAW.
pub fn is_raw(bytes: &[u8], name: &Path) -> bool {
    matches!(identify(bytes, name), Ok(Format::Raw(_)))
}

/// The media type of a whole file, if it is an image.
pub fn media_type(bytes: &[u8], name: &Path) -> Option<&'static str> {
    Some(match identify(bytes, name).ok()? {
        Format::Jpeg => "image/jpeg",
        Format::Heif => "image/heif",
        Format::Avif => "image/avif",
        Format::JpegXl => "image/jxl",
        Format::Tiff => "image/tiff",
        Format::Raw(_) => "image/x-dcraw",
        Format::Whole(format) => format.to_mime_type(),
    })
}

pub(super) fn identify(bytes: &[u8], name: &Path) -> Result<Format> {
    let at = |offset: usize, marks: &[&[u8]]| {
        marks.iter().any(|mark| bytes.get(offset..).is_some_and(|rest| rest.starts_with(mark)))
    };
    Ok(match image::guess_format(bytes) {
        _ if bytes.is_empty() => return Err(DecodeError::Empty),
        Ok(Jpeg) => Format::Jpeg,
        Ok(format @ (Png | Gif | WebP)) => Format::Whole(format),
        // "BM" alone also starts ordinary text; the header's length is a small number.
        Ok(Bmp) if at(15, &[&[0; 3]]) => Format::Whole(Bmp),
        _ if at(0, &[b"\xff\x0a", b"\0\0\0\x0cJXL "]) => Format::JpegXl,
        _ if at(0, &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]) => {
            let is_raw =
                at(8, &[b"CR\x02"]) || raw::holds_sensor_data(bytes, has_extension(name, &RAW_EXTENSIONS));
            if is_raw { Format::Raw(Container::Tiff) } else { Format::Tiff }
        }
        // Olympus's marks could start a text, which the offset's zero byte rules out.
        _ if at(0, &[b"IIRO", b"IIRS", b"MMOR"]) && bytes.iter().take(8).any(|&byte| byte == 0) => {
            Format::Raw(Container::Tiff)
        }
        _ if at(0, &[b"IIU\0"]) => Format::Raw(Container::Rw2),
        _ if at(0, &[b"FUJIFILMCCD-RAW"]) => Format::Raw(Container::Raf),
        _ if at(6, &[b"HEAPCCDR"]) => return Err(DecodeError::unsupported("Canon CRW")),
        _ if at(4, &[b"ftyp"]) => {
            by_brand(&bytes[..bytes.len().min(HEAD_LENGTH)]).ok_or(DecodeError::NotAnImage)?
        }
        _ => return Err(DecodeError::NotAnImage),
    })
}

/// Photos and videos share one container, whose first box lists the brands that the file follows.
fn by_brand(head: &[u8]) -> Option<Format> {
    let length = u32::from_be_bytes(*head.first_chunk()?) as usize;
    let (brands, _) = head.get(8..length.min(head.len()))?.as_chunks();
    let follows = |known: &[&[u8; 4]]| brands.iter().any(|brand| known.contains(&brand));
    if follows(&AVIF_BRANDS) {
        Some(Format::Avif)
    } else if follows(&HEIF_BRANDS) {
        Some(Format::Heif)
    } else {
        // Canon's RAW films have the brand of its photos, and name their codec a little further on.
        let is_cr3 = follows(&[b"crx "]) && memchr::memmem::find(head, b"CanonCRM").is_none();
        is_cr3.then_some(Format::Raw(Container::Cr3))
    }
}

fn has_extension(name: &Path, list: &[&str]) -> bool {
    name.extension().is_some_and(|extension| list.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
