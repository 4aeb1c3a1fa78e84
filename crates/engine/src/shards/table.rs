//! Parquet files as rows of cells.
//!
//! Other tools widen numbers and allow nulls when they save a table again, so the reader goes by a
//! column's name and takes any width.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use findspot_vision::contain_panics;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result as Outcome};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescriptor, ColumnPath};

use crate::{Error, Result};

/// The rows that are decoded together. More would not fit the processor's cache.
const BATCH: usize = 128;

#[derive(Clone, Default)]
pub(super) enum Cell {
    #[default]
    Null,
    Integer(i64),
    Float(f32),
    /// Text too.
    Bytes(ByteArray),
    List(Vec<i8>),
}

impl Cell {
    pub fn integer(&self) -> Option<i64> {
        if let Self::Integer(value) = *self { Some(value) } else { None }
    }

    pub fn float(&self) -> Option<f32> {
        if let Self::Float(value) = *self { Some(value) } else { None }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(value) = self { Some(value.data()) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn list(&self) -> Option<&[i8]> {
        if let Self::List(values) = self { Some(values) } else { None }
    }
}

pub(super) struct TableWriter<W: Write + Send>(SerializedFileWriter<W>);

impl<W: Write + Send> TableWriter<W> {
    /// `schema` is in Parquet's own notation.
    pub fn new(out: W, schema: &str) -> Outcome<Self> {
        let schema = Arc::new(parse_message_type(schema)?);
        let lists = schema.get_fields().iter().filter(|field| field.is_group());
        let properties = lists.fold(WriterProperties::builder(), |properties, list| {
            let elements = ColumnPath::new([list.name(), "list", "element"].map(String::from).into());
            properties.set_column_statistics_enabled(elements, EnabledStatistics::None)
        });
        Ok(Self(SerializedFileWriter::new(out, schema, properties.build().into())?))
    }

    pub fn write_group(&mut self, rows: &[impl AsRef<[Cell]>]) -> Outcome<()> {
        let mut group = self.0.next_row_group()?;
        for at in 0.. {
            let Some(mut column) = group.next_column()? else { break };
            let cells = rows.iter().map(|row| &row.as_ref()[at]);
            match column.untyped() {
                ColumnWriter::Int32ColumnWriter(out) if out.get_descriptor().max_rep_level() > 0 => {
                    for list in cells.filter_map(Cell::list) {
                        let (present, mut follows) = (vec![1; list.len()], vec![1; list.len()]);
                        follows[0] = 0;
                        let values: Vec<i32> = list.iter().map(|&value| value.into()).collect();
                        out.write_batch(&values, Some(&present), Some(&follows))?;
                    }
                }
                ColumnWriter::BoolColumnWriter(out) => {
                    put(out, cells.map(|cell| Some(cell.integer()? != 0)))?
                }
                ColumnWriter::Int32ColumnWriter(out) => {
                    put(out, cells.map(|cell| Some(cell.integer()? as i32)))?
                }
                ColumnWriter::Int64ColumnWriter(out) => put(out, cells.map(Cell::integer))?,
                ColumnWriter::FloatColumnWriter(out) => put(out, cells.map(Cell::float))?,
                ColumnWriter::ByteArrayColumnWriter(out) => {
                    put(out, cells.map(|cell| Some(cell.bytes()?.to_vec().into())))?
                }
                _ => return Err(ParquetError::NYI("this type of column".into())),
            }
            column.close()?;
        }
        group.close().map(drop)
    }

    pub fn finish(mut self, key: &str, value: String) -> Outcome<()> {
        self.0.append_key_value_metadata(KeyValue::new(key.into(), value));
        self.0.close().map(drop)
    }
}

fn put<T: DataType>(out: &mut ColumnWriterImpl<T>, cells: impl Iterator<Item = Option<T::T>>) -> Outcome<()> {
    let (present, values): (Vec<i16>, Vec<_>) = cells.map(|cell| (i16::from(cell.is_some()), cell)).unzip();
    let present = (out.get_descriptor().max_def_level() > 0).then_some(&present[..]);
    out.write_batch(&values.into_iter().flatten().collect::<Vec<_>>(), present, None).map(drop)
}

pub(super) struct TableReader {
    path: PathBuf,
    file: SerializedFileReader<File>,
}

/// The crate panics on some damaged files.
fn guarded<T>(path: &Path, read: impl FnOnce() -> Outcome<T>) -> Result<T> {
    let cause = match contain_panics(read) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(place) => format!("its reader failed at {place}"),
    };
    Err(Error::BadFile {
        path: path.to_owned(),
        cause: format!("not a Parquet file that can be read ({cause})"),
    })
}

impl TableReader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        Ok(Self { file: guarded(path, || SerializedFileReader::new(file))?, path: path.to_owned() })
    }

    pub fn fault(&self, cause: impl Into<String>) -> Error {
        Error::BadFile { path: self.path.clone(), cause: cause.into() }
    }

    pub fn rows(&self) -> usize {
        self.file.metadata().file_metadata().num_rows().max(0) as usize
    }

    pub fn note(&self, key: &str) -> Option<&str> {
        let notes = self.file.metadata().file_metadata().key_value_metadata()?;
        notes.iter().find(|note| note.key == key)?.value.as_deref()
    }

    pub fn place_of(&self, column: &str) -> Option<usize> {
        let columns = self.file.metadata().file_metadata().schema_descr().columns();
        columns.iter().position(|found| found.path().parts().first().is_some_and(|name| name == column))
    }

    /// Hands over each row's cells in some `columns` while `visit` returns true. A missing column is null.
    pub fn read<const N: usize>(
        &self,
        columns: [&str; N],
        mut visit: impl FnMut(&[Cell; N]) -> Result<bool>,
    ) -> Result<()> {
        let schema = self.file.metadata().file_metadata().schema_descr();
        for group in 0..self.file.num_row_groups() {
            let (mut left, mut readers) = guarded(&self.path, || {
                let group = self.file.get_row_group(group)?;
                let places = (0..N).filter_map(|at| Some((at, self.place_of(columns[at])?)));
                let readers =
                    places.map(|(at, place)| Ok((at, schema.column(place), group.get_column_reader(place)?)));
                Ok((group.metadata().num_rows().max(0) as usize, readers.collect::<Outcome<Vec<_>>>()?))
            })?;
            while left > 0 {
                let mut rows = vec![std::array::from_fn(|_| Cell::Null); left.min(BATCH)];
                left -= rows.len();
                for (at, kind, reader) in &mut readers {
                    let cells = guarded(&self.path, || cells(reader, kind, rows.len()))?;
                    rows.iter_mut().zip(cells).for_each(|(row, cell)| row[*at] = cell);
                }
                for row in &rows {
                    if !visit(row)? {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }
}

/// What is of no type that findspot reads comes out as null.
fn cells(reader: &mut ColumnReader, kind: &ColumnDescriptor, count: usize) -> Outcome<Vec<Cell>> {
    let is_list = kind.max_rep_level() > 0;
    match reader {
        ColumnReader::Int32ColumnReader(from) if is_list => lists(from, kind, count),
        ColumnReader::Int64ColumnReader(from) if is_list => lists(from, kind, count),
        _ if is_list => Ok(Vec::new()),
        ColumnReader::BoolColumnReader(from) => take(from, kind, count, |value| Cell::Integer(value.into())),
        ColumnReader::Int32ColumnReader(from) => take(from, kind, count, |value| Cell::Integer(value.into())),
        ColumnReader::Int64ColumnReader(from) => take(from, kind, count, Cell::Integer),
        ColumnReader::FloatColumnReader(from) => take(from, kind, count, Cell::Float),
        ColumnReader::DoubleColumnReader(from) => take(from, kind, count, |value| Cell::Float(value as f32)),
        ColumnReader::ByteArrayColumnReader(from) => take(from, kind, count, Cell::Bytes),
        ColumnReader::FixedLenByteArrayColumnReader(from) => {
            take(from, kind, count, |value| Cell::Bytes(value.into()))
        }
        ColumnReader::Int96ColumnReader(_) => Ok(Vec::new()),
    }
}

fn expect(count: usize, read: usize) -> Outcome<()> {
    (read == count).then_some(()).ok_or_else(|| ParquetError::EOF("a column ends early".into()))
}

fn take<T: DataType>(
    from: &mut ColumnReaderImpl<T>,
    kind: &ColumnDescriptor,
    count: usize,
    cell: impl Fn(T::T) -> Cell,
) -> Outcome<Vec<Cell>> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    expect(count, from.read_records(count, Some(&mut levels), None, &mut values)?.0)?;
    let mut values = values.into_iter().map(cell);
    let is_present = |at: usize| levels.get(at).is_none_or(|&level| level == kind.max_def_level());
    Ok((0..count).map(|at| is_present(at).then(|| values.next()).flatten().unwrap_or_default()).collect())
}

fn lists<T: DataType<T: Copy + Into<i64>>>(
    from: &mut ColumnReaderImpl<T>,
    kind: &ColumnDescriptor,
    count: usize,
) -> Outcome<Vec<Cell>> {
    let (mut levels, mut follows, mut values) = (Vec::new(), Vec::new(), Vec::new());
    expect(count, from.read_records(count, Some(&mut levels), Some(&mut follows), &mut values)?.0)?;
    // Lists of one length, with no null, are the only ones of use.
    let length = (values.len() / count).max(1);
    let is_regular = levels.iter().fold(true, |all, &level| all & (level == kind.max_def_level()))
        && values.len() == count * length
        && follows.iter().step_by(length).all(|&follows| follows == 0)
        && values.iter().fold(true, |all, &value| all & i8::try_from(value.into()).is_ok());
    let list = |values: &[T::T]| Cell::List(values.iter().map(|&value| value.into() as i8).collect());
    Ok(values.chunks(length).filter(|_| is_regular).map(list).collect())
}
