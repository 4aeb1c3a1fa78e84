//! Finds a HEIF file's main picture, its transparency and its thumbnails. Depth and gain maps are left.

use std::borrow::Cow;

use heic_rs::boxes::BoxHeader;
use heic_rs::meta::iloc::Construction;
use heic_rs::meta::iref::{RefKind, sources, targets};
use heic_rs::meta::{self, Meta};
use heic_rs::props::colr::{self, ColorInfo, Range};
use heic_rs::props::simple::{AuxKind, parse_auxc, parse_ispe};

use super::codec::Codes;
use super::track;
use crate::decode::canvas::Alpha;
use crate::decode::{DecodeError, Result, Size, memory};

/// Cameras write one or two.
const MAX_THUMBNAILS: usize = 4;

pub(super) struct File<'a> {
    pub main: Picture<'a>,
    pub alpha: Option<(Picture<'a>, Alpha)>,
    pub thumbnails: Vec<Picture<'a>>,
}

/// One tile, or a grid of them, before any crop or turn.
pub(super) struct Picture<'a> {
    pub size: Size,
    pub properties: Vec<BoxHeader<'a>>,
    pub tiles: Vec<Tile<'a>>,
    pub columns: u32,
}

/// One coded frame.
pub(super) struct Tile<'a> {
    pub size: Size,
    pub properties: Vec<BoxHeader<'a>>,
    pub data: Cow<'a, [u8]>,
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let items = match Items::parse(bytes) {
            Err(heic_rs::Error::MissingBox("meta" | "pitm")) => {
                let main = Picture::single(track::first_frame(bytes)?)?;
                return Ok(Self { main, alpha: None, thumbnails: Vec::new() });
            }
            items => items?,
        };
        let (id, references) = (items.meta.primary, &items.meta.refs);
        let main = items.picture(id)?;
        let is_alpha = |&mask: &u32| {
            let role = items.meta.props.find(mask, b"auxC").and_then(|role| parse_auxc(role).ok());
            role.is_some_and(|role| role.kind == AuxKind::Alpha)
        };
        let mask =
            sources(references, id, RefKind::Auxl).into_iter().find(is_alpha).map(|mask| items.picture(mask));
        let straight = targets(references, id, RefKind::Other(*b"prem")).is_empty();
        let alpha = if straight { Alpha::Straight } else { Alpha::Premultiplied };
        let alpha = mask.transpose()?.filter(|mask| mask.size == main.size).map(|mask| (mask, alpha));
        let thumbnails = sources(references, id, RefKind::Thmb).into_iter().take(MAX_THUMBNAILS);
        Ok(Self { main, alpha, thumbnails: thumbnails.filter_map(|id| items.picture(id).ok()).collect() })
    }
}

pub(in crate::decode) fn exif(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let Items { meta, .. } = Items::parse(bytes).ok()?;
    let described = sources(&meta.refs, meta.primary, RefKind::Cdsc);
    let blocks = meta.items.iter().filter(|item| &item.item_type == b"Exif");
    meta.item_data(bytes, blocks.min_by_key(|item| !described.contains(&item.id))?.id).ok()
}

impl<'a> Picture<'a> {
    fn single(tile: Tile<'a>) -> Result<Self> {
        memory::check(tile.size)?;
        Ok(Self { size: tile.size, properties: tile.properties.clone(), tiles: vec![tile], columns: 1 })
    }

    /// The tiles that show, each with its corner.
    pub fn placed_tiles(&self) -> impl Iterator<Item = (&Tile<'a>, (u32, u32))> {
        self.tiles.iter().zip(0u32..).filter_map(|(tile, index)| {
            let start =
                |place: u32, side: u32, whole: u32| place.checked_mul(side).filter(|&start| start < whole);
            let left = start(index % self.columns, tile.size.0, self.size.0)?;
            Some((tile, (left, start(index / self.columns, tile.size.1, self.size.1)?)))
        })
    }

