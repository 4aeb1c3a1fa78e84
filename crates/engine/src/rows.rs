//! The file of descriptions: rows of one size, only ever appended to.
//!
//! A photo has a row for its whole, then one for each region. Rows count once the catalog names
//! them; anything after those is left from an interrupted run and gets overwritten.

use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use findspot_mining::vector::quantize;
use findspot_mining::{Probe, prefetch, prefetch_pages};
use findspot_vision::{Description, Mask, Palette};
use memmap2::{Mmap, MmapOptions};

use crate::catalog::StoredPhoto;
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
    let (Description { vector, palette, text_floor }, mut bytes) = (description, Vec::new());
    let step = quantize(vector, &mut bytes);
    Row { bytes: &bytes, step, text_floor: *text_floor, area, palette: *palette }.encode(out);
}

/// The row of a vector that describes no part of a photo.
pub(crate) fn encode_vector(vector: Vec<f32>) -> Vec<u8> {
    let mut row = Vec::new();
    encode(&Description { vector, ..Description::default() }, 0.0, &mut row);
    row
}

/// Of a photo's rows and its stored masks.
pub(crate) fn checksum(rows: &[u8], masks: &[u8]) -> i64 {
    crate::photo_file::key_of(&blake3::Hasher::new().update(rows).update(masks).finalize().into()) as i64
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

    pub fn encode(&self, out: &mut Vec<u8>) {
        let [text_floor, area] = [self.text_floor, self.area].map(|value| (value / UNIT).round() as i16);
        out.extend(bytemuck::bytes_of(&Head { step: self.step, text_floor, area, palette: self.palette.0 }));
        out.extend(bytemuck::cast_slice::<i8, u8>(self.bytes));
    }

    /// The dot product of `other` with the vector as it was extracted.
    pub fn dot(&self, other: &Probe) -> f32 {
        self.step * other.dot(self.bytes)
    }

    /// The mean of some rows as they were extracted; without a vector if there are none.
    pub fn mean(rows: &[Self]) -> Description {
        let mut vector = vec![0.0; rows.first().map_or(0, |row| row.bytes.len())];
        for row in rows {
            let step = row.step / rows.len() as f32;
            vector.iter_mut().zip(row.bytes).for_each(|(sum, &byte)| *sum += f32::from(byte) * step);
        }
        let text_floor = rows.iter().map(|row| row.text_floor / rows.len() as f32).sum();
        Description { vector, text_floor, ..Description::default() }
    }

    pub fn description(&self) -> Description {
        let vector = self.bytes.iter().map(|&byte| f32::from(byte) * self.step).collect();
        Description { vector, palette: self.palette, text_floor: self.text_floor }
    }
}

/// The rows of one photo or example: the whole photo, then at least one region.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    bytes: &'a [u8],
    row_size: usize,
}

impl<'a> Parts<'a> {
    pub fn new(bytes: &'a [u8], dimensions: usize) -> Self {
        Self { bytes, row_size: row_size(dimensions) }
    }

    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Whether these could be a photo's rows, for want of a checksum. Unit vectors get some `slack` in their
    /// squared length.
    pub fn is_plausible(self, mut masks: &[u8], slack: Option<f32>) -> bool {
        let is_sound = |row: Row, area: f32| {
            let vector = row.description().vector;
            let excess = findspot_mining::vector::dot(&vector, &vector) - 1.0;
            row.step > 0.0
                && row.step.is_finite()
                && (row.area - area).abs() <= UNIT
                && slack.is_none_or(|slack| excess.abs() < slack)
        };
        is_sound(self.whole(), 1.0)
            && self
                .regions()
                .all(|row| Mask::take_from(&mut masks).is_some_and(|mask| is_sound(row, mask.area())))
    }

    #[inline]
    pub fn whole(self) -> Row<'a> {
        Row::decode(&self.bytes[..self.row_size])
    }

    #[inline]
    pub fn region(self, region: usize) -> Row<'a> {
        Row::decode(&self.bytes[(1 + region) * self.row_size..][..self.row_size])
    }

    #[inline]
    pub fn regions(self) -> impl Iterator<Item = Row<'a>> {
        self.bytes[self.row_size..].chunks_exact(self.row_size).map(Row::decode)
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

    /// Has the system map all rows now, where it can, and not page by page as they are read. Returns whether it has.
    pub fn warm(&self) -> bool {
        warm(&self.map)
    }

    /// Has the system start to read a photo's rows, if they are not in memory. Otherwise each photo
    /// would wait for the disk in turn, and for the hundreds of kilobytes that are read around it.
    pub fn request(&self, _photo: &StoredPhoto) {
        #[cfg(unix)]
        let _ = self.map.advise_range(
            memmap2::Advice::WillNeed,
            _photo.first_row * self.row_size,
            (1 + _photo.regions) * self.row_size,
        );
    }

    /// The rows with these numbers. Scattered rows would each wait for memory, so the next are asked for early.
    pub fn fetching<'a>(&'a self, numbers: &'a [usize]) -> impl Iterator<Item = Row<'a>> {
        const AHEAD: usize = 6;
        let row = |number: usize| &self.map[number * self.row_size..][..self.row_size];
        prefetch_pages(numbers.iter().map(|&number| row(number)));
        numbers.iter().take(AHEAD).for_each(|&number| prefetch(row(number)));
        numbers.iter().enumerate().map(move |(at, &number)| {
            numbers.get(at + AHEAD).inspect(|&&later| prefetch(row(later)));
            Row::decode(row(number))
        })
    }

    #[inline]
    pub fn of(&self, photo: &StoredPhoto) -> Parts<'_> {
        let bytes = &self.map[photo.first_row * self.row_size..][..(1 + photo.regions) * self.row_size];
        Parts { bytes, row_size: self.row_size }
    }
}

pub(crate) fn warm(map: &Mmap) -> bool {
    /// A larger file may not fit in memory.
    const MOST_BYTES: usize = 2 << 30;
    #[cfg(target_os = "linux")]
    let populate = || map.advise(memmap2::Advice::PopulateRead).is_ok();
    #[cfg(not(target_os = "linux"))]
    let populate = || false;
    map.len() <= MOST_BYTES && populate()
}

/// The one writer of a library's rows.
pub(crate) struct RowWriter {
    file: File,
    path: PathBuf,
    row_size: usize,
    _lock: File,
}

impl RowWriter {
    /// Waits for any other writer, which holds the lock for one commit or one build of the trees.
    pub fn lock(folder: &Path, dimensions: usize) -> Result<Self> {
        Self::after(folder, dimensions, |lock| lock.lock().map_err(TryLockError::Error))
    }

    /// Fails with [`Error::Busy`] where [`lock`](Self::lock) would wait.
    pub fn try_lock(folder: &Path, dimensions: usize) -> Result<Self> {
        Self::after(folder, dimensions, File::try_lock)
    }

    fn after(
        folder: &Path,
        dimensions: usize,
        take: impl Fn(&File) -> std::result::Result<(), TryLockError>,
    ) -> Result<Self> {
        let open = |path: &Path| {
            File::options().create(true).write(true).truncate(false).open(path).map_err(Error::io(path))
        };
        let lock_path = folder.join("index.lock");
        let lock = open(&lock_path)?;
        take(&lock).map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy(folder.to_owned()),
            TryLockError::Error(error) => Error::io(&lock_path)(error),
        })?;
        let path = folder.join(FILE_NAME);
        Ok(Self { file: open(&path)?, path, row_size: row_size(dimensions), _lock: lock })
    }

    /// Whoever has the rows mapped keeps them, since the next writer starts a new file.
    pub fn discard(self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(Error::io(&self.path))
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
