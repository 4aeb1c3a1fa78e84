//! The extractors by name, with what can be known of each without loading it.

use std::ops::Range;

use crate::blobworld::{self, Blobworld};
use crate::correlogram::{self, Correlogram};
use crate::siglip2::{self, Siglip2};
use crate::{Error, Extractor, ModelStore, Vocabulary};

/// A kind of extractor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Features {
    /// SigLIP 2: finds things by example and by text.
    #[default]
    Siglip2,
    /// Colour, texture and shape: no download, and no search by text.
    Correlogram,
    /// Blobworld: 32 numbers of colour, texture and shape; no download, and no search by text.
    Blobworld,
}

/// How an extractor's vectors are compared.
pub enum Metric {
    /// By cosine, after the mean vector is subtracted.
    CentredCosine {
        /// The mean of regions in photos at large, for libraries too small or narrow to have a sound one.
        usual_region: Vec<f32>,
        /// The same for whole photos.
        usual_whole: Vec<f32>,
    },
    /// By a weighted sum of absolute differences, which is about one for unrelated regions.
    Manhattan {
        /// One for each dimension.
        weights: Vec<f32>,
        /// The dimensions by which a tree clusters first, second and so on.
        groups: Vec<Range<usize>>,
    },
    /// By Euclidean distance after weighting, which is about one for unrelated regions.
    Euclidean {
        /// One for each dimension.
        weights: Vec<f32>,
    },
}

impl Metric {
    /// Whether the vectors have length one, and are compared by cosine.
    pub fn is_cosine(&self) -> bool {
        matches!(self, Self::CentredCosine { .. })
    }
}

impl Features {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Siglip2, Self::Correlogram, Self::Blobworld];

    /// The name that users type and libraries record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Siglip2 => "siglip2",
            Self::Correlogram => "correlogram",
            Self::Blobworld => "blobworld",
        }
    }

    /// The kind with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|features| features.name() == name)
    }

    /// Rises whenever new vectors stop being comparable with stored ones.
    pub fn version(self) -> u32 {
        1
    }

    /// The length of a vector.
    pub fn dimensions(self) -> usize {
        match self {
            Self::Siglip2 => siglip2::WIDTH,
            Self::Correlogram => correlogram::DIMENSIONS,
            Self::Blobworld => blobworld::DIMENSIONS,
        }
    }

    /// How far [`decode`](crate::decode) may reduce a photo for this extractor.
    pub fn short_side(self) -> u32 {
        match self {
            // Half as much again as the model sees, so that the last resampling decides the sharpness.
            Self::Siglip2 => 336,
            Self::Correlogram => 256,
            Self::Blobworld => 160,
        }
    }

    /// How vectors are compared.
    pub fn metric(self) -> Metric {
        match self {
            Self::Siglip2 => siglip2::metric(),
            Self::Correlogram => correlogram::metric(),
            Self::Blobworld => blobworld::metric(),
        }
    }

    /// The everyday words that its vectors can be compared with, if it reads text.
    pub fn vocabulary(self) -> Option<&'static Vocabulary> {
        (self == Self::Siglip2).then(Vocabulary::get)
    }

    /// Loads the extractor, getting its model first if need be.
    pub fn load(self, store: &ModelStore) -> Result<Box<dyn Extractor>, Error> {
        Ok(match self {
            Self::Siglip2 => Box::new(Siglip2::load(store)?),
            Self::Correlogram => Box::new(Correlogram),
            Self::Blobworld => Box::new(Blobworld),
        })
    }
}
