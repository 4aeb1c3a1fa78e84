use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageEncoder, Rgba, RgbaImage, imageops};

use super::*;

/// Four quarters in four colours, with grain so that the file is not trivially short.
fn scene(width: u32, height: u32) -> RgbImage {
    let mut rng = fastrand::Rng::with_seed(1);
    RgbImage::from_fn(width, height, |x, y| {
        let colours = [[200, 30, 30], [30, 200, 30], [30, 30, 200], [200, 200, 30]];
        let grain = rng.u8(..16);
        Rgb(colours[(2 * x / width + 2 * (2 * y / height)) as usize].map(|value| value + grain))
    })
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn read(bytes: &[u8], short_side: u32) -> Result<Photo, DecodeError> {
    decode(bytes, Path::new("photo.jpg"), short_side)
}

fn assert_shows(photo: &Photo, expected: &RgbImage) {
    assert_eq!(photo.size, expected.dimensions());
    let [got, expected] = [&photo.pixels, expected].map(|image| imageops::thumbnail(image, 2, 2));
    assert!(got.iter().zip(expected.iter()).all(|(a, b)| a.abs_diff(*b) < 24), "{got:?} is not {expected:?}");
}

const FORMATS: [ImageFormat; 6] = [
    ImageFormat::Jpeg,
    ImageFormat::Png,
    ImageFormat::WebP,
    ImageFormat::Tiff,
    ImageFormat::Gif,
    ImageFormat::Bmp,
];

#[test]
fn content_decides_the_format() {
    for format in FORMATS {
        let bytes = encode(scene(60, 40), format);
        assert_shows(&read(&bytes, 100).unwrap(), &scene(60, 40));
        assert!(is_image(&bytes[..HEAD_LENGTH], Path::new("no extension")));
    }
    assert!(!is_image(b"BMW owners' club, minutes of 2019", Path::new("notes.txt")));
    assert!(is_image(b"", Path::new("EMPTY.JPG")));
}

#[test]
fn large_photos_are_reduced_but_never_below_what_was_asked() {
    for format in [ImageFormat::Jpeg, ImageFormat::Png] {
        let bytes = encode(scene(803, 601), format);
        for short_side in [20, 75, 76, 150, 300, 301, 601] {
            let photo = read(&bytes, short_side).unwrap();
            assert!(
                (short_side..2 * short_side).contains(&photo.pixels.height()),
                "{format:?} at {short_side}"
            );
            assert_shows(&photo, &scene(803, 601));
        }
    }
}

#[test]
fn all_eight_exif_orientations_come_upright() {
    use imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
    let upright = scene(96, 64);
    let stored = [
        upright.clone(),
        flip_horizontal(&upright),
        rotate180(&upright),
        flip_vertical(&upright),
        flip_horizontal(&rotate90(&upright)),
        rotate270(&upright),
        flip_vertical(&rotate90(&upright)),
        rotate90(&upright),
    ];
    for (pixels, tag) in stored.iter().zip(1..) {
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new(&mut bytes);
        let exif = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0".as_slice(), &[tag, 0, 0, 0, 0, 0, 0, 0]]
            .concat();
        encoder.set_exif_metadata(exif).unwrap();
        pixels.write_with_encoder(encoder).unwrap();
        assert_shows(&read(&bytes, 32).unwrap(), &upright);
    }
}

#[test]
fn grey_and_transparent_pixels_look_as_in_a_viewer() {
    let grey = image::GrayImage::from_pixel(64, 64, image::Luma([90]));
    assert_shows(
        &read(&encode(grey, ImageFormat::Jpeg), 16).unwrap(),
        &RgbImage::from_pixel(64, 64, Rgb([90; 3])),
    );
    let clear = RgbaImage::from_fn(2, 1, |x, _| Rgba([0, 0, 200, 255 * x as u8]));
    assert_eq!(*read(&encode(clear, ImageFormat::Png), 16).unwrap().pixels, [255, 255, 255, 0, 0, 200]);
}

#[test]
fn half_copied_files_are_refused() {
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::Gif, ImageFormat::Bmp] {
        let bytes = encode(scene(200, 160), format);
        for (percent, short_side) in [(30, 20), (50, 200), (95, 20), (95, 200)] {
            let outcome = read(&bytes[..bytes.len() * percent / 100], short_side);
            assert!(outcome.is_err(), "{format:?} at {percent}%");
        }
    }
    assert_eq!(read(b"", 20).err(), Some(DecodeError::Empty));
}

#[test]
fn a_jpeg_may_lack_its_end_marker_or_have_data_after_it() {
    let bytes = encode(scene(200, 160), ImageFormat::Jpeg);
    for short_side in [20, 200] {
        assert_shows(&read(&bytes[..bytes.len() - 2], short_side).unwrap(), &scene(200, 160));
        assert_shows(&read(&[&bytes[..], b"trailing video"].concat(), short_side).unwrap(), &scene(200, 160));
    }
}

#[test]
fn a_header_that_claims_billions_of_pixels_is_refused() {
    let mut jpeg = encode(scene(16, 16), ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|pair| pair == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xfe);
    assert_eq!(read(&jpeg, 20).err(), Some(DecodeError::Truncated));
    let mut bmp = encode(scene(16, 16), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&[0, 0xf0, 0, 0, 0, 0xf0, 0, 0]);
    assert_eq!(read(&bmp, 20).err(), Some(DecodeError::TooManyPixels));
}

#[test]
fn damage_anywhere_gives_a_photo_or_a_cause() {
    let mut rng = fastrand::Rng::with_seed(2);
    for format in FORMATS {
        let bytes = encode(scene(40, 24), format);
        for _ in 0..100 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len())] = rng.u8(..);
            match read(&damaged, 8) {
                Ok(photo) => assert!(!photo.pixels.is_empty()),
                Err(cause) => assert!(!cause.to_string().is_empty()),
            }
        }
    }
}
