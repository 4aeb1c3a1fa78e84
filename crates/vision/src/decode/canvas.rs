//! A reduced picture, painted tile by tile so that the full one need never be in memory.

use std::ops::Range;

use image::{ImageBuffer, RgbaImage};

use super::{Samples, Size, area};

const FULL: f32 = u16::MAX as f32;

/// Each cell is the mean of a square of the full picture's pixels, in 16 bits a channel.
pub(super) struct Canvas {
    size: Size,
    factor: u32,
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
        // The second term is a row's sums, which count when a picture is one long line.
        area(reduced(size, factor)) * (2 * channels as u64 + Samples::BYTES_TO_FINISH)
            + u64::from(size.0) * 4 * channels as u64
    }

    pub fn new(size: Size, factor: u32, channels: usize) -> Self {
        Self { size, factor, channels, cells: vec![0; area(reduced(size, factor)) as usize * channels] }
    }

    /// Adds the block's share to each cell that it touches, so blocks need not line up with cells.
    pub fn paint<T: Copy + Into<u32>>(&mut self, block: &Block<T>) {
        let ((left, top), factor) = (block.corner, self.factor);
        let right = self.size.0.min(left.saturating_add(block.size.0));
        let bottom = self.size.1.min(top.saturating_add(block.size.1));
        if left >= right {
            return;
        }
        let (across, down) = (u32::from(block.halved.0), u32::from(block.halved.1));
        let (step, columns) = (block.channels.len(), reduced(self.size, factor).0 as usize);
        let gain = FULL / ((1 << block.bits) - 1) as f32;
        let mut sums = vec![0u32; (right - left).div_ceil(1 << across) as usize * step];
        for (row, ys, height) in spans(top..bottom, factor, self.size.1) {
            sums.fill(0);
            for y in ys {
                let line = &block.samples[(y >> down) as usize * block.stride..][..sums.len()];
                sums.iter_mut().zip(line).for_each(|(sum, &sample)| *sum = sum.wrapping_add(sample.into()));
            }
            for (column, xs, width) in spans(left..right, factor, self.size.0) {
                let cell =
                    &mut self.cells[(row * columns + column) * self.channels..][block.channels.clone()];
                let weight = gain / (width * height) as f32;
                for (channel, value) in cell.iter_mut().enumerate() {
                    let sum: u64 =
                        xs.clone().map(|x| u64::from(sums[(x >> across) as usize * step + channel])).sum();
                    *value = value.saturating_add((sum as f32 * weight + 0.5) as u16);
                }
            }
        }
    }

    /// The picture on white.
    pub fn into_samples(self, model: Model, alpha: Alpha) -> Samples {
        let (width, height) = reduced(self.size, self.factor);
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
    (width.div_ceil(factor), height.div_ceil(factor))
}

/// Along one axis, each cell that `pixels` touch: its number, which of them fall in it (counted from
/// their start) and how many of the picture's `limit` pixels it has in all.
fn spans(pixels: Range<u32>, factor: u32, limit: u32) -> impl Iterator<Item = (usize, Range<u32>, u32)> {
    let Range { start, end } = pixels;
    let cells = if start < end { start / factor..end.div_ceil(factor) } else { 0..0 };
    cells.map(move |cell| {
        let (first, last) = (cell * factor, limit.min((cell + 1) * factor));
        (cell as usize, first.max(start) - start..last.min(end) - start, last - first)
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
