//! TIFF's directories of tags, which EXIF and most RAW formats use too. A broken tag reads as absent.

use tiff::tags::Tag;

/// More than any camera writes; it also ends a chain that loops.
const MAX_DIRECTORIES: usize = 32;

/// One whole directory of a file that starts with a TIFF header.
#[derive(Clone, Copy)]
pub(super) struct Directory<'a> {
    file: &'a [u8],
    pub offset: u64,
}

impl<'a> Directory<'a> {
    pub fn first(file: &'a [u8]) -> Option<Self> {
        let header = Self { file, offset: 0 };
        let is_tiff = matches!(file.first_chunk()?, b"II" | b"MM");
        is_tiff.then(|| header.follow(header.word()))?
    }

    /// This directory, those chained after it and their subdirectories.
    pub fn tree(self) -> Vec<Self> {
        let (mut found, mut visited) = (vec![self], 0);
        while let Some(&directory) = found.get(visited) {
            let children =
                directory.numbers(Tag::SubIfd).take(MAX_DIRECTORIES).filter_map(|offset| self.at(offset));
            found.extend(children.chain(directory.next()).take(MAX_DIRECTORIES - found.len()));
            visited += 1;
        }
        found
    }

    pub fn child(self, tag: Tag) -> Option<Self> {
        self.at(self.number(tag)?)
    }

    pub fn has(self, tag: Tag) -> bool {
        self.entry(tag).is_some()
    }

    pub fn number(self, tag: Tag) -> Option<u64> {
        self.numbers(tag).next()
    }

    pub fn numbers(self, tag: Tag) -> impl Iterator<Item = u64> + use<'a> {
        let (values, width) = self.values(tag).unwrap_or((&[], 1));
        values.chunks_exact(width).map(move |value| self.parse(value))
    }

    pub fn bytes(self, tag: Tag) -> Option<&'a [u8]> {
        Some(self.values(tag)?.0)
    }

    /// Whether the file ends before the pixels that this directory points to, or what gives them meaning.
    pub fn is_cut_short(self) -> bool {
        let length = self.file.len() as u64;
        let needed = [Tag::StripOffsets, Tag::TileOffsets, Tag::ColorMap, Tag::IccProfile];
        let parts = [(Tag::StripOffsets, Tag::StripByteCounts), (Tag::TileOffsets, Tag::TileByteCounts)];
        needed.into_iter().any(|tag| self.has(tag) && self.bytes(tag).is_none())
            || parts.into_iter().any(|(starts, lengths)| {
                let mut parts = self.numbers(starts).zip(self.numbers(lengths));
                parts.any(|(start, count)| start.saturating_add(count) > length)
            })
    }

    /// Where a tag's value, or the offset of a long value, lies in the file.
    pub fn place(self, tag: Tag) -> Option<u64> {
        Some(self.entry(tag)? + 4 + self.word())
    }

    /// The length of an offset, which is also where the header holds the first directory's.
    pub fn word(self) -> u64 {
        if self.read(2, 2) == Some(43) { 8 } else { 4 }
    }

    /// A number as this file would hold it.
    pub fn encode(self, number: u64, width: u64) -> Vec<u8> {
        let mut bytes = number.to_le_bytes()[..width as usize].to_vec();
        if self.is_big_endian() {
            bytes.reverse();
        }
        bytes
    }

    fn next(self) -> Option<Self> {
        self.follow(self.entries()?.end)
    }

    fn follow(self, pointer: u64) -> Option<Self> {
        self.at(self.read(pointer, self.word())?)
    }

    fn at(self, offset: u64) -> Option<Self> {
        Some(Self { offset, ..self }).filter(|directory| offset != 0 && directory.entries().is_some())
    }

    fn entry_length(self) -> u64 {
        4 + 2 * self.word()
    }

    fn entries(self) -> Option<std::ops::Range<u64>> {
        let count_width = if self.word() == 8 { 8 } else { 2 };
        let count = self.read(self.offset, count_width)?.min(u16::MAX.into());
        let (start, length) = (self.offset + count_width, count * self.entry_length());
        self.slice(start, length).map(|_| start..start + length)
    }

    fn entry(self, tag: Tag) -> Option<u64> {
        let mut entries = self.entries()?.step_by(self.entry_length() as usize);
        entries.find(|&entry| self.read(entry, 2) == Some(tag.to_u16().into()))
    }

    /// The bytes of a tag that holds text or unsigned integers, and the width of each.
    fn values(self, tag: Tag) -> Option<(&'a [u8], usize)> {
        let entry = self.entry(tag)?;
        let width = match self.read(entry + 2, 2)? {
            1 | 2 | 7 => 1,
            3 => 2,
            4 | 13 => 4,
            16 | 18 => 8,
            _ => return None,
        };
        let length = self.read(entry + 4, self.word())?.checked_mul(width)?;
        let place = self.place(tag)?;
        let start = if length <= self.word() { place } else { self.read(place, self.word())? };
        Some((self.slice(start, length)?, width as usize))
    }

    fn is_big_endian(self) -> bool {
        self.file.starts_with(b"MM")
    }

    fn slice(self, start: u64, length: u64) -> Option<&'a [u8]> {
        self.file.get(start.try_into().ok()?..)?.get(..length.try_into().ok()?)
    }

    fn read(self, start: u64, width: u64) -> Option<u64> {
        self.slice(start, width).map(|bytes| self.parse(bytes))
    }

    fn parse(self, bytes: &[u8]) -> u64 {
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian() { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
    }
}
