//! Camera RAW, through the largest finished picture that the camera put beside the sensor's data.

use std::borrow::Cow;
use std::cmp::Reverse;

use heic_rs::boxes::BoxIter;
use tiff::tags::Tag;

use super::ifd::Directory;
use super::{DecodeError, Result, Size, Stored, area, exif, jpeg, jpeg_xl, tiff as plain_tiff};

const DNG_VERSION: Tag = Tag::Unknown(0xc612);
const MOSAIC_PATTERN: Tag = Tag::Unknown(0x828e);
const JPEG_OFFSET: Tag = Tag::Unknown(0x201);
/// A colour filter's mosaic, and linear sensor data.
const SENSOR_INTERPRETATIONS: [u64; 2] = [32803, 34892];
/// Sony's, two of Samsung's, Nikon's and Pentax's.
const SENSOR_COMPRESSIONS: [u64; 5] = [32767, 32770, 32772, 34713, 65535];
const JPEG_COMPRESSION: u64 = 7;
const JPEG_XL_COMPRESSION: u64 = 52546;

/// These three bound the work on a file that is full of false starts.
const MAX_JPEG_STARTS: usize = 512;
const MAX_JPEG_HEADER: usize = 1 << 19;
const MAX_ATTEMPTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Container {
    /// DNG, CR2, NEF, NRW, ARW, ORF, PEF and SRW.
    Tiff,
    /// TIFF's layout, with tags that mean other things.
    Rw2,
    Cr3,
    Raf,
}

