//! A photo as rows of a shard, and back.

use std::io::{self, Write};
use std::path::PathBuf;

use findspot_vision::{Features, Mask, Palette, Rect};
use serde::{Deserialize, Serialize};

use super::table::{Cell, TableReader, TableWriter};
use crate::catalog::{NewPhoto, Stamp};
use crate::rows::{self, Parts, Row};
use crate::{Result, path_to_text, paths};

/// The key of the [`Notes`] in a file's metadata.
const NOTES_KEY: &str = "findspot";
const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");

const SCHEMA: &str = "message regions {
    required binary hash (STRING);
    required binary path (STRING);
    required binary extractor (STRING);
    required int32 extractor_version;
    required int32 region;
    required float x0;
    required float y0;
    required float x1;
    required float y1;
    required int32 mask_columns;
    required int32 mask_rows;
    required binary mask;
    required group vector (LIST) { repeated group list { required int32 element (INTEGER(8, true)); } }
    required float scale;
    required float text_floor;
    required binary palette;
    required int32 regions;
    required int32 width;
    required int32 height;
    optional binary taken (STRING);
    required boolean is_raw;
    required int64 file_size;
    required int64 modified_ns;
    required int64 changed_ns;
    required int64 checksum;
}";

/// All that are read. The box follows from the mask.
const READ: [&str; 21] = [
    "hash",
    "path",
    "extractor",
    "extractor_version",
    "region",
    "mask_columns",
    "mask_rows",
    "mask",
    "vector",
    "scale",
    "text_floor",
    "palette",
    "regions",
    "width",
    "height",
    "taken",
    "is_raw",
    "file_size",
    "modified_ns",
    "changed_ns",
    "checksum",
];
const OPTIONAL: [&str; 3] = ["taken", "changed_ns", "checksum"];

/// One file, and the photo in it.
pub(super) struct Entry {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub photo: NewPhoto,
}

/// What a shard says beside its rows. Other tools may drop it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    format: u32,
    /// Of the findspot that wrote it.
    version: String,
    extractor: Option<(String, i64)>,
    folders: Vec<String>,
    pub others: Vec<Other>,
}

/// A file that holds no photo.
#[derive(Serialize, Deserialize)]
pub(super) struct Other {
    pub path: String,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// Set for an image that cannot be read.
    pub cause: Option<String>,
}

impl Notes {
    pub fn of(table: &TableReader) -> Result<Self> {
        let notes = table.note(NOTES_KEY).map_or(Ok(Self::default()), serde_json::from_str);
        match notes.map_err(|error| table.fault(format!("its metadata is damaged: {error}")))? {
            Self { format, .. } if format > FORMAT => {
                Err(table.fault(format!("it has format {format}, and needs a newer findspot")))
            }
            // Another version may read other files.
            notes if notes.version != VERSION => Ok(Self { others: Vec::new(), ..notes }),
            notes => Ok(notes),
        }
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|folder| paths::from_text(folder)).collect()
    }
}

pub(super) struct ShardWriter<W: Write + Send> {
    table: TableWriter<W>,
    features: Features,
}

impl<W: Write + Send> ShardWriter<W> {
    pub fn new(out: W, features: Features) -> io::Result<Self> {
        Ok(Self { table: TableWriter::new(out, SCHEMA)?, features })
    }

    /// As one row group.
    pub fn write(&mut self, entries: &[Entry]) -> io::Result<()> {
        let rows: Vec<_> = entries.iter().flat_map(|entry| rows_of(entry, self.features)).collect();
        Ok(if rows.is_empty() { Ok(()) } else { self.table.write_group(&rows) }?)
    }

    pub fn finish(self, folders: &[PathBuf], others: Vec<Other>) -> io::Result<()> {
        let notes = Notes {
            format: FORMAT,
            version: VERSION.into(),
            extractor: Some((self.features.name().into(), self.features.version().into())),
            folders: folders.iter().map(path_to_text).collect(),
            others,
        };
        Ok(self.table.finish(NOTES_KEY, serde_json::to_string(&notes)?)?)
    }
}

