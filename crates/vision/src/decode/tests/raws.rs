//! RAW files, laid out as their formats' descriptions say, around sensor data that is only noise.

use super::fixtures::{TAKEN, fixture};
use super::*;

const LITTLE: &[u8] = b"II*\0\0\0\0\0";
const TIME: &[u8] = b"2019:03:04 05:06:07\0";

/// A tag's value: a number, or bytes that the writer stores elsewhere.
#[derive(Clone)]
enum Value {
    Short(u16),
    Long(u32),
    Bytes(Vec<u8>),
}
use Value::{Bytes, Long, Short};

/// Writes a file with TIFF's layout, children before their parents.
struct Writer(Vec<u8>);

impl Writer {
    fn new(header: &[u8]) -> Self {
        Self(header.to_vec())
    }

    fn encode(&self, number: usize, width: usize) -> Vec<u8> {
        let number = number as u32;
        if self.0[0] == b'M' {
            number.to_be_bytes()[4 - width..].into()
        } else {
            number.to_le_bytes()[..width].into()
        }
    }

    fn append(&mut self, bytes: &[u8]) -> u32 {
        self.0.extend(bytes);
        (self.0.len() - bytes.len()) as u32
    }

    fn directory(&mut self, tags: &[(u16, Value)], next: u32) -> u32 {
        let mut table = self.encode(tags.len(), 2);
        let mut tags = tags.to_vec();
        tags.sort_by_key(|&(tag, _)| tag);
        for (tag, value) in tags {
            let (kind, count, field) = match value {
                Short(number) => (3, 1, [self.encode(number.into(), 2), vec![0; 2]].concat()),
                Long(number) => (4, 1, self.encode(number as usize, 4)),
                Bytes(bytes) => {
                    let offset = self.append(&bytes);
                    (if bytes == TIME { 2 } else { 7 }, bytes.len(), self.encode(offset as usize, 4))
                }
            };
            table.extend(
                [self.encode(tag.into(), 2), self.encode(kind, 2), self.encode(count, 4), field].concat(),
            );
        }
        table.extend(self.encode(next as usize, 4));
        self.append(&table)
    }

    /// The tags of a picture in one strip.
    fn strip(
        &mut self,
        data: &[u8],
        (width, height): Size,
        compression: u16,
        interpretation: u16,
    ) -> Vec<(u16, Value)> {
        let is_sensor = interpretation > 6;
        vec![
            (0xfe, Long((!is_sensor).into())),
            (0x100, Long(width)),
            (0x101, Long(height)),
            (0x102, Short(if is_sensor { 16 } else { 8 })),
            (0x103, Short(compression)),
            (0x106, Short(interpretation)),
            (0x111, Long(self.append(data))),
            (0x115, Short(if is_sensor { 1 } else { 3 })),
            (0x117, Long(data.len() as u32)),
        ]
    }

    fn pointer(&mut self, jpeg: &[u8]) -> Vec<(u16, Value)> {
        vec![(0x201, Long(self.append(jpeg))), (0x202, Long(jpeg.len() as u32))]
    }

    /// Adds the first directory, which says that the camera was turned, and when.
    fn finish(mut self, mut tags: Vec<(u16, Value)>, next: u32) -> Vec<u8> {
        let exif = self.directory(&[(0x9003, Bytes(TIME.into()))], 0);
        tags.extend([(0x112, Short(6)), (0x8769, Long(exif))]);
        let first = self.directory(&tags, next);
        let offset = self.encode(first as usize, 4);
        self.0[4..8].copy_from_slice(&offset);
        self.0
    }
}

fn boxed(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    [&(content.len() as u32 + 8).to_be_bytes(), &name[..], &content].concat()
}

