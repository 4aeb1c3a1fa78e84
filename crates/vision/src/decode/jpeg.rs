//! JPEG, decoded straight to a reduced scale.

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};
use zune_core::bytestream::ZCursor;
use zune_core::colorspace::ColorSpace;
use zune_core::options::{DecoderOptions, JpegScale};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;

use super::{DecodeError, MAX_DECODED_BYTES, Stored};

const END_MARKER: &[u8] = &[0xff, 0xd9];

pub(super) fn decode(bytes: &[u8], short_side: u32) -> Result<Stored, DecodeError> {
    match attempt(bytes, short_side, false) {
        // If only the end marker is missing, the file passes a strict reading once it has one.
        Err(DecodeError::Truncated) => {
            attempt(&[bytes, END_MARKER].concat(), short_side, true).or(Err(DecodeError::Truncated))
        }
        outcome => outcome,
    }
}

fn attempt(bytes: &[u8], short_side: u32, strict: bool) -> Result<Stored, DecodeError> {
    let options =
        DecoderOptions::default().set_strict_mode(strict).set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    // Otherwise a lenient reading fills what is missing with grey.
    decoder.set_incremental_mode(true);
    decoder.decode_headers()?;
    let info = decoder.info().ok_or(DecodeError::Truncated)?;
    let (width, height) = (u32::from(info.width), u32::from(info.height));
    let scales = [(8, JpegScale::Eighth), (4, JpegScale::Quarter), (2, JpegScale::Half)];
    let reduction = scales.into_iter().find(|(divisor, _)| width.min(height) / divisor >= short_side);
    let divisor = reduction.map_or(1, |(divisor, _)| divisor);

    let area = u64::from(width) * u64::from(height);
    // Each block of 64 pixels takes at least one bit, so a header cannot claim more.
    if area / 64 > bytes.len() as u64 * 8 {
        return Err(DecodeError::Truncated);
    }
    let coefficient_bytes = area * u64::from(info.components) * 2;
    if decoder.buffers_all_coefficients() == Some(true) && coefficient_bytes > MAX_DECODED_BYTES {
        return Err(DecodeError::TooManyPixels);
    }

    let grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colours = if grey { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(
        options.jpeg_set_out_colorspace(colours).jpeg_set_scale(reduction.map(|(_, scale)| scale)),
    );
    let samples = decoder.decode()?;
    let (columns, rows) = (width.div_ceil(divisor), height.div_ceil(divisor));
    let pixels = if grey {
        GrayImage::from_raw(columns, rows, samples).map(|grey| DynamicImage::from(grey).into_rgb8())
    } else {
        RgbImage::from_raw(columns, rows, samples)
    };
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok(Stored {
        pixels: pixels.ok_or(DecodeError::Truncated)?,
        size: (width, height),
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
    })
}

impl From<DecodeErrors> for DecodeError {
    fn from(error: DecodeErrors) -> Self {
        if error.is_recoverable_eof() {
            Self::Truncated
        } else {
            Self::Damaged(error.to_string().trim().to_owned())
        }
    }
}
