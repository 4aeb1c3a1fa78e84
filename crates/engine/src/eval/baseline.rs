//! What ordinary photo search does: one vector for each photo.

use std::path::Path;

use findspot_vision::{Cores, Rect};

use crate::photo_file::PhotoFile;
use crate::{Result, Searcher};

/// The whole-photo vector of a box cut out of its photo.
pub(super) fn crop_vector(searcher: &Searcher, photo: &Path, rect: Rect) -> Result<Vec<f32>> {
    let (library, file) = (searcher.library, PhotoFile::read(photo)?);
    if rect == Rect::WHOLE {
        return Ok(library.extraction(&file, &[])?.whole.vector);
    }
    let pixels = file.decode(u32::MAX)?.pixels;
    let span = |low: f32, high: f32, size: u32| {
        let start = ((low * size as f32).round() as u32).min(size - 1);
        (start, ((high * size as f32).round() as u32).saturating_sub(start).max(1))
    };
    let [x0, y0, x1, y1] = rect.edges();
    let ((x, width), (y, height)) = (span(x0, x1, pixels.width()), span(y0, y1, pixels.height()));
    let crop = image::imageops::crop_imm(&pixels, x, y, width, height).to_image();
    Ok(library.extractor()?.extract(&crop, &[], Cores::All).whole.vector)
}

/// Each photo's similarity to `vector`.
pub(super) fn whole_image(searcher: &Searcher, vector: &[f32]) -> Vec<f32> {
    let space = &searcher.space;
    let photos: Vec<usize> = (0..space.photos.len()).collect();
    space.scan(&photos, |reader, photo| reader.plain_dot(space.whole(photo), vector))
}
