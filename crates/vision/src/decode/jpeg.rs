//! JPEG, decoded straight to a reduced scale.

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage, RgbaImage};
use memchr::memmem;
use zune_core::bytestream::ZCursor;
use zune_core::colorspace::ColorSpace;
use zune_core::options::{DecoderOptions, JpegScale};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;

use super::{DecodeError, Profile, Result, Samples, Size, Stored, area, excess, exif, memory};

const SCAN_MARKER: &[u8] = &[0xff, 0xda];
const END_MARKER: &[u8] = &[0xff, 0xd9];
/// Photos seldom have more pixels to the byte.
const USUAL_PIXELS_PER_BYTE: u64 = 16;

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

pub(super) fn decode(bytes: &[u8], short_side: u32) -> Result<Stored> {
    let mut decoder = open(bytes)?;
    let start = decoder.inner_reader().position().map_err(DecodeErrors::from)? as usize;
    let (scans, info) = (&bytes[start..], decoder.info().ok_or(DecodeError::Truncated)?);
    let pixels = area((info.width.into(), info.height.into()));
    // Each block of 64 pixels takes at least one bit of the first scan.
    let first_scan = info.sof.is_progressive().then(|| memmem::find(scans, SCAN_MARKER)).flatten();
    if pixels / 64 / 8 > first_scan.unwrap_or(scans.len()) as u64 {
        return Err(DecodeError::Truncated);
    }
    if memmem::rfind(scans, END_MARKER).is_none() {
        return read_unended(bytes, scans, info.sof.is_progressive(), short_side);
    }
    if pixels <= USUAL_PIXELS_PER_BYTE * bytes.len() as u64 {
        let stored = read(&mut decoder, short_side, false)?;
        if !has_blank_end(&stored.samples) {
            return Ok(stored);
        }
    }
    drop(decoder);
    // The header may overstate the size. Only a strict reading tells whether the data runs out.
    let strictly = read(&mut open(bytes)?, short_side, true);
    match strictly {
        Err(DecodeError::Damaged(_)) => read(&mut open(bytes)?, short_side, false),
        outcome => outcome,
    }
}

/// If only the end marker is missing, the file passes a strict reading once it has one.
fn read_unended(bytes: &[u8], scans: &[u8], is_progressive: bool, short_side: u32) -> Result<Stored> {
    // Zeros would pass too, and some programs fill a file with them before they copy into it.
    let written =
        &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| bytes.len().min(last + 8))];
    if is_progressive {
        // Here a marker would end a scan at any point, so see whether the last one ends by itself.
        let padded = [written, &[0; 16]].concat();
        let mut trial = open(&padded)?;
        trial.set_incremental_mode(true);
        if let Err(error @ DecodeError::OutOfMemory(_)) = read(&mut trial, 1, true) {
            return Err(error);
        }
        if trial.decoded_scans() <= Some(memmem::find_iter(scans, SCAN_MARKER).count()) {
            return Err(DecodeError::Truncated);
        }
    }
    read(&mut open(&[written, END_MARKER].concat())?, short_side, true).map_err(|error| match error {
        DecodeError::Damaged(_) => DecodeError::Truncated,
        other => other,
    })
}

/// Whether the last eighth is the grey of missing data.
fn has_blank_end(samples: &Samples) -> bool {
    matches!(samples, Samples::Rgb(pixels) if pixels.as_raw()[pixels.len() * 7 / 8..].iter().all(|&value| value == 128))
}

pub(super) fn exif(bytes: &[u8]) -> Option<Vec<u8>> {
    open(bytes).ok()?.exif().cloned()
}

/// The size of an ordinary JPEG. The lossless kind holds sensor data, and has none.
pub(super) fn picture_size(bytes: &[u8]) -> Option<Size> {
    let info = open(bytes).ok()?.info().filter(|info| !info.sof.is_lossless())?;
    Some((info.width.into(), info.height.into()))
}

fn options() -> DecoderOptions {
    DecoderOptions::default().set_strict_mode(false).set_max_width(1 << 16).set_max_height(1 << 16)
}

fn open(bytes: &[u8]) -> Result<Decoder<'_>> {
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options());
    decoder.decode_headers()?;
    Ok(decoder)
}

/// A reading that is not `strict` passes over flaws as viewers do, and paints what is missing grey.
fn read(decoder: &mut Decoder, short_side: u32, strict: bool) -> Result<Stored> {
    let info = decoder.info().ok_or(DecodeError::Truncated)?;
    let size = (u32::from(info.width), u32::from(info.height));
    memory::check(size)?;
    let scales = [(8, JpegScale::Eighth), (4, JpegScale::Quarter), (2, JpegScale::Half)];
    let reduction = scales.into_iter().find(|&(divisor, _)| divisor <= excess(size, short_side));
    let divisor = reduction.map_or(1, |(divisor, _)| divisor);
    let (columns, rows) = (size.0.div_ceil(divisor), size.1.div_ceil(divisor));
    let memory =
        memory::reserve(coefficient_bytes(decoder) + area((columns, rows)) * Samples::BYTES_TO_FINISH)?;

    let colours = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        Some(ColorSpace::CMYK | ColorSpace::YCCK) => ColorSpace::CMYK,
        _ => ColorSpace::RGB,
    };
    let options = options().set_strict_mode(strict);
    decoder.set_options(
        options.jpeg_set_out_colorspace(colours).jpeg_set_scale(reduction.map(|(_, scale)| scale)),
    );
    let mut values = decoder.decode()?;
    let samples = match colours {
        ColorSpace::Luma => GrayImage::from_raw(columns, rows, values)
            .map(|grey| Samples::Rgb(DynamicImage::from(grey).into_rgb8())),
        ColorSpace::CMYK => {
            // Adobe stores full ink as zero. Browsers read the files that lack its marker likewise.
            values.iter_mut().for_each(|value| *value = !*value);
            RgbaImage::from_raw(columns, rows, values).map(Samples::Inks)
        }
        _ => RgbImage::from_raw(columns, rows, values).map(Samples::Rgb),
    };
    Ok(Stored {
        samples: samples.ok_or(DecodeError::Truncated)?,
        profile: Profile::from_icc(decoder.icc_profile().as_deref()),
        size,
        orientation: decoder
            .exif()
            .and_then(|block| exif::orientation(block))
            .unwrap_or(Orientation::NoTransforms),
        memory,
    })
}

/// A progressive file keeps two bytes for each sample, and a mask for each block, until its last scan.
fn coefficient_bytes(decoder: &mut Decoder) -> u64 {
    if decoder.buffers_all_coefficients() != Some(true) {
        return 0;
    }
    let planes = decoder.raw_output().layout().into_iter().flatten();
    // An incremental reading works on a copy.
    planes.map(|plane| plane.byte_size as u64).sum::<u64>() * 17 / 8
        * (1 + u64::from(decoder.incremental_mode()))
}

impl From<DecodeErrors> for DecodeError {
    fn from(error: DecodeErrors) -> Self {
        match error {
            _ if error.is_recoverable_eof() => Self::Truncated,
            DecodeErrors::Unsupported(_) => Self::unsupported("JPEG with arithmetic or hierarchical coding"),
            other => Self::damaged(other),
        }
    }
}