/// In each, the largest preview shows the scene on its side and the thumbnail is black.
pub(super) fn raws() -> Vec<(String, Vec<u8>)> {
    let sideways = imageops::rotate270(&scene(192, 128));
    let preview = encode(sideways.clone(), ImageFormat::Jpeg);
    let thumbnail = encode(RgbImage::new(16, 24), ImageFormat::Jpeg);
    let mut rng = fastrand::Rng::with_seed(3);
    let noise: Vec<u8> = (0..8192).map(|_| rng.u8(..)).collect();
    // Sensor data may be a lossless JPEG, larger than any preview.
    let lossless = [b"\xff\xd8\xff\xc3\0\x0b\x0e\x08\0\x08\0\x01\x01\x11\0", &noise[..]].concat();

    let dng = |data: &[u8], compression, interpretation| {
        let mut file = Writer::new(LITTLE);
        let tags = file.strip(data, (128, 192), compression, interpretation);
        let listed = file.directory(&tags, 0);
        // A lossy DNG's sensor data is an ordinary JPEG.
        let tags = file.strip(&encode(RgbImage::new(256, 256), ImageFormat::Jpeg), (256, 256), 34892, 34892);
        let sensor = file.directory(&tags, listed);
        let mut tags = file.strip(&[0; 8 * 12 * 3], (8, 12), 1, 2);
        tags.extend([(0x14a, Long(sensor)), (0xc612, Long(0x0401))]);
        file.finish(tags, 0)
    };
    let with_subdirectories = |header: &[u8], compression| {
        let mut file = Writer::new(header);
        let tags = file.pointer(&thumbnail);
        let second = file.directory(&tags, 0);
        let mut first = file.pointer(&preview);
        let tags = file.strip(&noise, (64, 64), compression, 32803);
        first.push((0x14a, Long(file.directory(&tags, 0))));
        file.finish(first, second)
    };
    let cr2 = {
        let mut file = Writer::new(b"II*\0\0\0\0\0CR\x02\0\0\0\0\0");
        let first = vec![
            (0x103, Short(6)),
            (0x111, Long(file.append(&preview))),
            (0x117, Long(preview.len() as u32)),
        ];
        let tags =
            [(0x103, Short(6)), (0x111, Long(file.append(&lossless))), (0x117, Long(lossless.len() as u32))];
        let sensor = file.directory(&tags, 0);
        file.finish(first, sensor)
    };
    let orf = {
        let mut file = Writer::new(b"IIRO\0\0\0\0");
        let mut tags = file.strip(&noise, (64, 64), 1, 32803);
        tags.push((0x927c, Bytes([b"OLYMPUS\0II\x03\0", &thumbnail[..], &preview].concat())));
        file.finish(tags, 0)
    };
    let rw2 = Writer::new(b"IIU\0\0\0\0\0").finish(vec![(0x2e, Bytes(preview.clone()))], 0);
    let cr3 = {
        let main = Writer::new(LITTLE).finish(Vec::new(), 0);
        let canon = [
            boxed(b"CNCV", &[b"CanonCR3_001"]),
            boxed(b"CMT1", &[&main]),
            boxed(b"THMB", &[&[0; 16], &thumbnail]),
        ];
        let movie = boxed(b"moov", &[&boxed(b"uuid", &[&[0x85; 16], &canon.concat()])]);
        [boxed(b"ftyp", &[b"crx \0\0\0\x01crx isom"]), movie, boxed(b"mdat", &[&preview, &noise])].concat()
    };
    let raf = {
        let jpeg = fixture("turned-dated.jpg");
        let table = [108, jpeg.len(), 0, 0, 108 + jpeg.len(), noise.len()]
            .map(|number| (number as u32).to_be_bytes());
        [b"FUJIFILMCCD-RAW ", &[0; 68][..], table.as_flattened(), &jpeg, &noise].concat()
    };
    let files = [
        ("jpeg.dng", dng(&preview, 7, 6)),
        ("rgb.dng", dng(&sideways, 1, 2)),
        ("a.nef", with_subdirectories(b"MM\0*\0\0\0\0", 34713)),
        ("a.arw", with_subdirectories(LITTLE, 32767)),
        ("a.cr2", cr2),
        ("a.orf", orf),
        ("a.rw2", rw2),
        ("a.cr3", cr3),
        ("a.raf", raf),
    ];
    files.map(|(name, bytes)| (name.to_owned(), bytes)).into()
}

#[test]
fn a_raw_shows_its_largest_preview_upright_whatever_its_name() {
    for (name, bytes) in raws() {
        let alias = Path::new("scan.tif");
        assert!(
            is_raw(&bytes, alias) && is_image(&bytes[..HEAD_LENGTH], Path::new("no extension")),
            "{name}"
        );
        assert_shows(
            &decode(&bytes, alias, 32).unwrap_or_else(|error| panic!("{name}: {error}")),
            &scene(192, 128),
        );
        assert_eq!(date_taken(&bytes), Some(TAKEN), "{name}");
    }
}

#[test]
fn a_half_copied_raw_is_called_so() {
    for (name, bytes) in raws() {
        for length in [100, bytes.len() / 2, bytes.len() - 30] {
            let outcome = decode(&bytes[..length], name.as_ref(), 32);
            assert_eq!(outcome.err(), Some(DecodeError::Truncated), "{name} at {length}");
        }
    }
}

#[test]
fn a_dng_may_have_its_preview_in_jpeg_xl() {
    let mut file = Writer::new(LITTLE);
    let mut tags = file.strip(&fixture("bare.jxl"), (192, 128), 52546, 2);
    tags.push((0xc612, Long(0x0701)));
    assert_shows(&read(&file.finish(tags, 0), 32).unwrap(), &imageops::rotate90(&scene(192, 128)));
}

#[test]
fn a_raw_without_a_preview_says_so() {
    let mut file = Writer::new(LITTLE);
    let tags = file.strip(&[0; 128], (8, 8), 1, 32803);
    assert_eq!(read(&file.finish(tags, 0), 32).err(), Some(DecodeError::NoPreview));
}
