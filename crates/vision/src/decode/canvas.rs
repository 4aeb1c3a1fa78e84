//! A reduced picture, painted tile by tile so that the full one need never be in memory.

use std::ops::Range;

use image::{ImageBuffer, RgbaImage};

use super::{Samples, Size, area};

const FULL: f32 = u16::MAX as f32;

/// Each cell is the mean of the full picture's pixels under it, in 16 bits a channel.
pub(super) struct Canvas {
    size: Size,
    reduced: Size,
    channels: usize,
    cells: Vec<u16>,
}

/// A rectangle of decoded samples: one channel, or several interleaved.
pub(super) struct Block<'a, T> {
    pub samples: &'a [T],
    /// Samples from one row to the next.
    pub stride: usize,
    pub channels: Range<usize>,
    pub bits: u8,
    /// The place and size that it covers in the full picture, whose edges may cut it.
    pub corner: (u32, u32),
    pub size: Size,
    /// Whether a sample stands for two pixels across, and two down.
    pub halved: (bool, bool),
}

/// What a canvas's first channels mean.
#[derive(Clone, Copy)]
pub(super) enum Model {
    Grey,
    Rgb,
    Inks,
    Luma(Coding),
    LumaChroma(Coding),
}

/// How video codecs hold colour.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    /// A code point of ITU-T H.273.
    pub matrix: u16,
    pub full_range: bool,
    pub bits: u8,
}

/// What a canvas's last channel means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alpha {
    None,
    Straight,
    Premultiplied,
}

impl Canvas {
    /// The memory needed from here to a finished photo.
    pub fn bytes(size: Size, factor: u32, channels: usize) -> u64 {
        let channels = channels as u64;
        // A row's sums and spans count when a picture is one long line.
        area(reduced(size, factor)) * (2 * channels + Samples::BYTES_TO_FINISH)
            + u64::from(size.0) * (4 * channels + 24)
    }

    pub fn new(size: Size, factor: u32, channels: usize) -> Self {
        let reduced = reduced(size, factor);
        Self { size, reduced, channels, cells: vec![0; area(reduced) as usize * channels] }
    }

    /// Adds the block's share to each cell that it touches, so blocks need not line up with cells.
    pub fn paint<T: Copy + Into<u32>>(&mut self, block: &Block<T>) {
        let columns: Vec<_> = spans(block.corner.0, block.size.0, self.size.0, self.reduced.0).collect();
        let Some(last) = columns.last() else { return };
        let (across, down) = (u32::from(block.halved.0), u32::from(block.halved.1));
        let (step, gain) = (block.channels.len(), FULL / ((1 << block.bits) - 1) as f32);
        let mut sums = vec![0u32; last.pixels.end.div_ceil(1 << across) as usize * step];
        for row in spans(block.corner.1, block.size.1, self.size.1, self.reduced.1) {
            sums.fill(0);
            for y in row.pixels {
                let line = &block.samples[(y >> down) as usize * block.stride..][..sums.len()];
                sums.iter_mut().zip(line).for_each(|(sum, &sample)| *sum = sum.wrapping_add(sample.into()));
            }
            for column in &columns {
                let cell =
                    &mut self.cells[(row.cell * self.reduced.0 as usize + column.cell) * self.channels..];
                let weight = gain / (column.length * row.length) as f32;
                for (channel, value) in cell[block.channels.clone()].iter_mut().enumerate() {
                    let sum_at = |x: u32| u64::from(sums[(x >> across) as usize * step + channel]);
                    let sum: u64 = column.pixels.clone().map(sum_at).sum();
                    *value = value.saturating_add((sum as f32 * weight + 0.5) as u16);
                }
            }
        }
    }

