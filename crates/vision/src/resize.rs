//! Resampling.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;

/// Bicubic with antialiasing, as in Pillow. Sides are at least one pixel.
pub fn resize(photo: &RgbImage, width: u32, height: u32) -> RgbImage {
    let mut resized = RgbImage::new(width.max(1), height.max(1));
    let source = TypedImageRef::<U8x3>::from_buffer(photo.width(), photo.height(), photo.as_raw());
    let target = TypedImage::<U8x3>::from_buffer(resized.width(), resized.height(), &mut resized);
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
    let sized = "an RgbImage has three bytes for each pixel";
    Resizer::new().resize_typed(&source.expect(sized), &mut target.expect(sized), &options).expect(sized);
    resized
}

/// Scales up or down, keeping the shape, until the photo just fits `width` × `height`.
pub fn fit(photo: &RgbImage, width: u32, height: u32) -> RgbImage {
    let scale = (width as f32 / photo.width() as f32).min(height as f32 / photo.height() as f32);
    let scaled = |side: u32| (side as f32 * scale).round() as u32;
    resize(photo, scaled(photo.width()), scaled(photo.height()))
}
