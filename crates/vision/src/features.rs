//! The extractors by name, with what can be known of each without loading it.

use crate::siglip2::{self, Siglip2};
use crate::{Error, Extractor, ModelStore};

/// A kind of extractor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Features {
    /// SigLIP 2: finds things by example and by text.
    #[default]
    Siglip2,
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
}

impl Features {
    /// Every kind.
    pub const ALL: [Self; 1] = [Self::Siglip2];

    /// The name that users type and libraries record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Siglip2 => "siglip2",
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
        }
    }

    /// How far [`decode`](crate::decode) may reduce a photo for this extractor.
    pub fn short_side(self) -> u32 {
        match self {
            // Half as much again as the model sees, so that the last resampling decides the sharpness.
            Self::Siglip2 => 336,
        }
    }

    /// How vectors are compared.
    pub fn metric(self) -> Metric {
        match self {
            Self::Siglip2 => siglip2::metric(),
        }
    }

    /// Loads the extractor, getting its model first if need be.
    pub fn load(self, store: &ModelStore) -> Result<Box<dyn Extractor>, Error> {
        Ok(match self {
            Self::Siglip2 => Box::new(Siglip2::load(store)?),
        })
    }
}
