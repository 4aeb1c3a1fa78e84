//! Reads a labelled set: `images/`, `objects.csv` and `queries.csv`.

use std::path::{Path, PathBuf};

use findspot_vision::Rect;

use crate::{Error, Result};

/// A row of `objects.csv` or `queries.csv`.
pub(super) struct Labelled {
    /// The file's path within `images/`.
    pub image: String,
    pub label: String,
    pub rect: Rect,
    /// In 64 bits, so that an object at the very limit of "small" falls on the same side as in Python.
    pub area: f64,
    pub difficult: bool,
}

pub(super) struct DataSet {
    pub images: PathBuf,
    pub objects: Vec<Labelled>,
    pub queries: Vec<Labelled>,
}

const COLUMNS: [&str; 7] = ["image", "label", "x0", "y0", "x1", "y1", "difficult"];

impl DataSet {
    pub fn read(folder: &Path) -> Result<Self> {
        let images = folder.join("images");
        let images = images.canonicalize().map_err(Error::io(&images))?;
        let read = |name, columns| {
            let path = folder.join(name);
            let text = crate::words::read_text(&path)?;
            rows(&text, columns, &images).map_err(|cause| Error::BadFile { path, cause })
        };
        let (objects, queries) = (read("objects.csv", &COLUMNS[..])?, read("queries.csv", &COLUMNS[..6])?);
        let labels: std::collections::HashSet<&str> = objects.iter().map(|object| &*object.label).collect();
        if let Some(query) = queries.iter().find(|query| !labels.contains(&*query.label)) {
            let cause = format!("no row of objects.csv has the label {:?}", query.label);
            return Err(Error::BadFile { path: folder.join("queries.csv"), cause });
        }
        Ok(Self { images, objects, queries })
    }
}

fn rows(text: &str, columns: &[&str], images: &Path) -> std::result::Result<Vec<Labelled>, String> {
    // The header is the first row that names every column, under whichever separator makes it so.
    for separator in [b',', b';', b'\t'] {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
        let mut records = builder.from_reader(text.as_bytes()).into_records().flatten();
        let header = records.by_ref().find_map(|record| {
            let place = |column: &&str| record.iter().position(|name| name.eq_ignore_ascii_case(column));
            Some((columns.iter().map(place).collect::<Option<Vec<usize>>>()?, record.len()))
        });
        if let Some((places, width)) = header {
            let parse = |record: csv::StringRecord| {
                let fields: Vec<&str> =
                    places.iter().map(|&place| record.get(place).unwrap_or_default()).collect();
                let overflows = record.iter().skip(width).any(|field| !field.is_empty());
                let row = if overflows {
                    Err("it has more fields than the header".into())
                } else {
                    row(&fields, images)
                };
                row.map_err(|cause| {
                    format!("line {}: {cause}", record.position().map_or(0, csv::Position::line))
                })
            };
            return records
                .filter(|record| record.iter().any(|field| !field.is_empty()))
                .map(parse)
                .collect();
        }
    }
    Err(format!("expected a header with the columns {}", columns.join(",")))
}

fn row(fields: &[&str], images: &Path) -> std::result::Result<Labelled, String> {
    let (image, label) = (fields[0], fields[1]);
    if !images.join(image).is_file() {
        return Err(format!("there is no file {image:?} in {}", images.display()));
    }
    if label.is_empty() {
        return Err("the label is empty".into());
    }
    // No fraction has a thousands separator, so a comma can only be a decimal one.
    let edges: [f64; 4] =
        std::array::from_fn(|at| fields[2 + at].replace(',', ".").parse().unwrap_or(f64::NAN));
    let rect = Rect::new(edges.map(|edge| edge as f32)).ok_or_else(|| {
        format!("the box {:?} is not four fractions from 0 to 1 with x0 < x1 and y0 < y1", &fields[2..6])
    })?;
    let difficult = match fields.get(6).map(|field| field.to_lowercase()).as_deref() {
        None | Some("0" | "0.0" | "false" | "") => false,
        Some("1" | "1.0" | "true") => true,
        Some(other) => return Err(format!("difficult is {other:?}, not 0 or 1")),
    };
    let area = (edges[2] - edges[0]) * (edges[3] - edges[1]);
    Ok(Labelled { image: image.into(), label: label.into(), rect, area, difficult })
}
