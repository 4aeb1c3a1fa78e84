//! The file of codes. It never changes, but is replaced as a whole.
//!
//! Sections follow each other, each padded to a cache line: a header, then for whole photos and for
//! regions the fields of a [`Shelf`] in their order.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use bytemuck::{Pod, Zeroable};
use findspot_mining::{BITS, ByteVectors, Centres, Codebook, LANES, SignBlock};
use memmap2::Mmap;

use crate::catalog::{PhotoId, StoredPhoto};
use crate::photo_file::key_of;
use crate::space::Scope;
use crate::{Error, Library, Result};

pub(super) const FILE_NAME: &str = "codes.bin";
/// Changes with the layout. A file of another is built anew.
const MAGIC: [u8; 8] = *b"fscodes2";
const ALIGNMENT: usize = 64;

/// Numbers between two bounds, as bytes.
#[derive(Clone, Copy)]
pub(super) struct Gauge(f32, f32);

pub(super) const SCALE: Gauge = Gauge(0.0, 0.08);
pub(super) const HEIGHT: Gauge = Gauge(-0.2, 0.2);
pub(super) const LENGTH: Gauge = Gauge(0.0, 1.5);
pub(super) const FLOOR: Gauge = Gauge(-0.05, 0.3);

impl Gauge {
    pub fn byte(self, value: f32) -> u8 {
        ((value - self.0) / (self.1 - self.0) * 255.0).round() as u8
    }

    #[inline(always)]
    pub fn value(self, byte: u8) -> f32 {
        self.0 + f32::from(byte) * ((self.1 - self.0) / 255.0)
    }
}

/// The codes of some rows of one list. A lane that is not used has the id 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Block {
    pub signs: SignBlock,
    pub photos: [u32; LANES],
    pub regions: [u8; LANES],
    pub scales: [u8; LANES],
    pub heights: [u8; LANES],
    /// A row's distance from the mean, and its text floor.
    pub lengths: [u8; LANES],
    pub floors: [u8; LANES],
}

/// The codes of one scope.
#[derive(Clone, Copy)]
pub(super) struct Shelf<'a> {
    /// What rows are seen from.
    pub mean: &'a [f32],
    pub book: Codebook<'a>,
    /// The mean heights of the lists' rows, then their mean lengths, then their mean floors.
    pub usual: [&'a [f32]; 3],
    /// For each list, its first block; and then the end.
    pub starts: &'a [u32],
    pub blocks: &'a [Block],
}

impl<'a> Shelf<'a> {
    pub fn lists(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn list(&self, list: usize) -> &'a [Block] {
        self.blocks.get(self.starts[list] as usize..self.starts[list + 1] as usize).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    /// These two tie the file to its catalog.
    last_key: u64,
    last_id: u32,
    /// The photos that the library had when the codebooks were trained.
    trained_on: u32,
    /// For each scope, its lists and its blocks.
    counts: [[u32; 2]; 2],
    /// Of all that follows the header.
    checksum: u64,
}

pub(super) struct CodeFile {
    map: Mmap,
    dimensions: usize,
    pub last_id: u32,
    pub trained_on: usize,
}

fn padded(section: &[u8]) -> [&[u8]; 2] {
    [section, &[0; ALIGNMENT][..section.len().next_multiple_of(ALIGNMENT) - section.len()]]
}

fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: usize) -> Option<&'a [T]> {
    let length = count * size_of::<T>();
    bytemuck::try_cast_slice(&bytes.split_off(..length.next_multiple_of(ALIGNMENT))?[..length]).ok()
}

