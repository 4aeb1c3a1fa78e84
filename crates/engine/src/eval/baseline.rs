//! What other tools do: one vector, or one colour histogram, for each photo.

use std::path::{Path, PathBuf};

use findspot_mining::vector::manhattan_distance;
use findspot_vision::{Cores, Rect, colour_histogram};
use image::RgbImage;
use rayon::prelude::*;

use crate::photo_file::PhotoFile;
use crate::space::Scope;
use crate::{Result, Searcher};

fn crop(file: &PhotoFile, rect: Rect) -> Result<RgbImage> {
    let pixels = file.decode(if rect == Rect::WHOLE { 256 } else { 1024 })?.pixels;
    let span = |low: f32, high: f32, size: u32| {
        let start = ((low * size as f32).round() as u32).min(size - 1);
        (start, ((high * size as f32).round() as u32).saturating_sub(start).max(1))
    };
    let [x0, y0, x1, y1] = rect.edges();
    let ((x, width), (y, height)) = (span(x0, x1, pixels.width()), span(y0, y1, pixels.height()));
    Ok(image::imageops::crop_imm(&pixels, x, y, width, height).to_image())
}

/// Each photo's similarity, as a whole, to a box cut out of its photo.
pub(super) fn by_crop(searcher: &Searcher, photo: &Path, rect: Rect) -> Result<Vec<f32>> {
    let (library, space, file) = (&searcher.library, &searcher.space, PhotoFile::read(photo)?);
    let extraction = match rect {
        Rect::WHOLE => library.extraction(&library.source(&file.path.into())?, None)?,
        _ => library.extractor()?.extract(&crop(&file, rect)?, &[], Cores::All),
    };
    if library.features().vocabulary().is_some() {
        return Ok(by_vector(searcher, extraction.whole.vector));
    }
    let point = space.point_of(&extraction.whole.vector, Scope::Whole);
    let aim = space.aim(point, Scope::Whole);
    Ok(space.scan(&space.everything(), |reader, photo| reader.similarity(space.whole(photo), &aim)))
}

/// Each photo's similarity, as a whole, to some words.
pub(super) fn by_text(searcher: &Searcher, words: &str) -> Result<Vec<f32>> {
    Ok(by_vector(searcher, searcher.library.extractor()?.describe_text(words, Cores::All)?))
}

fn by_vector(searcher: &Searcher, vector: Vec<f32>) -> Vec<f32> {
    let (space, vector) = (&searcher.space, &vector);
    let probe = findspot_mining::Probe::new(vector);
    space.scan(&space.everything(), |_, photo| space.whole(photo).dot(&probe))
}

/// The global colour histogram of each photo.
pub(super) struct Histograms(Vec<Vec<f32>>);

impl Histograms {
    pub fn of(photos: &[PathBuf]) -> Result<Self> {
        Ok(Self(photos.par_iter().map(|photo| histogram(photo, Rect::WHOLE)).collect::<Result<_>>()?))
    }

    /// Each photo's similarity to a box cut out of its photo.
    pub fn by_crop(&self, photo: &Path, rect: Rect) -> Result<Vec<f32>> {
        let wanted = histogram(photo, rect)?;
        Ok(self.0.iter().map(|histogram| -manhattan_distance(histogram, &wanted)).collect())
    }
}

fn histogram(photo: &Path, rect: Rect) -> Result<Vec<f32>> {
    Ok(colour_histogram(&crop(&PhotoFile::read(photo)?, rect)?))
}
