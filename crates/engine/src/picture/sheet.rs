//! Contact sheets.

use image::{Rgb, RgbImage, imageops};
use rayon::prelude::*;

use super::draw_hit;
use super::paint::{Colour, SMALL};
use crate::Hit;

/// A sheet shows this many tiles at most.
pub const MAX_TILES: usize = 300;

const WIDTH: u32 = 280;
const HEIGHT: u32 = 220;
const CAPTION_HEIGHT: u32 = 22;
const GAP: u32 = 8;
const PAPER: Colour = [24, 24, 27];
const INK: Colour = [228, 228, 231];

/// One photo on a sheet.
pub struct Tile<'a> {
    /// The photo, and the regions to outline.
    pub hit: &'a Hit,
    /// The line below it.
    pub caption: String,
}

impl<'a> Tile<'a> {
    /// Captioned with its rank, score, file name and regions.
    pub fn ranked(rank: usize, hit: &'a Hit) -> Self {
        let name = hit.path.file_name().unwrap_or_default().to_string_lossy();
        let regions: String = hit.regions.iter().map(|region| format!(" #{}", region.id)).collect();
        Self { hit, caption: format!("{rank}. {:.2} {name}{regions}", hit.score) }
    }

    fn draw(&self) -> RgbImage {
        let mut tile = RgbImage::from_pixel(WIDTH, HEIGHT + CAPTION_HEIGHT, Rgb(PAPER));
        match draw_hit(self.hit, WIDTH, HEIGHT) {
            Ok(picture) => {
                let (x, y) = ((WIDTH - picture.width()) / 2, HEIGHT - picture.height());
                imageops::replace(&mut tile, &picture, x.into(), y.into());
            }
            Err(_) => SMALL.write(&mut tile, "cannot be opened now", (70, HEIGHT / 2), INK),
        }
        let caption = shortened(&self.caption, (WIDTH / SMALL.width()) as usize);
        let left = (WIDTH - caption.chars().count() as u32 * SMALL.width()) / 2;
        SMALL.write(&mut tile, &caption, (left, HEIGHT + 4), INK);
        tile
    }
}

/// Drops the middle, since both ends of a caption tell most.
fn shortened(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.to_owned();
    }
    let kept = (most - 2) / 2;
    characters[..kept].iter().chain(&['.', '.']).chain(&characters[characters.len() - kept..]).collect()
}

/// The first [`MAX_TILES`] tiles in rows of `columns`, or in a near square if that is `None`.
pub fn sheet(tiles: &[Tile], columns: Option<usize>) -> RgbImage {
    let tiles = &tiles[..tiles.len().min(MAX_TILES)];
    let columns = columns.unwrap_or((tiles.len() as f32).sqrt().ceil() as usize).max(1) as u32;
    let rows = (tiles.len() as u32).div_ceil(columns).max(1);
    let (across, down) = (WIDTH + GAP, HEIGHT + CAPTION_HEIGHT + GAP);
    let mut sheet = RgbImage::from_pixel(GAP + columns * across, GAP + rows * down, Rgb(PAPER));
    if tiles.is_empty() {
        SMALL.write(&mut sheet, "no match", (GAP + 110, HEIGHT / 2), INK);
    }
    for (tile, at) in tiles.par_iter().map(Tile::draw).collect::<Vec<_>>().iter().zip(0..) {
        imageops::replace(
            &mut sheet,
            tile,
            (GAP + at % columns * across).into(),
            (GAP + at / columns * down).into(),
        );
    }
    sheet
}
