//! The first frame of a sequence that has no still picture.

use heic_rs::boxes::{BoxHeader, BoxIter};
use heic_rs::{Error, Result};

use super::container::Tile;

pub(super) fn first_frame(bytes: &[u8]) -> Result<Tile<'_>> {
    // With neither items nor tracks, the file stops after its brands.
    let movie = BoxIter::new(bytes).find(b"moov")?.ok_or(Error::Truncated("moov"))?;
    let path = [b"trak", b"mdia", b"minf", b"stbl"];
    let tables =
        path.into_iter().try_fold(movie, |parent, name| parent.children().require(name, "sample table"))?;
    let table = |name| tables.children().require(name, "sample table");

    let descriptions = table(b"stsd")?.payload.get(8..).unwrap_or_default();
    let description = BoxIter::new(descriptions).next().ok_or(Error::MissingBox("sample entry"))??;
    let sides = number(description, 24, 4)? as u32;
    let size = (sides >> 16, sides & 0xffff);
    let properties = BoxIter::new(description.payload.get(78..).unwrap_or_default()).flatten().collect();

    let start =
        table(b"stco").map_or_else(|_| number(table(b"co64")?, 8, 8), |starts| number(starts, 8, 4))?;
    let length = match number(table(b"stsz")?, 4, 4)? {
        0 => number(table(b"stsz")?, 12, 4)?,
        common_length => common_length,
    };
    let data = bytes.get(start..).and_then(|rest| rest.get(..length)).ok_or(Error::Truncated("sample"))?;
    Ok(Tile { size, properties, data: data.into() })
}

fn number(table: BoxHeader, offset: usize, width: u8) -> Result<usize> {
    let mut reader = table.reader();
    reader.skip(offset, "sample table")?;
    Ok(reader.uint(width, "sample table")? as usize)
}
