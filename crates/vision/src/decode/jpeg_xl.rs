//! JPEG XL, bare or in its container. An animation gives its first frame.

use std::io::Read;

use heic_rs::boxes::BoxIter;
use image::metadata::Orientation;
use jxl::api::{
    AlphaMode, Endianness, Event, ExtraChannel, JxlColorType, JxlDataFormat, JxlDecoder, JxlDecoderOptions,
    JxlOutputBuffer, JxlPixelFormat, ProfileLevel,
};

use super::canvas::{Alpha, Block, Canvas, Model};
use super::{DecodeError, Profile, Result, Size, Stored, area, excess, memory};

const MAX_EXIF_BYTES: u64 = 1 << 20;

pub(super) fn decode(mut bytes: &[u8], short_side: u32) -> Result<Stored> {
    let mut options = JxlDecoderOptions::default();
    options.alpha_mode = AlphaMode::Premultiplied;
    options.max_profile_level = ProfileLevel::Main10;
    let mut decoder = JxlDecoder::new(options);
    advance(&mut decoder, &mut bytes, None)?;
    let (Some(info), Some(stored)) = (decoder.basic_info().cloned(), decoder.embedded_color_profile()) else {
        return Err(DecodeError::Truncated);
    };
    if stored.is_cmyk() {
        return Err(DecodeError::unsupported("CMYK JPEG XL"));
    }
    let has_alpha = info.extra_channels.iter().any(|channel| channel.ec_type == ExtraChannel::Alpha);
    let (model, color_type) = match (stored.channels(), has_alpha) {
        (1, false) => (Model::Grey, JxlColorType::Grayscale),
        (1, true) => (Model::Grey, JxlColorType::GrayscaleAlpha),
        (_, false) => (Model::Rgb, JxlColorType::Rgb),
        (_, true) => (Model::Rgb, JxlColorType::Rgba),
    };
    let side = |length: usize| u32::try_from(length).or(Err(DecodeError::TooManyPixels));
    let size = (side(info.size.0)?, side(info.size.1)?);
    memory::check(size)?;
    let (channels, factor) = (color_type.samples_per_pixel(), excess(size, short_side));
    let is_deep = info.bit_depth.bits_per_sample() > 8;
    let deep = JxlDataFormat::U16 { endianness: Endianness::native(), bit_depth: 16 };
    decoder.set_pixel_format(JxlPixelFormat {
        color_type,
        color_data_format: Some(if is_deep { deep } else { JxlDataFormat::U8 { bit_depth: 8 } }),
        extra_channel_format: vec![None; info.extra_channels.len()],
    })?;
    let icc = decoder.output_color_profile().and_then(|profile| profile.try_as_icc());
    let profile = Profile::from_icc(icc.as_deref().map(Vec::as_slice));

    // For each sample: the output, a working copy twice as wide, and a float for the next frame's use.
    let per_sample = if is_deep { 6 } else { 3 } + if info.animation.is_some() { 4 } else { 0 };
    let frame_bytes = area(size) * (3 + info.extra_channels.len() as u64) * per_sample;
    let memory = memory::reserve(frame_bytes + Canvas::bytes(size, factor, channels))?;
    advance(&mut decoder, &mut bytes, None)?;
    let mut canvas = Canvas::new(size, factor, channels);
    let paint = if is_deep { paint_frame::<u16> } else { paint_frame::<u8> };
    paint(&mut decoder, bytes, size, channels, &mut canvas)?;
    let samples = canvas.into_samples(model, if has_alpha { Alpha::Premultiplied } else { Alpha::None });
    // The decoder has followed the codestream's orientation, which overrules EXIF's.
    Ok(Stored { samples, profile, size, orientation: Orientation::NoTransforms, memory })
}

fn paint_frame<T: bytemuck::Pod + Into<u32>>(
    decoder: &mut JxlDecoder,
    mut bytes: &[u8],
    size: Size,
    channels: usize,
    canvas: &mut Canvas,
) -> Result<()> {
    let (stride, rows) = (size.0 as usize * channels, size.1 as usize);
    let mut samples = vec![T::zeroed(); stride * rows];
    let buffer = JxlOutputBuffer::new(bytemuck::cast_slice_mut(&mut samples), rows, size_of::<T>() * stride);
    advance(decoder, &mut bytes, Some(&mut [buffer]))?;
    let (channels, bits) = (0..channels, 8 * size_of::<T>() as u8);
    canvas.paint(&Block {
        samples: &samples,
        stride,
        channels,
        bits,
        corner: (0, 0),
        size,
        halved: (false, false),
    });
    Ok(())
}

/// From a plain box, or from one compressed with Brotli.
pub(super) fn exif(bytes: &[u8]) -> Option<Vec<u8>> {
    BoxIter::new(bytes).flatten().find_map(|found| match &found.boxtype {
        b"Exif" => Some(found.payload.to_vec()),
        b"brob" => {
            let packed = brotli_decompressor::Decompressor::new(found.payload.strip_prefix(b"Exif")?, 4096);
            let mut block = Vec::new();
            packed.take(MAX_EXIF_BYTES).read_to_end(&mut block).ok().map(|_| block)
        }
        _ => None,
    })
}

/// Reads the next of these: the file's header, the frame's header, the frame.
fn advance(
    decoder: &mut JxlDecoder,
    bytes: &mut &[u8],
    buffers: Option<&mut [JxlOutputBuffer]>,
) -> Result<()> {
    match decoder.process(bytes, buffers, None)? {
        Event::NeedMoreInput { .. } | Event::Complete => Err(DecodeError::Truncated),
        _ => Ok(()),
    }
}

impl From<jxl::error::Error> for DecodeError {
    fn from(error: jxl::error::Error) -> Self {
        Self::damaged(error)
    }
}