enum Preview<'a> {
    Jpeg(&'a [u8]),
    JpegXl(&'a [u8]),
    Directory(Directory<'a>),
}

pub(super) fn decode(bytes: &[u8], container: Container, short_side: u32) -> Result<Stored> {
    if is_cut_short(bytes, container) {
        return Err(DecodeError::Truncated);
    }
    let mut previews = previews(bytes, container);
    previews.sort_by_key(|&(size, _)| Reverse(area(size)));
    let mut failure = None;
    for (_, preview) in previews.into_iter().take(MAX_ATTEMPTS) {
        let outcome = match preview {
            Preview::Jpeg(stream) => jpeg::decode(stream, short_side),
            Preview::JpegXl(stream) => jpeg_xl::decode(stream, short_side),
            Preview::Directory(directory) => plain_tiff::decode_directory(bytes, directory, short_side),
        };
        match outcome {
            Ok(stored) => {
                // Previews lie as the sensor does, and few of them say how to turn them.
                let orientation = own_tags(bytes, container).into_iter().find_map(exif::orientation);
                return Ok(Stored { orientation: orientation.unwrap_or(stored.orientation), ..stored });
            }
            Err(error @ (DecodeError::Truncated | DecodeError::OutOfMemory(_))) => return Err(error),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    Err(failure.unwrap_or(DecodeError::NoPreview))
}

/// Whether a file with TIFF's header is a RAW. A name is believed unless the content is a plain picture.
pub(super) fn holds_sensor_data(bytes: &[u8], named_raw: bool) -> bool {
    let Some(first) = Directory::first(bytes) else { return named_raw };
    let is_one_of = |directory: Directory, tag, list: &[u64]| {
        directory.number(tag).is_some_and(|value| list.contains(&value))
    };
    let from_sensor = |directory: Directory| {
        directory.has(DNG_VERSION)
            || directory.has(MOSAIC_PATTERN)
            || is_one_of(directory, Tag::PhotometricInterpretation, &SENSOR_INTERPRETATIONS)
            || is_one_of(directory, Tag::Compression, &SENSOR_COMPRESSIONS)
    };
    let is_plain =
        first.has(Tag::PhotometricInterpretation) && !first.has(Tag::SubIfd) && !first.has(JPEG_OFFSET);
    (named_raw && !is_plain) || first.tree().into_iter().any(from_sensor)
}

/// The file's own tags, then those of a preview, which is where Fujifilm keeps them.
pub(super) fn exif(bytes: &[u8], container: Container) -> Vec<Cow<'_, [u8]>> {
    let own = own_tags(bytes, container).into_iter().map(Cow::from);
    let in_preview = matches!(container, Container::Raf | Container::Rw2)
        .then(|| jpeg_starts(bytes).next().and_then(jpeg::exif));
    own.chain(in_preview.flatten().map(Cow::from)).collect()
}

/// Blocks with TIFF's layout.
fn own_tags(bytes: &[u8], container: Container) -> Vec<&[u8]> {
    match container {
        Container::Tiff | Container::Rw2 => vec![bytes],
        Container::Raf => Vec::new(),
        Container::Cr3 => {
            let movie = BoxIter::new(bytes).find(b"moov").into_iter().flatten();
            let extensions =
                movie.flat_map(|movie| movie.children()).flatten().filter(|found| found.is(b"uuid"));
            let boxes = extensions.flat_map(|extension| extension.children()).flatten();
            boxes.filter(|found| found.is(b"CMT1") || found.is(b"CMT2")).map(|found| found.payload).collect()
        }
    }
}

fn is_cut_short(bytes: &[u8], container: Container) -> bool {
    match container {
        Container::Tiff => {
            Directory::first(bytes).is_none_or(|first| first.tree().into_iter().any(Directory::is_cut_short))
        }
        // Its tags give no length for the sensor's data, which is last and takes over two bits a pixel.
        Container::Rw2 => Directory::first(bytes).is_none_or(|first| {
            let [start, width, height] =
                [0x118, 2, 3].map(|tag| first.number(Tag::from_u16_exhaustive(tag)).unwrap_or(0));
            start.saturating_add(width.saturating_mul(height) / 4) > bytes.len() as u64
        }),
        Container::Cr3 => {
            let mut boxes = BoxIter::new(bytes);
            !boxes.any(|found| found.is_ok_and(|found| found.is(b"mdat")))
        }
        // The header has the offset and length of the preview, of some tags and of the sensor's data.
        Container::Raf => bytes.get(84..108).is_none_or(|table| {
            let numbers: Vec<_> =
                table.as_chunks().0.iter().map(|&number| u64::from(u32::from_be_bytes(number))).collect();
            numbers.chunks(2).any(|part| part[0] + part[1] > bytes.len() as u64)
        }),
    }
}

fn previews(bytes: &[u8], container: Container) -> Vec<(Size, Preview<'_>)> {
    let first = Directory::first(bytes).filter(|_| container == Container::Tiff);
    let directories = first.map(Directory::tree).unwrap_or_default();
    let mut previews: Vec<_> =
        directories.iter().filter_map(|&directory| listed_preview(bytes, directory)).collect();
    let size = |stream: &[u8]| jpeg::picture_size(&stream[..stream.len().min(MAX_JPEG_HEADER)]);
    let as_preview = |stream| Some((size(stream)?, Preview::Jpeg(stream)));
    // A DNG lists its previews, and its other JPEGs are masks and tiles of sensor data. Each maker
    // points to its previews in a private way, but they are always whole JPEGs.
    if first.is_some_and(|first| first.has(DNG_VERSION)) {
        let thumbnails =
            directories.iter().filter_map(|directory| bytes.get(directory.number(JPEG_OFFSET)? as usize..));
        previews.extend(thumbnails.filter_map(as_preview));
    } else {
        previews.extend(jpeg_starts(bytes).filter_map(as_preview));
    }
    previews
}

fn listed_preview<'a>(bytes: &'a [u8], directory: Directory<'a>) -> Option<(Size, Preview<'a>)> {
    // Grey, RGB or YCbCr; whole or reduced; and 8 bits, since deeper ones are not developed.
    let is_picture = matches!(directory.number(Tag::PhotometricInterpretation)?, 1 | 2 | 6)
        && directory.number(Tag::NewSubfileType).unwrap_or(0) <= 1
        && directory.number(Tag::BitsPerSample)? == 8;
    let size = plain_tiff::size(directory).filter(|_| is_picture)?;
    let is_one_strip = directory.numbers(Tag::StripOffsets).count() == 1 && !directory.has(Tag::JPEGTables);
    let strip = directory
        .number(Tag::StripOffsets)
        .filter(|_| is_one_strip)
        .and_then(|start| bytes.get(start as usize..));
    Some((
        size,
        match (directory.number(Tag::Compression), strip) {
            (Some(JPEG_COMPRESSION), Some(stream)) => Preview::Jpeg(stream),
            (Some(JPEG_XL_COMPRESSION), Some(stream)) => Preview::JpegXl(stream),
            _ => Preview::Directory(directory),
        },
    ))
}

/// The rest of the file from each start marker that is followed by a table or an application's segment.
fn jpeg_starts(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let streams = memchr::memmem::find_iter(bytes, b"\xff\xd8\xff").map(|start| &bytes[start..]);
    streams
        .filter(|stream| matches!(stream.get(3), Some(0xc0 | 0xc4 | 0xdb | 0xdd | 0xe0..=0xef | 0xfe)))
        .take(MAX_JPEG_STARTS)
}
