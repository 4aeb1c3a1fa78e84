mod fixtures;
mod fuzz;
mod raws;

use std::io::Cursor;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageEncoder, ImageFormat, Rgb, Rgba, RgbaImage, imageops};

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
    for format in FORMATS {
        let bytes = encode(scene(200, 160), format);
        for (percent, short_side) in [(30, 20), (50, 200), (95, 20), (95, 200)] {
            let outcome = read(&bytes[..bytes.len() * percent / 100], short_side);
            assert_eq!(outcome.err(), Some(DecodeError::Truncated), "{format:?} at {percent}%");
        }
    }
    assert_eq!(read(b"", 20).err(), Some(DecodeError::Empty));
    let mut half_zeros = encode(scene(200, 160), ImageFormat::Jpeg);
    let half = half_zeros.len() / 2;
    half_zeros[half..].fill(0);
    assert_eq!(read(&half_zeros, 20).err(), Some(DecodeError::Truncated));
}

#[test]
fn a_jpeg_may_lack_its_end_marker_or_have_data_after_it() {
    for bytes in [encode(scene(192, 128), ImageFormat::Jpeg), fixtures::fixture("progressive.jpg")] {
        for short_side in [20, 200] {
            assert_shows(&read(&bytes[..bytes.len() - 2], short_side).unwrap(), &scene(192, 128));
            assert_shows(
                &read(&[&bytes[..], b"trailing video"].concat(), short_side).unwrap(),
                &scene(192, 128),
            );
        }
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
fn a_jpeg_whose_header_overstates_its_size_is_refused() {
    let baseline = (encode(scene(192, 128), ImageFormat::Jpeg), 0xc0);
    for (mut jpeg, kind) in [baseline, (fixtures::fixture("progressive.jpg"), 0xc2)] {
        let frame = jpeg.windows(2).position(|pair| pair == [0xff, kind]).unwrap();
        jpeg[frame + 5..frame + 9].copy_from_slice(&[2, 0, 2, 0]);
        assert_eq!(read(&jpeg, 20).err(), Some(DecodeError::Truncated));
    }
}

#[test]
fn a_jpeg_cut_short_is_refused_even_with_an_end_marker_but_a_grey_one_is_not() {
    let bytes = encode(scene(200, 160), ImageFormat::Jpeg);
    assert_eq!(
        read(&[&bytes[..bytes.len() / 2], b"\xff\xd9"].concat(), 20).err(),
        Some(DecodeError::Truncated)
    );
    let grey = RgbImage::from_pixel(64, 64, Rgb([128; 3]));
    assert_shows(&read(&encode(grey.clone(), ImageFormat::Jpeg), 20).unwrap(), &grey);
}

#[test]
fn single_pixels_and_long_lines_keep_their_size() {
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::Tiff] {
        for (width, height) in [(1, 1), (60_000, 1), (1, 60_000)] {
            let photo =
                read(&encode(RgbImage::from_pixel(width, height, Rgb([90; 3])), format), 336).unwrap();
            assert_eq!([photo.size, photo.pixels.dimensions()], [(width, height); 2]);
            assert!(photo.pixels.iter().all(|value| value.abs_diff(90) <= 1), "{format:?}");
        }
    }
}

#[test]
fn an_srgb_profile_changes_no_pixel() {
    let mut tagged = Vec::new();
    let mut encoder = JpegEncoder::new(&mut tagged);
    encoder.set_icc_profile(moxcms::ColorProfile::new_srgb().encode().unwrap()).unwrap();
    scene(96, 64).write_with_encoder(encoder).unwrap();
    assert_eq!(
        read(&tagged, 64).unwrap().pixels,
        read(&encode(scene(96, 64), ImageFormat::Jpeg), 64).unwrap().pixels
    );
}

#[test]
fn videos_are_not_images() {
    let canon_film = b"\0\0\0\x18ftypcrx \0\0\0\x01crx isom\0\0\x60\0moov\0\0\0\x26CNCVCanonCRM0001";
    for head in [&b"\0\0\0\x18ftypmp42\0\0\0\0isommp42"[..], b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", canon_film] {
        assert!(!is_image(head, Path::new("clip")));
        assert_eq!(media_type(head, Path::new("clip.heic")), None);
    }
}

#[test]
fn a_panic_becomes_an_error_that_names_its_place() {
    let outcome: Result<()> = panics::contain(|| panic!());
    assert!(
        matches!(outcome, Err(DecodeError::DecoderFailed(place)) if place.starts_with("vision/decode/tests"))
    );
}

#[test]
fn blocks_that_straddle_cells_give_the_means_of_the_whole() {
    use canvas::{Alpha, Block, Canvas, Model};
    let whole = scene(60, 45);
    let mut canvas = Canvas::new((60, 45), 5, 3);
    for corner in (0..45).step_by(16).flat_map(|y| (0..60).step_by(7).map(move |x| (x, y))) {
        let samples = &whole.as_raw()[3 * (corner.1 * 60 + corner.0) as usize..];
        canvas.paint(&Block {
            samples,
            stride: 180,
            channels: 0..3,
            bits: 8,
            corner,
            size: (7, 16),
            halved: (false, false),
        });
    }
    let got = canvas.into_samples(Model::Rgb, Alpha::None).into_srgb(&Profile::from_icc(None));
    assert_eq!(got.dimensions(), (12, 9));
    assert!(got.iter().zip(imageops::thumbnail(&whole, 12, 9).iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
}