fn sections(mut bytes: &[u8], dimensions: usize) -> Option<(Header, [Shelf<'_>; 2])> {
    let bytes = &mut bytes;
    let header = Some(take::<Header>(bytes, 1)?[0]).filter(|header| header.magic == MAGIC)?;
    let mut shelf = |counts: [u32; 2]| {
        let ([lists, blocks], mean) = (counts.map(|count| count as usize), take(bytes, dimensions)?);
        let pole = take(bytes, dimensions)?;
        let axes = ByteVectors { bytes: take(bytes, BITS * dimensions)?, steps: take(bytes, BITS)? };
        let centres = Centres {
            directions: ByteVectors { bytes: take(bytes, lists * BITS)?, steps: take(bytes, lists)? },
            lengths: take(bytes, lists)?,
            sketches: take(bytes, lists.div_ceil(LANES))?,
        };
        let usual = [take(bytes, lists)?, take(bytes, lists)?, take(bytes, lists)?];
        let (starts, blocks) = (take(bytes, lists + 1)?, take(bytes, blocks)?);
        (!counts.contains(&0)).then_some(Shelf {
            mean,
            book: Codebook { pole, axes, centres },
            usual,
            starts,
            blocks,
        })
    };
    let shelves = [shelf(header.counts[0])?, shelf(header.counts[1])?];
    bytes.is_empty().then_some((header, shelves))
}

impl CodeFile {
    pub fn open(library: &Library) -> Result<Option<Self>> {
        let (path, dimensions) = (library.folder().join(FILE_NAME), library.features().dimensions());
        // SAFETY: the file is replaced by renaming, never changed in place.
        let Ok(map) = File::open(path).and_then(|file| unsafe { Mmap::map(&file) }) else { return Ok(None) };
        let Some((header, _)) = sections(&map, dimensions) else { return Ok(None) };
        let last = library.catalog().photo_with_id(PhotoId(header.last_id.into()))?;
        let file = Self { map, dimensions, last_id: header.last_id, trained_on: header.trained_on as usize };
        Ok(last.is_some_and(|(photo, _)| photo.key == header.last_key).then_some(file))
    }

    /// Reads the whole file.
    pub fn is_intact(&self) -> bool {
        let (header, body) = self.map.split_at(ALIGNMENT);
        key_of(&blake3::hash(body).into())
            == bytemuck::pod_read_unaligned::<Header>(&header[..size_of::<Header>()]).checksum
    }

    pub fn warm(&self) {
        crate::rows::warm(&self.map);
    }

    pub fn shelf(&self, scope: Scope) -> Shelf<'_> {
        sections(&self.map, self.dimensions).expect("they were checked on opening").1[scope as usize]
    }

    /// The caller keeps other writers out.
    pub fn write(
        library: &Library,
        last: &StoredPhoto,
        trained_on: usize,
        shelves: [Shelf; 2],
    ) -> Result<()> {
        let counts = shelves.map(|shelf| [shelf.lists() as u32, shelf.blocks.len() as u32]);
        let mut sections: Vec<&[u8]> = Vec::new();
        for Shelf { mean, book: Codebook { pole, axes, centres }, usual, starts, blocks } in shelves {
            use bytemuck::cast_slice as raw;
            sections.extend([
                raw::<_, u8>(mean),
                raw(pole),
                raw(axes.bytes),
                raw(axes.steps),
                raw(centres.directions.bytes),
                raw(centres.directions.steps),
                raw(centres.lengths),
                raw(centres.sketches),
            ]);
            sections.extend(usual.map(raw::<_, u8>).into_iter().chain([raw(starts), raw(blocks)]));
        }
        let mut hasher = blake3::Hasher::new();
        for bytes in sections.iter().copied().flat_map(padded) {
            hasher.update(bytes);
        }
        let (checksum, last_id) = (key_of(&hasher.finalize().into()), last.id.0 as u32);
        let header = Header {
            magic: MAGIC,
            checksum,
            last_key: last.key,
            last_id,
            trained_on: trained_on as u32,
            counts,
        };
        sections.insert(0, bytemuck::bytes_of(&header));
        // A fixed name, so that the next attempt overwrites what a killed one left.
        let path = library.folder().join(FILE_NAME);
        let draft = path.with_extension("part");
        let write = || -> io::Result<()> {
            let mut out = BufWriter::new(File::create(&draft)?);
            sections.into_iter().flat_map(padded).try_for_each(|bytes| out.write_all(bytes))?;
            out.into_inner()?.sync_all()?;
            std::fs::rename(&draft, &path)
        };
        write().inspect_err(|_| drop(std::fs::remove_file(&draft))).map_err(Error::io(&path))
    }
}
