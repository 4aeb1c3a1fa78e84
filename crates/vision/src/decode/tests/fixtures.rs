//! The files that `tests/formats/make.py` painted with other encoders.

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

pub(super) const TAKEN: jiff::civil::DateTime = jiff::civil::datetime(2019, 3, 4, 5, 6, 7, 0);

pub(super) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(FOLDER).join(name)).unwrap()
}

pub(super) fn fixtures() -> Vec<(String, Vec<u8>)> {
    let mut files = files_in(FOLDER.as_ref());
    files.retain(|(name, _)| name != "make.py");
    files
}

pub(super) fn files_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let file = |entry: std::fs::DirEntry| {
        (entry.file_name().display().to_string(), std::fs::read(entry.path()).unwrap())
    };
    let mut files: Vec<_> = entries.map(file).collect();
    files.sort();
    files
}

#[test]
fn every_file_shows_the_scene_upright_and_in_srgb_whatever_its_name() {
    for (name, bytes) in fixtures() {
        assert!(is_image(&bytes[..bytes.len().min(HEAD_LENGTH)], Path::new("no extension")), "{name}");
        let last = if name.contains("alpha") { [255; 3] } else { [200, 200, 30] };
        let quarters = [(1, 1, [200, 30, 30]), (3, 1, [30, 200, 30]), (1, 3, [30, 30, 200]), (3, 3, last)];
        for short_side in [12, 50, 500] {
            let photo = decode(&bytes, Path::new("IMG.CR2"), short_side)
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            let (width, height) = photo.pixels.dimensions();
            assert_eq!(photo.size, (192, 128), "{name}");
            assert!((short_side.min(128)..2 * short_side).contains(&height), "{name} at {short_side}");
            for (across, down, expected) in quarters {
                let got = photo.pixels[(width * across / 4, height * down / 4)].0;
                let is_close = got.iter().zip(expected).all(|(got, expected)| got.abs_diff(expected) <= 8);
                assert!(is_close, "{name} at {short_side}: {got:?} is not {expected:?}");
            }
        }
    }
}

#[test]
fn the_media_type_and_the_time_come_from_the_content() {
    for (name, bytes) in fixtures() {
        let subtype = match name.rsplit('.').next().unwrap() {
            "jpg" => "jpeg",
            "tif" => "tiff",
            "heic" => "heif",
            other => other,
        };
        assert_eq!(media_type(&bytes, Path::new("a.NEF")), Some(&*format!("image/{subtype}")), "{name}");
        if name.contains("dated") {
            assert_eq!(date_taken(&bytes), Some(TAKEN), "{name}");
        }
    }
}

#[test]
fn a_half_copied_file_is_called_so() {
    // An animation is shown once its first frame is whole.
    for (name, bytes) in fixtures().into_iter().filter(|(name, _)| !name.contains("animated")) {
        for percent in [40, 70] {
            let outcome = read(&bytes[..bytes.len() * percent / 100], 32);
            assert_eq!(outcome.err(), Some(DecodeError::Truncated), "{name} at {percent}%");
        }
    }
}

#[test]
fn a_thumbnail_serves_only_when_it_is_large_enough() {
    let height = |short_side| read(&fixture("thumbnail.heic"), short_side).unwrap().pixels.height();
    // The main picture would be reduced to 42 rows for the first.
    assert_eq!([height(40), height(65)], [64, 128]);
}

#[test]
fn broken_exif_loses_no_picture() {
    for kind in ["jpg", "webp", "heic", "avif"] {
        let mut bytes = fixture(&format!("turned-dated.{kind}"));
        let header = memchr::memmem::find(&bytes, b"MM\0*").unwrap();
        bytes[header + 4..header + 24].fill(0xee);
        assert_eq!(area(read(&bytes, 32).unwrap().size), 192 * 128, "{kind}");
        assert_eq!(date_taken(&bytes), None, "{kind}");
    }
}

#[test]
fn a_video_may_follow_a_heic() {
    let motion_photo = [&fixture("grid.heic")[..], b"\0\x10\0\0mpvd\0\0\0\x18ftypmp42"].concat();
    assert_shows(&read(&motion_photo, 32).unwrap(), &scene(192, 128));
}

#[test]
fn a_heif_that_misstates_its_size_is_refused() {
    for name in ["p3.heic", "12-bit.avif"] {
        let claim = |side: u32| {
            let mut bytes = fixture(name);
            let sides = memchr::memmem::find(&bytes, b"ispe").unwrap() + 8;
            bytes[sides..sides + 8].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
            read(&bytes, 32).err()
        };
        assert_eq!(claim(60_000), Some(DecodeError::TooManyPixels));
        assert!(matches!(claim(1000), Some(DecodeError::Damaged(_))));
        assert!(matches!(claim(8), Some(DecodeError::Damaged(_))));
    }
}