    /// The picture on white.
    pub fn into_samples(self, model: Model, alpha: Alpha) -> Samples {
        let (width, height) = self.reduced;
        let cells = self.cells.chunks_exact(self.channels);
        let channel = |cell: &[u16], index: usize| f32::from(cell[index]) / FULL;
        let over = |paper: f32, cell: &[u16], value: f32| {
            let opacity = if alpha == Alpha::None { 1.0 } else { channel(cell, self.channels - 1) };
            value * if alpha == Alpha::Straight { opacity } else { 1.0 } + paper * (1.0 - opacity)
        };
        let sized = "there is a cell for each pixel";
        if let Model::Inks = model {
            let mut inks = RgbaImage::new(width, height);
            for (pixel, cell) in inks.pixels_mut().zip(cells) {
                pixel.0 = [0, 1, 2, 3].map(|ink| (over(0.0, cell, channel(cell, ink)) * 255.0 + 0.5) as u8);
            }
            return Samples::Inks(inks);
        }
        let mut values = Vec::with_capacity(3 * cells.len());
        for cell in cells {
            let three = || [0, 1, 2].map(|index| channel(cell, index));
            let rgb = match model {
                Model::Grey => [channel(cell, 0); 3],
                Model::Luma(coding) => [coding.luma(channel(cell, 0)); 3],
                Model::LumaChroma(coding) => coding.rgb(three()),
                Model::Rgb | Model::Inks => three(),
            };
            values.extend(rgb.map(|value| (over(1.0, cell, value) * FULL + 0.5) as u16));
        }
        Samples::DeepRgb(ImageBuffer::from_raw(width, height, values).expect(sized))
    }
}

fn reduced((width, height): Size, factor: u32) -> Size {
    (width / factor, height / factor)
}

/// Along one axis, the part of a block that falls in one cell.
struct Span {
    cell: usize,
    /// Counted from the block's start.
    pixels: Range<u32>,
    /// The whole cell's.
    length: u32,
}

/// The spans of a block, on an axis whose `pixels` are shared evenly among `cells`.
fn spans(start: u32, length: u32, pixels: u32, cells: u32) -> impl Iterator<Item = Span> {
    let end = pixels.min(start.saturating_add(length));
    let edge = move |cell: u32| (u64::from(cell) * u64::from(pixels) / u64::from(cells)) as u32;
    let first = ((u64::from(start) + 1) * u64::from(cells) - 1) / u64::from(pixels);
    (first as u32..cells).take_while(move |&cell| edge(cell) < end).map(move |cell| Span {
        cell: cell as usize,
        pixels: edge(cell).max(start) - start..edge(cell + 1).min(end) - start,
        length: edge(cell + 1) - edge(cell),
    })
}

impl Coding {
    /// A fraction of the greatest code, on the scale on which 8 bits have 256 steps.
    fn level(self, value: f32) -> f32 {
        value * (256.0 - 256.0 / (1 << self.bits) as f32)
    }

    fn luma(self, value: f32) -> f32 {
        if self.full_range { value } else { (self.level(value) - 16.0) / 219.0 }
    }

    fn chroma(self, value: f32) -> f32 {
        (self.level(value) - 128.0) / if self.full_range { self.level(1.0) } else { 224.0 }
    }

    fn rgb(self, [first, second, third]: [f32; 3]) -> [f32; 3] {
        let (luma, blue, red) = (self.luma(first), self.chroma(second), self.chroma(third));
        let (red_share, blue_share) = match self.matrix {
            // Green, blue and red as they are.
            0 => return [third, first, second].map(|value| self.luma(value)),
            // YCgCo.
            8 => return [luma - blue + red, luma + blue, luma - blue - red],
            1 => (0.2126, 0.0722),
            7 => (0.212, 0.087),
            9 | 10 => (0.2627, 0.0593),
            _ => (0.299, 0.114),
        };
        let (red, blue) = (luma + 2.0 * (1.0 - red_share) * red, luma + 2.0 * (1.0 - blue_share) * blue);
        [red, (luma - red_share * red - blue_share * blue) / (1.0 - red_share - blue_share), blue]
    }
}
