//! What every extractor does.

use image::RgbImage;

use crate::{Error, Mask, Palette, Rect};

/// How many cores one call may use.
#[derive(Clone, Copy, Debug)]
pub enum Cores {
    /// Best for throughput, with one call on each core.
    One,
    /// Best when someone waits for this call.
    All,
}

impl Cores {
    pub(crate) fn count(self) -> usize {
        match self {
            Self::One => 1,
            Self::All => rayon::current_num_threads(),
        }
    }
}

/// What a photo, a region or a box shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// Compared under the extractor's [`Metric`](crate::Metric).
    pub vector: Vec<f32>,
    /// Tells one thing from another of its kind, which the vector does poorly.
    pub palette: Palette,
    /// How well everyday words fit the vector. A text has to be judged against this.
    pub text_floor: f32,
}

/// A connected part of a photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// Where it is.
    pub mask: Mask,
    /// What it shows.
    pub description: Description,
}

/// All that an extractor says of one photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Extraction {
    /// The photo as a whole.
    pub whole: Description,
    /// At least one, the largest first. They may overlap.
    pub regions: Vec<Region>,
    /// One for each box that was asked about, comparable with regions.
    pub boxes: Vec<Description>,
}

/// Cuts photos into regions and describes them.
pub trait Extractor: Send + Sync {
    /// The result depends on nothing but the photo and the boxes.
    fn extract(&self, photo: &RgbImage, boxes: &[Rect], cores: Cores) -> Extraction;

    /// A unit vector whose dot product with a description's vector says how well the words fit.
    fn describe_text(&self, text: &str, cores: Cores) -> Result<Vec<f32>, Error>;

    /// The same for several texts, and perhaps faster.
    fn describe_texts(&self, texts: &[&str], cores: Cores) -> Result<Vec<Vec<f32>>, Error> {
        texts.iter().map(|text| self.describe_text(text, cores)).collect()
    }
}
