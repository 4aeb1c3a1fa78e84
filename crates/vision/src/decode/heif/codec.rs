//! Decodes one HEVC or AV1 frame into planes of luma and chroma.

use std::ops::Range;

use heic_rs::boxes::BoxHeader;
use heic_rs::props::hvcc;
use hpvcd::{ChromaFormat, FrameYuv, SampleBuf, VideoDecoder};
use rusty_av1d::{InloopFilterType, PixelLayout, PlanarImageComponent, Settings};

use super::container::Tile;
use super::sequence_parameters::coded_size;
use crate::decode::canvas::{Block, Canvas};
use crate::decode::{DecodeError, Result, Size, area};

/// How far a frame may overhang its tile, since codecs work in whole blocks.
const PADDING: u32 = 128;
/// The HEVC decoder's own limit for one frame.
const MAX_HEVC_PIXELS: u64 = 64 << 20;
/// From this reduction on, AV1's smoothing of block edges makes no visible difference.
const UNFILTERED_FACTOR: u32 = 4;

/// How a frame's colours are coded, in the code points of ITU-T H.273.
#[derive(Clone, Copy)]
pub(super) struct Codes {
    pub primaries: u8,
    pub transfer: u8,
    pub matrix: u16,
    pub full_range: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Description {
    pub codes: Codes,
    pub bits: u8,
    /// Whether chroma is halved across, and down. `None` for grey.
    pub subsampling: Option<(bool, bool)>,
    size: Size,
}

pub(super) struct Frame {
    pub description: Description,
    planes: Planes,
}

enum Planes {
    Hevc(FrameYuv),
    Av1(rusty_av1d::Picture),
}

/// The decoders for one photo's tiles.
pub(super) struct Codecs {
    hevc: Option<VideoDecoder>,
    factor: u32,
}

/// The most that decoding this tile holds: a few copies of its planes and of its data.
pub(super) fn working_bytes(tile: &Tile) -> u64 {
    let per_pixel = match property(tile, b"av1C").map(|configuration| configuration.payload) {
        _ if property(tile, b"hvcC").is_some() => 24,
        // The flag for samples of more than 8 bits.
        Some([_, _, flags, ..]) if flags & 0x40 == 0 => 7,
        _ => 13,
    };
    padded_area(tile.size) * per_pixel + 4 * tile.data.len() as u64
}

impl Codecs {
    /// `factor` is how much the frames will be reduced.
    pub fn new(factor: u32) -> Self {
        Self { hevc: None, factor }
    }

    pub fn decode(&mut self, tile: &Tile) -> Result<Frame> {
        let frame = match property(tile, b"hvcC") {
            Some(configuration) => self.decode_hevc(tile, configuration)?,
            None => self.decode_av1(tile)?,
        };
        let (width, height) = frame.description.size;
        if width < tile.size.0 || height < tile.size.1 {
            return Err(wrong_size());
        }
        Ok(frame)
    }

    fn decode_hevc(&mut self, tile: &Tile, configuration: &BoxHeader) -> Result<Frame> {
        let stream = first_picture(tile, configuration)?;
        // With one thread it decodes on the caller's, and its only worker sleeps.
        let decoder = self.hevc.get_or_insert_with(|| VideoDecoder::with_threads(1));
        let frame = decoder.decode(&stream).map_err(DecodeError::damaged)?.pop();
        let frame = frame.ok_or(DecodeError::damaged("a tile holds no picture"))?;
        let size = (frame.width() as u32, frame.height() as u32);
        let colours = frame.color();
        let description = Description {
            codes: Codes {
                primaries: colours.primaries as u8,
                transfer: colours.transfer as u8,
                matrix: colours.matrix as u16,
                full_range: colours.full_range,
            },
            bits: frame.bit_depth(),
            subsampling: Some(frame.chroma_format())
                .filter(|&format| format != ChromaFormat::Monochrome)
                .map(|format| (format.sub_w() == 2, format.sub_h() == 2)),
            size,
        };
        Ok(Frame { description, planes: Planes::Hevc(frame.to_yuv()) })
    }

