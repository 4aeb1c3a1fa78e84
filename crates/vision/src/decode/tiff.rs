//! TIFF, reduced strip by strip or tile by tile. A file of several pages gives its first.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::canvas::{Alpha, Block, Canvas, Coding, Model};
use super::ifd::Directory;
use super::{DecodeError, Profile, Result, Size, Stored, area, excess, exif, memory};

const BLACK_IS_ZERO: u64 = 1;
const PALETTE: u64 = 3;

pub(super) fn decode(bytes: &[u8], short_side: u32) -> Result<Stored> {
    decode_directory(bytes, Directory::first(bytes).ok_or(DecodeError::Truncated)?, short_side)
}

pub(super) fn decode_directory(bytes: &[u8], directory: Directory, short_side: u32) -> Result<Stored> {
    if directory.is_cut_short() {
        return Err(DecodeError::Truncated);
    }
    let palette = palette(directory);
    let mut decoder = open(bytes, directory, palette.is_some())?;
    let (size, chunk) = (decoder.dimensions()?, decoder.chunk_dimensions());
    let chunk = (chunk.0, chunk.1.min(size.1));
    memory::check(size)?;
    memory::check(chunk)?;
    let colours = decoder.colortype()?;
    let (model, channels, alpha) = match palette {
        Some(_) => (Model::Rgb, 3, Alpha::None),
        None => meaning(colours, directory)?,
    };
    let (factor, bits) = (excess(size, short_side), colours.bit_depth());
    let planes =
        if directory.number(Tag::PlanarConfiguration) == Some(2) { colours.num_samples().into() } else { 1 };
    // A chunk as it is decoded, and again as 16-bit samples or inside a JPEG decoder.
    let chunk_bytes = area(chunk) * channels as u64 * u64::from(bits.div_ceil(8) + 2);
    let memory = memory::reserve(chunk_bytes + Canvas::bytes(size, factor, channels))?;

    let mut canvas = Canvas::new(size, factor, channels);
    let across = size.0.div_ceil(chunk.0);
    let per_plane = across * size.1.div_ceil(chunk.1);
    let mut decoded = DecodingResult::U8(Vec::new());
    for plane in 0..planes {
        let channels = if planes == 1 { 0..channels } else { plane..plane + 1 };
        // Asked for only the part of a tile that the picture covers, the LZW decoder may stall.
        let row_length = chunk.0 as usize * usize::from(colours.num_samples()) / planes;
        let row_bytes = (row_length * usize::from(bits)).div_ceil(8);
        for index in 0..per_plane {
            decoder.read_chunk_to_buffer(&mut decoded, plane as u32 * per_plane + index, row_bytes)?;
            canvas.paint(&Block {
                samples: &widen(&decoded, bits, row_length, palette.as_deref())?,
                stride: chunk.0 as usize * channels.len(),
                channels: channels.clone(),
                bits: 16,
                corner: (index % across * chunk.0, index / across * chunk.1),
                size: chunk,
                halved: (false, false),
            });
        }
    }
    Ok(Stored {
        samples: canvas.into_samples(model, alpha),
        profile: Profile::from_icc(directory.bytes(Tag::IccProfile)),
        size,
        orientation: exif::orientation(bytes).unwrap_or(Orientation::NoTransforms),
        memory,
    })
}

pub(super) fn size(directory: Directory) -> Option<Size> {
    let side = |tag| directory.number(tag)?.try_into().ok();
    side(Tag::ImageWidth).zip(side(Tag::ImageLength))
}

fn open<'a>(bytes: &'a [u8], directory: Directory, has_palette: bool) -> Result<Decoder<Patched<'a>>> {
    // The library starts at the first directory and knows no palettes, so it is shown a file that
    // starts at this one and whose indices are levels of grey.
    let word = directory.word();
    let mut patches = vec![(word, directory.encode(directory.offset, word))];
    let interpretation = directory.place(Tag::PhotometricInterpretation).filter(|_| has_palette);
    patches.extend(interpretation.map(|place| (place, directory.encode(BLACK_IS_ZERO, 2))));
    let mut limits = Limits::default();
    limits.decoding_buffer_size = memory::MAX_BYTES as usize;
    limits.intermediate_buffer_size = bytes.len();
    Ok(Decoder::new(Patched { file: Cursor::new(bytes), patches })?.with_limits(limits))
}

