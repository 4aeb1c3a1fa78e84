//! Lists of photos: as lines, as a sheet and as pictures in the terminal.

use std::io;
use std::path::Path;

use anyhow::Result;
use findspot_engine::picture::{MAX_TILES, Tile, sheet};
use findspot_engine::{Hit, Library};

use crate::arguments::Display;
use crate::inline::Pictures;
use crate::output::Output;

/// Tiles side by side in a terminal, and how many get a picture there.
const INLINE_COLUMNS: usize = 3;
const INLINE_TILES: usize = 30;

pub(super) struct Listing<'a> {
    pub library: &'a Library,
    pub display: &'a Display,
    pub output: &'a mut Output,
    /// Photos outside the library that a sheet must not replace.
    pub sources: Vec<&'a Path>,
}

impl Listing<'_> {
    pub fn hits(&mut self, hits: &[Hit]) -> Result<()> {
        let null = self.display.null;
        self.tiles(&ranked(hits), |output, at| {
            let hit = &hits[at];
            if null || !(output.is_terminal || output.json) {
                return output.raw_path(&hit.path, if null { 0 } else { b'\n' });
            }
            let regions: String = hit.regions.iter().map(|region| format!(" #{}", region.id)).collect();
            let copies = if hit.copies.is_empty() {
                String::new()
            } else {
                format!("  (+{} the same)", hit.copies.len())
            };
            let judgement = hit
                .judgement
                .map_or(format!("{:.2}", hit.score), |verdict| format!("{verdict:?}").to_lowercase());
            output
                .line(hit, format!("{:>3}  {judgement:<4}  {}{regions}{copies}", at + 1, hit.path.display()))
        })
    }

    /// `print` writes the line for the tile at a place.
    pub fn tiles(
        &mut self,
        tiles: &[Tile],
        print: impl Fn(&mut Output, usize) -> io::Result<()>,
    ) -> Result<()> {
        self.write_sheet(tiles)?;
        let for_people = self.output.is_terminal && !self.output.json && !self.display.null;
        let pictures = if for_people { self.display.pictures.settled() } else { Pictures::Never };
        for (row, first) in tiles.chunks(INLINE_COLUMNS).zip((0..).step_by(INLINE_COLUMNS)) {
            if pictures != Pictures::Never && first < INLINE_TILES {
                pictures.show(&sheet(row, Some(INLINE_COLUMNS)), &mut self.output.stdout)?;
            }
            (first..first + row.len()).try_for_each(|at| print(self.output, at))?;
        }
        Ok(())
    }

    /// Does nothing unless a sheet was asked for.
    pub fn write_sheet(&mut self, tiles: &[Tile]) -> Result<()> {
        let Some(path) = &self.display.sheet else { return Ok(()) };
        self.library.save_picture(&sheet(tiles, None), path, &self.sources)?;
        if tiles.len() > MAX_TILES {
            self.output.remark(format!("the sheet shows the first {MAX_TILES}"))?;
        }
        Ok(())
    }
}

pub(super) fn ranked(hits: &[Hit]) -> Vec<Tile<'_>> {
    hits.iter().zip(1..).map(|(hit, rank)| Tile::ranked(rank, hit)).collect()
}
