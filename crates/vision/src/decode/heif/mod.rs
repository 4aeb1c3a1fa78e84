//! HEIF and AVIF: one container, whose pictures are coded in HEVC or AV1 and may be cut into tiles.

mod codec;
mod container;
mod geometry;
mod sequence_parameters;
mod track;

use image::metadata::Orientation;

use super::canvas::{Alpha, Canvas, Coding, Model};
use super::{DecodeError, Profile, Result, Samples, Stored, excess, memory};
use codec::Codecs;
pub(super) use container::exif;
use container::{File, Picture};
use geometry::Geometry;

pub(super) fn decode(bytes: &[u8], short_side: u32) -> Result<Stored> {
    let File { main, alpha, thumbnails } = File::parse(bytes)?;
    let geometry = Geometry::of(&main);
    let stands_in = |thumbnail: &&Picture| {
        alpha.is_none() && Geometry::of(thumbnail).can_stand_in_for(&geometry, short_side)
    };
    if let Some(Ok(stored)) =
        thumbnails.iter().find(stands_in).map(|thumbnail| read(thumbnail, None, &main, short_side))
    {
        return Ok(Stored { size: geometry.size, ..stored });
    }
    read(&main, alpha.as_ref(), &main, short_side)
}

/// `main` lends its colour profile to a thumbnail that has none.
fn read(
    picture: &Picture,
    mask: Option<&(Picture, Alpha)>,
    main: &Picture,
    short_side: u32,
) -> Result<Stored> {
    let geometry = Geometry::of(picture);
    let (factor, channels) = (excess(geometry.size, short_side), 3 + usize::from(mask.is_some()));
    let tiles = picture.tiles.iter().chain(mask.iter().flat_map(|(mask, _)| &mask.tiles));
    let tile_bytes = tiles.map(codec::working_bytes).max().unwrap_or(0);
    let memory = memory::reserve(tile_bytes + Canvas::bytes(picture.size, factor, channels))?;

    let mut canvas = Canvas::new(picture.size, factor, channels);
    let mut codecs = Codecs::new(factor);
    let mut paint = |picture: &Picture, channels: std::ops::Range<usize>| {
        let mut described = None;
        for (tile, corner) in picture.placed_tiles() {
            let frame = codecs.decode(tile)?;
            frame.paint(&mut canvas, channels.clone(), corner, tile.size);
            described = Some(frame.description);
        }
        described.ok_or(DecodeError::damaged("it has no tiles"))
    };
    let coded = paint(picture, 0..3)?;
    mask.map(|(mask, _)| paint(mask, 3..4)).transpose()?;

    // What the container says about colour overrules what the codec says.
    let codes = picture.colour_codes().unwrap_or(coded.codes);
    let coding = Coding { matrix: codes.matrix, full_range: codes.full_range, bits: coded.bits };
    let model = if coded.subsampling.is_some() { Model::LumaChroma(coding) } else { Model::Luma(coding) };
    let profile = match picture.icc().or(main.icc()) {
        Some(icc) => Profile::from_icc(Some(icc)),
        None => Profile::from_codes(codes.primaries, codes.transfer),
    };
    let samples = match canvas.into_samples(model, mask.map_or(Alpha::None, |&(_, alpha)| alpha)) {
        Samples::DeepRgb(pixels) => Samples::DeepRgb(geometry.apply(pixels, factor)),
        other => other,
    };
    // EXIF's orientation only repeats what the container's transforms have now done.
    Ok(Stored { samples, profile, size: geometry.size, orientation: Orientation::NoTransforms, memory })
}

impl From<heic_rs::Error> for DecodeError {
    fn from(error: heic_rs::Error) -> Self {
        match error {
            heic_rs::Error::Truncated(_) => Self::Truncated,
            heic_rs::Error::Unsupported(kind) => Self::unsupported(kind),
            other => Self::damaged(other),
        }
    }
}