fn palette(directory: Directory) -> Option<Vec<[u16; 3]>> {
    directory.number(Tag::PhotometricInterpretation).filter(|&kind| kind == PALETTE)?;
    let levels: Vec<_> = directory.numbers(Tag::ColorMap).take(3 * 256).map(|level| level as u16).collect();
    let count = levels.len() / 3;
    Some((0..count).map(|index| [0, 1, 2].map(|channel| levels[channel * count + index])).collect())
}

/// The colour model, the number of channels and the role of the last.
fn meaning(colours: ColorType, directory: Directory) -> Result<(Model, usize, Alpha)> {
    let premultiplied = directory.number(Tag::ExtraSamples) == Some(1);
    let alpha = if premultiplied { Alpha::Premultiplied } else { Alpha::Straight };
    let (model, alpha) = match colours {
        ColorType::Gray(_) => (Model::Grey, Alpha::None),
        ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. } => (Model::Grey, alpha),
        ColorType::Multiband { num_samples: 3..=16, .. } => (Model::Grey, Alpha::None),
        ColorType::RGB(_) => (Model::Rgb, Alpha::None),
        ColorType::RGBA(_) => (Model::Rgb, alpha),
        ColorType::CMYK(_) => (Model::Inks, Alpha::None),
        ColorType::CMYKA(_) => (Model::Inks, alpha),
        ColorType::YCbCr(8) => {
            (Model::LumaChroma(Coding { matrix: 6, full_range: true, bits: 8 }), Alpha::None)
        }
        other => return Err(DecodeError::unsupported(format!("TIFF in {other:?}"))),
    };
    Ok((model, colours.num_samples().into(), alpha))
}

/// A chunk's samples in 16 bits, where a palette's index becomes three.
fn widen(
    chunk: &DecodingResult,
    bits: u8,
    row_length: usize,
    palette: Option<&[[u16; 3]]>,
) -> Result<Vec<u16>> {
    let fraction = |value: f32| (value * 65535.0 + 0.5) as u16;
    Ok(match (chunk, palette) {
        (DecodingResult::U8(values), None) if bits == 8 => {
            values.iter().copied().map(|value| u16::from(value) * 257).collect()
        }
        (DecodingResult::U8(values), None) if matches!(bits, 1 | 2 | 4) => {
            let gain = u16::MAX / ((1 << bits) - 1);
            unpack(values, bits, row_length).map(|level| u16::from(level) * gain).collect()
        }
        (DecodingResult::U8(values), Some(palette)) if matches!(bits, 1 | 2 | 4 | 8) => {
            let colour = |index| palette.get(usize::from(index)).copied().unwrap_or_default();
            unpack(values, bits, row_length).flat_map(colour).collect()
        }
        (DecodingResult::U16(values), None) => values.clone(),
        (DecodingResult::U32(values), None) => {
            values.iter().copied().map(|value| (value >> 16) as u16).collect()
        }
        (DecodingResult::F16(values), None) => {
            values.iter().copied().map(|value| fraction(value.into())).collect()
        }
        (DecodingResult::F32(values), None) => values.iter().copied().map(fraction).collect(),
        (DecodingResult::F64(values), None) => {
            values.iter().copied().map(|value| fraction(value as f32)).collect()
        }
        _ => return Err(DecodeError::unsupported(format!("TIFF with these {bits}-bit samples"))),
    })
}

/// Small samples share a byte, the first in its top bits, and each row starts a new byte.
fn unpack(bytes: &[u8], bits: u8, row_length: usize) -> impl Iterator<Item = u8> {
    let bits = usize::from(bits);
    let rows = bytes.chunks_exact((row_length * bits).div_ceil(8));
    rows.flat_map(move |row| (0..row_length).map(move |x| row[x * bits / 8] << (x * bits % 8) >> (8 - bits)))
}

/// A file, read with a few of its bytes replaced.
struct Patched<'a> {
    file: Cursor<&'a [u8]>,
    patches: Vec<(u64, Vec<u8>)>,
}

impl Read for Patched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.position();
        let count = self.file.read(buffer)?;
        for (place, &byte) in self.patches.iter().flat_map(|(place, bytes)| (*place..).zip(bytes)) {
            if (start..self.file.position()).contains(&place) {
                buffer[(place - start) as usize] = byte;
            }
        }
        Ok(count)
    }
}

impl Seek for Patched<'_> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place)
    }
}

impl From<TiffError> for DecodeError {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(error) => Self::unsupported(error),
            other => Self::damaged(other),
        }
    }
}
