//! What EXIF says about a photo: when it was taken, and which way is up.

use std::borrow::Cow;

use image::metadata::Orientation;
use jiff::civil::DateTime;
use tiff::tags::Tag;

use super::format::{Format, identify};
use super::ifd::Directory;
use super::{Result, heif, jpeg, jpeg_xl, panics, raw, whole};

const ORIGINAL_TIME: Tag = Tag::Unknown(0x9003);
const DIGITISED_TIME: Tag = Tag::Unknown(0x9004);

/// The date and time on the camera's clock, from EXIF.
pub fn date_taken(bytes: &[u8]) -> Option<DateTime> {
    panics::contain(|| read_date(bytes)).ok()?
}

pub(super) fn read_date(bytes: &[u8]) -> Result<Option<DateTime>> {
    let blocks: Vec<Cow<[u8]>> = match identify(bytes, "".as_ref())? {
        Format::Jpeg => Vec::from_iter(jpeg::exif(bytes).map(Cow::from)),
        Format::Heif | Format::Avif => Vec::from_iter(heif::exif(bytes)),
        Format::JpegXl => Vec::from_iter(jpeg_xl::exif(bytes).map(Cow::from)),
        Format::Tiff => vec![bytes.into()],
        Format::Raw(container) => raw::exif(bytes, container),
        Format::Whole(format) => Vec::from_iter(whole::exif(bytes, format).map(Cow::from)),
    };
    let firsts = blocks.iter().filter_map(|block| first_directory(block));
    let directories: Vec<_> =
        firsts.flat_map(|first| [first.child(Tag::ExifDirectory), Some(first)]).flatten().collect();
    let find = |tag| directories.iter().find_map(|directory| parse_time(directory.bytes(tag)?));
    Ok([ORIGINAL_TIME, DIGITISED_TIME, Tag::DateTime].into_iter().find_map(find))
}

/// `None` if the block is broken or does not say.
pub(super) fn orientation(block: &[u8]) -> Option<Orientation> {
    Orientation::from_exif(first_directory(block)?.number(Tag::Orientation)?.try_into().ok()?)
}

/// Containers put an offset, JPEG's "Exif" label, both or neither before the TIFF header.
fn first_directory(block: &[u8]) -> Option<Directory<'_>> {
    (0..16).find_map(|start| Directory::first(block.get(start..)?))
}

/// Meant to be "2019:03:04 05:06:07", but programs use other separators and leave the time blank.
fn parse_time(text: &[u8]) -> Option<DateTime> {
    let mut fields = text
        .split(|byte| !byte.is_ascii_digit())
        .filter_map(|digits| str::from_utf8(digits).ok()?.parse::<i16>().ok());
    let year = fields.next().filter(|&year| year >= 1800)?;
    let [month, day, hour, minute, second] = [(); 5].map(|()| fields.next().unwrap_or(0).min(99) as i8);
    let date = jiff::civil::Date::new(year, month, day).ok()?;
    Some(date.to_datetime(jiff::civil::Time::new(hour, minute, second, 0).unwrap_or_default()))
}