/// In the order of [`SCHEMA`].
fn rows_of(Entry { path, stamp, photo }: &Entry, features: Features) -> Vec<[Cell; 25]> {
    let (text, bytes) =
        (|text: &str| Cell::Bytes(text.into()), |bytes: &[u8]| Cell::Bytes(bytes.to_vec().into()));
    let (parts, everything) = (Parts::new(&photo.rows, features.dimensions()), Mask::from_fn(1, 1, |_| true));
    let (hash, path) = (text(&blake3::Hash::from(photo.hash).to_hex()), text(&path_to_text(path)));
    let checksum = photo.checksum();
    let cells = |(region, (row, mask)): (i64, (Row, &Mask))| {
        let ([x0, y0, x1, y1], (columns, rows)) = (Rect::edges(mask.bounds()).map(Cell::Float), mask.grid());
        [
            hash.clone(),
            path.clone(),
            text(features.name()),
            Cell::Integer(features.version().into()),
            Cell::Integer(region),
            x0,
            y0,
            x1,
            y1,
            Cell::Integer(columns as i64),
            Cell::Integer(rows as i64),
            bytes(&mask.as_bytes()[2..]),
            Cell::List(row.bytes.to_vec()),
            Cell::Float(row.step),
            Cell::Float(row.text_floor),
            bytes(&row.palette.0),
            Cell::Integer(photo.masks.len() as i64),
            Cell::Integer(photo.size.0.into()),
            Cell::Integer(photo.size.1.into()),
            photo.taken.map_or(Cell::Null, |taken| text(&taken.to_string())),
            Cell::Integer(photo.is_raw.into()),
            Cell::Integer(stamp.size),
            Cell::Integer(stamp.modified_ns),
            Cell::Integer(stamp.changed_ns.unwrap_or(0)),
            Cell::Integer(checksum),
        ]
    };
    (0..)
        .zip([(parts.whole(), &everything)].into_iter().chain(parts.regions().zip(&photo.masks)))
        .map(cells)
        .collect()
}

/// Checks the columns, and reads the extractor from the first row or else from the notes.
pub(super) fn features_of(table: &TableReader, notes: &Notes) -> Result<Option<Features>> {
    if let Some(name) = READ.iter().find(|name| !OPTIONAL.contains(name) && table.place_of(name).is_none()) {
        return Err(
            table.fault(format!("it has no column {name}, so it is not from `findspot export regions`"))
        );
    }
    let mut extractor = notes.extractor.clone();
    table.read(["extractor", "extractor_version"], |[name, version]| {
        extractor = Some((name.text().unwrap_or_default().into(), version.integer().unwrap_or_default()));
        Ok(false)
    })?;
    let known = |(name, version): (String, i64)| {
        let features = Features::named(&name).filter(|features| i64::from(features.version()) == version);
        features.ok_or_else(|| {
            table.fault(format!(
                "it is from the extractor {name} {version}, which this findspot does not have"
            ))
        })
    };
    extractor.map(known).transpose()
}

/// Hands over each file while `visit` returns true.
pub(super) fn read_entries(
    table: &TableReader,
    features: Features,
    mut visit: impl FnMut(Entry) -> bool,
) -> Result<()> {
    let (mut reading, mut number) =
        (Reading { features, slack: features.metric().is_cosine().then_some(SLACK), open: None }, 0);
    table.read(READ, |cells| {
        number += 1;
        let whole = reading.take(cells).map_err(|cause| table.fault(format!("row {number}: {cause}")))?;
        Ok(whole.is_none_or(&mut visit))
    })?;
    reading.open.map_or(Ok(()), |_| Err(table.fault(format!("its last photo is cut short; {TOGETHER}"))))
}

/// The most that rounding to bytes can change the squared length of a unit vector.
const SLACK: f32 = 0.25;
const TOGETHER: &str = "all of a file's rows have to follow each other, in the order of their regions";

struct Reading {
    features: Features,
    slack: Option<f32>,
    /// A file that has more rows to come, and its path as they give it.
    open: Option<(Entry, Cell)>,
}