    fn decode_av1(&self, tile: &Tile) -> Result<Frame> {
        let mut settings = Settings::new();
        settings.set_n_threads(1);
        settings.set_max_frame_delay(1);
        settings.set_all_layers(false);
        settings.set_frame_size_limit(padded_area(tile.size).try_into().unwrap_or(u32::MAX));
        if self.factor >= UNFILTERED_FACTOR {
            settings.set_inloop_filters(InloopFilterType::empty());
            settings.set_apply_grain(false);
        }
        let failed = |error| DecodeError::damaged(format!("its AV1 data is invalid ({error:?})"));
        if tile.data.is_empty() {
            return Err(DecodeError::Truncated);
        }
        let mut decoder = rusty_av1d::Decoder::with_settings(&settings).map_err(failed)?;
        match decoder.send_data(tile.data.as_ref().into(), None, None, None) {
            Ok(()) | Err(rusty_av1d::Rav1dError::TryAgain) => {}
            Err(error) => return Err(failed(error)),
        }
        let picture = decoder.get_picture().map_err(failed)?;
        let description = Description {
            codes: Codes {
                primaries: picture.color_primaries() as u8,
                transfer: picture.transfer_characteristic() as u8,
                matrix: picture.matrix_coefficients() as u16,
                full_range: picture.color_range() == rusty_av1d::pixel::YUVRange::Full,
            },
            bits: picture.bit_depth() as u8,
            subsampling: match picture.pixel_layout() {
                PixelLayout::I400 => None,
                layout => Some((layout != PixelLayout::I444, layout == PixelLayout::I420)),
            },
            size: (picture.width(), picture.height()),
        };
        Ok(Frame { description, planes: Planes::Av1(picture) })
    }
}

impl Frame {
    /// Paints a plane into each of the canvas's `channels`, as far as the frame has planes.
    pub fn paint(&self, canvas: &mut Canvas, channels: Range<usize>, corner: (u32, u32), size: Size) {
        use PlanarImageComponent::{U, V, Y};
        let Description { bits, subsampling, .. } = self.description;
        let planes = [Some((false, false)), subsampling, subsampling].into_iter().flatten().enumerate();
        for ((plane, halved), channel) in planes.zip(channels) {
            let (bytes, stride): (&[u8], usize) = match &self.planes {
                Planes::Av1(picture) => {
                    (picture.plane([Y, U, V][plane]), picture.stride([Y, U, V][plane]) as usize)
                }
                Planes::Hevc(frame) => {
                    let width = if plane == 0 { frame.width } else { frame.chroma_width };
                    match [&frame.y, &frame.cb, &frame.cr][plane] {
                        SampleBuf::U8(samples) => (samples, width),
                        SampleBuf::U16(samples) => (bytemuck::cast_slice(samples), 2 * width),
                    }
                }
            };
            let channels = channel..channel + 1;
            if bits == 8 {
                canvas.paint(&Block { samples: bytes, stride, channels, bits, corner, size, halved });
            } else {
                let samples: &[u16] = bytemuck::cast_slice(bytes);
                canvas.paint(&Block { samples, stride: stride / 2, channels, bits, corner, size, halved });
            }
        }
    }
}

/// An HEVC tile as a stream that holds one picture, of no more than the tile's size.
fn first_picture(tile: &Tile, configuration: &BoxHeader) -> Result<Vec<u8>> {
    let configuration = hvcc::parse(configuration).map_err(DecodeError::damaged)?;
    let mut units = configuration.parameter_sets();
    units.extend(configuration.split_nals(&tile.data).map_err(DecodeError::damaged)?);
    let (mut stream, mut pictures) = (Vec::new(), 0);
    for unit in units {
        let &[first, second, third, ..] = unit else { continue };
        let (kind, is_base_layer) = (first >> 1, first & 1 == 0 && second >> 3 == 0);
        // A slice's first bit says that it starts a picture.
        pictures += u32::from(is_base_layer && kind < hvcc::NAL_VPS && third >> 7 == 1);
        if !is_base_layer || pictures > 1 {
            continue;
        }
        if kind == hvcc::NAL_SPS {
            let pixels = coded_size(unit).map(area).filter(|&pixels| pixels <= padded_area(tile.size));
            if pixels.ok_or_else(wrong_size)? > MAX_HEVC_PIXELS {
                return Err(DecodeError::unsupported("HEIC above 67 megapixels without tiles"));
            }
        }
        stream.extend_from_slice(&[0, 0, 0, 1]);
        stream.extend_from_slice(unit);
    }
    Ok(stream)
}

fn property<'a>(tile: &'a Tile, name: &[u8; 4]) -> Option<&'a BoxHeader<'a>> {
    tile.properties.iter().find(|property| property.is(name))
}

fn padded_area((width, height): Size) -> u64 {
    area((width + PADDING, height + PADDING))
}

fn wrong_size() -> DecodeError {
    DecodeError::damaged("its pixels are not of the size that its header gives")
}
