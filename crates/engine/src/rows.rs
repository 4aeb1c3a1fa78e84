//! The file of descriptions: rows of one size, only ever appended to.
//!
//! A photo has a row for its whole, then one for each region. Rows count once the catalog names
//! them; anything after those is left from an interrupted run and gets overwritten.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use findspot_mining::vector::quantize;
use findspot_vision::{Description, Palette};
use memmap2::{Mmap, MmapOptions};

use crate::{Error, Result};

pub(crate) const FILE_NAME: &str = "regions.bin";
/// What one unit of the 16-bit fields stands for.
const UNIT: f32 = 1.0 / i16::MAX as f32;

/// What comes before a row's vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    step: f32,
    text_floor: i16,
    area: i16,
    palette: [u8; 32],
}

pub(crate) fn row_size(dimensions: usize) -> usize {
    size_of::<Head>() + dimensions
}

/// Appends the row for a part that covers `area` of its photo.
pub(crate) fn encode(description: &Description, area: f32, out: &mut Vec<u8>) {
    let mut bytes = Vec::new();
    let head = Head {
        step: quantize(&description.vector, &mut bytes),
        text_floor: (description.text_floor / UNIT).round() as i16,
        area: (area / UNIT).round() as i16,
        palette: description.palette.0,
    };
    out.extend(bytemuck::bytes_of(&head));
    out.extend(bytemuck::cast_slice::<i8, u8>(&bytes));
}

/// One stored description.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// The vector is `bytes × step`.
    pub bytes: &'a [i8],
    pub step: f32,
    pub text_floor: f32,
    pub area: f32,
    pub palette: Palette,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn decode(row: &'a [u8]) -> Self {
        let (head, bytes) = row.split_at(size_of::<Head>());
        let head: Head = bytemuck::pod_read_unaligned(head);
        Self {
            bytes: bytemuck::cast_slice(bytes),
            step: head.step,
            text_floor: f32::from(head.text_floor) * UNIT,
            area: f32::from(head.area) * UNIT,
            palette: Palette(head.palette),
        }
    }

    pub fn description(&self) -> Description {
        let vector = self.bytes.iter().map(|&byte| f32::from(byte) * self.step).collect();
        Description { vector, palette: self.palette, text_floor: self.text_floor }
    }
}

pub(crate) struct Rows {
    map: Mmap,
    row_size: usize,
}

impl Rows {
    /// Maps the first `count` rows.
    pub fn open(folder: &Path, dimensions: usize, count: usize) -> Result<Self> {
        let (path, row_size) = (folder.join(FILE_NAME), row_size(dimensions));
        if !path.metadata().is_ok_and(|file| file.len() >= (count * row_size) as u64) {
            return Err(Error::RowsLost(path));
        }
        let file = File::open(&path).map_err(Error::io(&path))?;
        // SAFETY: rows that the catalog names are never written again.
        let map = unsafe { MmapOptions::new().len(count * row_size).map(&file) }.map_err(Error::io(&path))?;
        Ok(Self { map, row_size })
    }

    #[inline]
    pub fn get(&self, index: usize) -> Row<'_> {
        Row::decode(&self.map[index * self.row_size..][..self.row_size])
    }
}

/// The one writer of a library's rows.
pub(crate) struct RowWriter {
    file: File,
    path: PathBuf,
    row_size: usize,
    _lock: File,
}

impl RowWriter {
    pub fn lock(folder: &Path, dimensions: usize) -> Result<Self> {
        let open = |path: &Path| {
            File::options().create(true).write(true).truncate(false).open(path).map_err(Error::io(path))
        };
        let lock_path = folder.join("index.lock");
        let lock = open(&lock_path)?;
        lock.try_lock().map_err(|error| match error {
            std::fs::TryLockError::WouldBlock => Error::Busy(folder.to_owned()),
            std::fs::TryLockError::Error(error) => Error::io(&lock_path)(error),
        })?;
        let path = folder.join(FILE_NAME);
        Ok(Self { file: open(&path)?, path, row_size: row_size(dimensions), _lock: lock })
    }

    /// The whole rows in the file.
    pub fn count(&self) -> Result<usize> {
        Ok(self.file.metadata().map_err(Error::io(&self.path))?.len() as usize / self.row_size)
    }

    /// Returns once `rows` are on disk from row `first` on.
    pub fn write(&mut self, first: usize, rows: &[u8]) -> Result<()> {
        let file = &mut self.file;
        file.seek(SeekFrom::Start((first * self.row_size) as u64))
            .and_then(|_| file.write_all(rows))
            .and_then(|()| file.sync_data())
            .map_err(Error::io(&self.path))
    }
}