impl Reading {
    /// Returns a file once it is whole.
    fn take(&mut self, cells: &[Cell; READ.len()]) -> Result<Option<Entry>, String> {
        let cell = |name: &str| &cells[READ.iter().position(|&read| read == name).expect("it is read")];
        let bad =
            |name: &str| format!("its {name} is missing, or not as `findspot export regions` writes it");
        let integer = |name| cell(name).integer().ok_or_else(|| bad(name));
        let small =
            |name| u8::try_from(integer(name)?).ok().filter(|&count| count > 0).ok_or_else(|| bad(name));
        let float = |name| cell(name).float().filter(|value| value.is_finite()).ok_or_else(|| bad(name));

        let extractor = (cell("extractor").text(), integer("extractor_version")?);
        if extractor != (Some(self.features.name()), self.features.version().into()) {
            return Err(format!("it is not from the extractor {}, as the first is", self.features.name()));
        }
        let (region, regions) = (integer("region")?, usize::from(small("regions")?));
        let (mut entry, path) = match self.open.take() {
            Some((entry, path))
                if region == entry.photo.masks.len() as i64 + 1 && path.bytes() == cell("path").bytes() =>
            {
                (entry, path)
            }
            None if region == 0 => {
                let side = |name| {
                    u32::try_from(integer(name)?).ok().filter(|&side| side > 0).ok_or_else(|| bad(name))
                };
                let hash = cell("hash").text().and_then(|hex| blake3::Hash::from_hex(hex).ok());
                let path = cell("path").text().map(paths::from_text).ok_or_else(|| bad("path"))?;
                if !paths::is_plain(&path) {
                    return Err(format!("its path {} is not absolute, or has a `..`", path.display()));
                }
                let taken = cell("taken").text().map(|taken| taken.parse().map_err(|_| bad("taken")));
                let photo = NewPhoto {
                    hash: hash.ok_or_else(|| bad("hash"))?.into(),
                    size: (side("width")?, side("height")?),
                    taken: taken.transpose()?,
                    is_raw: integer("is_raw")? != 0,
                    masks: Vec::new(),
                    rows: Vec::with_capacity((1 + regions) * rows::row_size(self.features.dimensions())),
                };
                let changed_ns = cell("changed_ns").integer().filter(|&time| time != 0);
                let stamp =
                    Stamp { size: integer("file_size")?, modified_ns: integer("modified_ns")?, changed_ns };
                (Entry { path: path.components().collect(), stamp, photo }, cell("path").clone())
            }
            _ => return Err(TOGETHER.into()),
        };

        let stored =
            [&[small("mask_columns")?, small("mask_rows")?], cell("mask").bytes().unwrap_or_default()]
                .concat();
        let mask = Mask::take_from(&mut &stored[..])
            .filter(|mask| mask.as_bytes() == stored && mask.cells().next().is_some());
        let mask = mask.ok_or_else(|| bad("mask"))?;
        if entry.photo.masks.first().is_some_and(|first| first.grid() != mask.grid()) {
            return Err("its mask has another grid than that of the region before".into());
        }
        let vector = cell("vector").list().filter(|vector| vector.len() == self.features.dimensions());
        let palette = cell("palette").bytes().and_then(|palette| palette.try_into().ok());
        let row = Row {
            bytes: vector.ok_or_else(|| bad("vector"))?,
            step: Some(float("scale")?).filter(|&step| step > 0.0).ok_or_else(|| bad("scale"))?,
            text_floor: float("text_floor")?,
            area: mask.area(),
            palette: Palette(palette.ok_or_else(|| bad("palette"))?),
        };
        row.encode(&mut entry.photo.rows);
        entry.photo.masks.extend((region > 0).then_some(mask));
        if entry.photo.masks.len() < regions {
            self.open = Some((entry, path));
            return Ok(None);
        }
        match cell("checksum").integer() {
            Some(checksum) if checksum != entry.photo.checksum() => {
                Err("its photo's vectors or masks do not match their checksum".into())
            }
            _ if !Parts::new(&entry.photo.rows, self.features.dimensions())
                .is_plausible(&entry.photo.stored_masks(), self.slack) =>
            {
                Err(format!("its photo's vectors are not such as {} gives", self.features.name()))
            }
            _ => Ok(Some(entry)),
        }
    }
}
