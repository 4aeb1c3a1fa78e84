//! A file of named arrays that are used where they lie.
//!
//! Layout: the arrays, each aligned to a cache line; a JSON table of their byte ranges; the
//! table's offset as 8 bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;
use tempfile::NamedTempFile;

use crate::Error;

const ALIGNMENT: usize = 64;

type Table = BTreeMap<String, Range<usize>>;

pub(crate) struct PackedWriter {
    file: NamedTempFile,
    path: PathBuf,
    table: Table,
    length: usize,
}

impl PackedWriter {
    /// Nothing appears at `path` until [`finish`](Self::finish). The caller keeps other writers out.
    pub fn create(path: &Path) -> Result<Self, Error> {
        // A fixed name, so that the next attempt overwrites what a killed one left.
        let partial = path.with_extension("part");
        let file = File::create(&partial).map_err(Error::io(&partial))?;
        let partial = tempfile::TempPath::try_from_path(&partial).map_err(Error::io(&partial))?;
        let file = NamedTempFile::from_parts(file, partial);
        Ok(Self { file, path: path.to_owned(), table: Table::new(), length: 0 })
    }

    /// Adds an array, or lengthens it if it was the last one added.
    pub fn add<T: Pod>(&mut self, name: &str, values: &[T]) -> Result<(), Error> {
        let start = match self.table.get(name) {
            Some(range) => {
                assert_eq!(range.end, self.length, "{name} is not the last array");
                range.start
            }
            None => {
                self.write(&[0; ALIGNMENT][..self.length.next_multiple_of(ALIGNMENT) - self.length])?;
                self.length
            }
        };
        self.write(bytemuck::cast_slice(values))?;
        self.table.insert(name.to_owned(), start..self.length);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.length += bytes.len();
        self.file.as_file().write_all(bytes).map_err(Error::io(&self.path))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        let offset = self.length as u64;
        self.write(&serde_json::to_vec(&self.table).expect("the table has string keys"))?;
        self.write(&offset.to_le_bytes())?;
        self.file.as_file().sync_all().map_err(Error::io(&self.path))?;
        self.file.persist(&self.path).map_err(|failure| Error::io(&self.path)(failure.error))?;
        Ok(())
    }
}

pub(crate) struct Packed {
    map: Arc<Mmap>,
    table: Table,
    path: PathBuf,
}

impl Packed {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::io(path))?;
        // SAFETY: the file is replaced by renaming, never changed in place.
        let map = unsafe { Mmap::map(&file) }.map_err(Error::io(path))?;
        let table = map.split_last_chunk().and_then(|(body, offset)| {
            serde_json::from_slice(body.get(u64::from_le_bytes(*offset) as usize..)?).ok()
        });
        let table = table.ok_or_else(|| Error::damaged_model(path, "it has no table of contents"))?;
        Ok(Self { map: Arc::new(map), table, path: path.to_owned() })
    }

    /// An array of any length.
    pub fn list<T: Pod>(&self, name: &str) -> Result<Array<T>, Error> {
        let holds_values = |range: &&Range<usize>| {
            let bytes = self.map.get((*range).clone());
            bytes.is_some_and(|bytes| bytemuck::try_cast_slice::<u8, T>(bytes).is_ok())
        };
        let range = self.table.get(name).filter(holds_values);
        let range = range.ok_or_else(|| Error::damaged_model(&self.path, format!("it lacks {name}")))?;
        Ok(Array { map: self.map.clone(), range: range.clone(), values: PhantomData })
    }

    pub fn array<T: Pod>(&self, name: &str, length: usize) -> Result<Array<T>, Error> {
        let array = self.list(name)?;
        if array.len() != length {
            let cause = format!("{name} has {} values, not {length}", array.len());
            return Err(Error::damaged_model(&self.path, cause));
        }
        Ok(array)
    }

    #[cfg(test)]
    pub fn for_test(fill: impl FnOnce(&mut PackedWriter) -> Result<(), Error>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        let mut writer = PackedWriter::create(&path).unwrap();
        fill(&mut writer).unwrap();
        writer.finish().unwrap();
        Self::open(&path).unwrap()
    }
}

/// An array in a [`Packed`] file, which it keeps mapped.
pub(crate) struct Array<T> {
    map: Arc<Mmap>,
    range: Range<usize>,
    values: PhantomData<T>,
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[self.range.clone()])
    }
}
