//! Hits, which become Python's values only as far as they are looked at.

use std::ffi::OsString;

use findspot_engine::{self as engine, Verdict, picture};
use image::codecs::jpeg::JpegEncoder;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::jobs::brief;

const JPEG_QUALITY: u8 = 88;

#[pyclass(frozen, module = "findspot._native")]
pub(crate) struct Hit(pub engine::Hit);

#[pymethods]
impl Hit {
    fn path(&self) -> OsString {
        self.0.path.clone().into()
    }

    fn copies(&self) -> Vec<OsString> {
        self.0.copies.iter().map(Into::into).collect()
    }

    fn id(&self) -> String {
        self.0.photo.id.to_string()
    }

    fn size(&self) -> (u32, u32) {
        self.0.photo.size
    }

    fn score(&self) -> f32 {
        self.0.score
    }

    fn is_match(&self) -> bool {
        self.0.is_match
    }

    fn judgement(&self) -> Option<bool> {
        self.0.judgement.map(|verdict| verdict == Verdict::Yes)
    }

    fn regions(&self) -> String {
        crate::json(&self.0.regions)
    }
}

/// Hits, the count of matches, whether more may match, and the count of searches recalled.
pub(crate) type Results = (Vec<Hit>, usize, bool, usize);

pub(crate) fn results(found: engine::Results) -> Results {
    (found.hits.into_iter().map(Hit).collect(), found.matches, found.more_matches, found.recalled)
}

/// A JPEG of each, or `None` where its file cannot be opened now.
#[pyfunction]
pub(crate) fn pictures(
    python: Python,
    hits: Vec<Py<Hit>>,
    width: u32,
    height: u32,
) -> PyResult<Vec<Option<Vec<u8>>>> {
    let draw = |hit: &Py<Hit>| {
        let (picture, mut jpeg) = (picture::draw_hit(&hit.get().0, width, height).ok()?, Vec::new());
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&picture).ok().map(|()| jpeg)
    };
    brief(python, || Ok(hits.par_iter().map(draw).collect()))
}