    pub fn icc(&self) -> Option<&'a [u8]> {
        self.colours().find_map(|colours| match colours {
            ColorInfo::Icc { data, .. } => Some(data),
            ColorInfo::Nclx(_) => None,
        })
    }

    pub fn colour_codes(&self) -> Option<Codes> {
        self.colours().find_map(|colours| match colours {
            ColorInfo::Nclx(codes) => Some(Codes {
                primaries: codes.primaries as u8,
                transfer: codes.transfer as u8,
                matrix: codes.matrix_code,
                full_range: codes.range == Range::Full,
            }),
            ColorInfo::Icc { .. } => None,
        })
    }

    /// Some cameras describe a grid's colours on its tiles alone.
    fn colours(&self) -> impl Iterator<Item = ColorInfo<'a>> {
        let properties =
            self.properties.iter().chain(self.tiles.iter().take(1).flat_map(|tile| &tile.properties));
        properties.filter(|property| property.is(b"colr")).filter_map(|property| colr::parse(property).ok())
    }
}

struct Items<'a> {
    bytes: &'a [u8],
    meta: Meta<'a>,
}

impl<'a> Items<'a> {
    fn parse(bytes: &'a [u8]) -> heic_rs::Result<Self> {
        let mut meta = meta::parse(bytes)?;
        // No photo is pieced together from other items, and following such pieces can take for ever.
        meta.locations.retain(|location| location.construction != Construction::Item);
        Ok(Self { bytes, meta })
    }

    fn picture(&self, id: u32) -> Result<Picture<'a>> {
        // An identity item is its source with further transforms.
        let (Some(b"iden"), &[source]) = (self.kind(id), self.inputs(id)) else {
            return self.grid_or_tile(id);
        };
        let mut picture = self.grid_or_tile(source)?;
        picture.properties.extend(self.properties(id));
        Ok(picture)
    }

    fn grid_or_tile(&self, id: u32) -> Result<Picture<'a>> {
        if self.kind(id) != Some(b"grid") {
            return Picture::single(self.tile(id)?);
        }
        let grid = heic_rs::grid::parse(&self.meta.item_data(self.bytes, id)?)?;
        heic_rs::grid::check_tiles(&grid, self.inputs(id))?;
        let size = (grid.output_width, grid.output_height);
        memory::check(size)?;
        let mut tiles: Vec<Tile> = Vec::new();
        let mut copied = 0;
        for &id in self.inputs(id) {
            let tile = self.tile(id)?;
            copied += if let Cow::Owned(copy) = &tile.data { copy.len() } else { 0 };
            memory::check(tile.size)?;
            let covers =
                size.0.div_ceil(tile.size.0) <= grid.columns && size.1.div_ceil(tile.size.1) <= grid.rows;
            if !covers
                || tiles.first().is_some_and(|first| first.size != tile.size)
                || copied > self.bytes.len()
            {
                return Err(DecodeError::damaged("its tiles do not fit its size"));
            }
            tiles.push(tile);
        }
        Ok(Picture { size, properties: self.properties(id), tiles, columns: grid.columns })
    }

    fn tile(&self, id: u32) -> Result<Tile<'a>> {
        let kind = self.kind(id).ok_or(heic_rs::Error::MissingItem(id))?;
        if !matches!(kind, b"hvc1" | b"av01") {
            return Err(DecodeError::unsupported(format!("HEIF of type {}", kind.escape_ascii())));
        }
        let size = parse_ispe(self.meta.props.find(id, b"ispe").ok_or(heic_rs::Error::MissingBox("ispe"))?)?;
        let data = self.meta.item_data(self.bytes, id)?;
        Ok(Tile { size: (size.width, size.height), properties: self.properties(id), data })
    }

    fn kind(&self, id: u32) -> Option<&[u8; 4]> {
        Some(&self.meta.item(id)?.item_type)
    }

    fn inputs(&self, id: u32) -> &[u32] {
        targets(&self.meta.refs, id, RefKind::Dimg)
    }

    fn properties(&self, id: u32) -> Vec<BoxHeader<'a>> {
        let all = &self.meta.props;
        all.associations(id).iter().filter_map(|&association| all.resolve(association).copied()).collect()
    }
}
