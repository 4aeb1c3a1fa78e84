//! PNG, WebP, GIF and BMP, which are decoded at full size. An animation gives its first frame.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

use super::{DecodeError, Profile, Result, Samples, Stored, area, exif, memory};

const GIF_END: u8 = 0x3b;

pub(super) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Stored> {
    if format == ImageFormat::WebP && riff_length(bytes).is_none_or(|length| length > bytes.len() as u64) {
        return Err(DecodeError::Truncated);
    }
    read(bytes, format).map_err(|error| match error {
        DecodeError::Damaged(_) if format == ImageFormat::Gif && !bytes.ends_with(&[0, GIF_END]) => {
            DecodeError::Truncated
        }
        other => other,
    })
}

fn read(bytes: &[u8], format: ImageFormat) -> Result<Stored> {
    let mut decoder = open(bytes, format)?;
    let size = decoder.dimensions();
    memory::check(size)?;
    let least_bytes = match format {
        // A pixel takes a bit or more, and Deflate shrinks nothing more than 1,032 times.
        ImageFormat::Png => area(size) / 8 / 1032,
        // A code of 12 bits stands for 4,096 pixels at most, and a run of two bytes for 255.
        ImageFormat::Gif => area(size) / 4096,
        ImageFormat::Bmp => area(size) / 255,
        _ => 0,
    };
    if least_bytes > bytes.len() as u64 {
        return Err(DecodeError::Truncated);
    }
    // WebP and GIF draw into a buffer of their own, and an animated WebP into two.
    let own_buffers = if matches!(format, ImageFormat::WebP | ImageFormat::Gif) { 8 } else { 0 };
    // On its way to 8-bit RGB, a picture with alpha passes through 8-bit RGBA.
    let copies = if decoder.color_type().has_alpha() { 4 } else { 3 };
    let memory = memory::reserve(decoder.total_bytes() + area(size) * (own_buffers + copies))?;

    // Broken metadata is no reason to lose the picture.
    let profile = match png_chunk(bytes, b"cICP") {
        Some(&[primaries, transfer, ..]) => Profile::from_codes(primaries, transfer),
        _ => Profile::from_icc(decoder.icc_profile().ok().flatten().as_deref()),
    };
    let orientation = exif(bytes, format).and_then(|block| exif::orientation(&block));
    let samples = Samples::Rgb(on_white(DynamicImage::from_decoder(decoder)?));
    Ok(Stored {
        samples,
        profile,
        size,
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        memory,
    })
}

pub(super) fn exif(bytes: &[u8], format: ImageFormat) -> Option<Vec<u8>> {
    match format {
        // The decoder would miss a chunk that follows the pixels.
        ImageFormat::Png => png_chunk(bytes, b"eXIf").map(Vec::from),
        _ => open(bytes, format).ok()?.exif_metadata().ok()?,
    }
}

fn open(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder> {
    Ok(ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?)
}

fn riff_length(bytes: &[u8]) -> Option<u64> {
    Some(8 + u64::from(u32::from_le_bytes(*bytes.get(4..)?.first_chunk()?)))
}

fn png_chunk<'a>(bytes: &'a [u8], wanted: &[u8; 4]) -> Option<&'a [u8]> {
    let mut rest = bytes.strip_prefix(b"\x89PNG\r\n\x1a\n")?;
    loop {
        let (length, named) = rest.split_first_chunk()?;
        let (kind, body) = named.split_first_chunk()?;
        let (content, checksum) = body.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        if kind == wanted {
            return Some(content);
        }
        rest = checksum.get(4..)?;
    }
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
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(error) => Self::unsupported(error),
            other => Self::damaged(other),
        }
    }
}
