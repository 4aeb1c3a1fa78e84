//! An extractor without a library.

use std::path::PathBuf;
use std::sync::Arc;

use findspot_engine::{Error, Features, PhotoFile, Rect, ShardMaker};
use findspot_vision::{Cores, Description, outlines};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::InputError;
use crate::jobs::{brief, model_store, watch};
use crate::shards::{Skipped, skipped};

#[pyclass(frozen, module = "findspot._native")]
pub(crate) struct Extractor {
    features: Features,
    loaded: Arc<dyn findspot_vision::Extractor>,
    cores: Cores,
}

#[derive(FromPyObject)]
pub(crate) enum Image {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

/// Arrays of 32-bit floats and of bytes, in the machine's order.
#[derive(IntoPyObject)]
struct Extraction {
    size: (u32, u32),
    /// Rows, then columns.
    grid: (usize, usize),
    masks: Vec<u8>,
    boxes: Vec<u8>,
    vectors: Vec<u8>,
    whole: Vec<u8>,
    box_vectors: Vec<u8>,
}

pub(crate) fn rect(edges: [f32; 4]) -> PyResult<Rect> {
    let rule = "a box is left, top, right and bottom, in fractions of the photo from 0 to 1";
    Rect::new(edges).ok_or_else(|| InputError::new_err(format!("{rule}, and not {edges:?}")))
}

fn vectors<'a>(descriptions: impl IntoIterator<Item = &'a Description>) -> Vec<u8> {
    descriptions
        .into_iter()
        .flat_map(|description| bytemuck::cast_slice(&description.vector))
        .copied()
        .collect()
}

#[pymethods]
impl Extractor {
    #[new]
    fn new(
        features: &str,
        model_dir: Option<PathBuf>,
        one_core: bool,
        progress: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (features, store) = (crate::features_named(features)?, model_store(model_dir)?);
        let loaded = watch(progress, None, move || Ok(features.load(&store)?))?.into();
        Ok(Self { features, loaded, cores: if one_core { Cores::One } else { Cores::All } })
    }

    fn dimensions(&self) -> usize {
        self.features.dimensions()
    }

    fn extract(
        &self,
        python: Python,
        image: Image,
        boxes: Vec<[f32; 4]>,
        fine_masks: bool,
    ) -> PyResult<Extraction> {
        let boxes: Vec<Rect> = boxes.into_iter().map(rect).collect::<PyResult<_>>()?;
        brief(python, || {
            let file = match &image {
                Image::Bytes(bytes) => PhotoFile { path: "the image".into(), bytes: bytes.to_vec() },
                Image::Path(path) => PhotoFile::read(path)?,
            };
            let photo = file.decode(self.features.short_side())?;
            let found = self.loaded.extract(&photo.pixels, &boxes, self.cores);
            let masks: Vec<_> = found.regions.iter().map(|region| region.mask.clone()).collect();
            let (columns, rows) =
                if fine_masks { (photo.size.0 as usize, photo.size.1 as usize) } else { masks[0].grid() };
            let labels =
                fine_masks.then(|| outlines(&photo.pixels, &masks).at_size(photo.size.0, photo.size.1));
            let holds = |region: usize, cell: usize| {
                labels.as_ref().map_or_else(|| masks[region].holds(cell), |labels| labels[cell] == region)
            };
            let cells = |region| (0..columns * rows).map(move |cell| u8::from(holds(region, cell)));
            Ok(Extraction {
                size: photo.size,
                grid: (rows, columns),
                masks: (0..masks.len()).flat_map(cells).collect(),
                boxes: masks
                    .iter()
                    .flat_map(|mask| mask.bounds().edges())
                    .flat_map(f32::to_ne_bytes)
                    .collect(),
                vectors: vectors(found.regions.iter().map(|region| &region.description)),
                whole: vectors([&found.whole]),
                box_vectors: vectors(&found.boxes),
            })
        })
    }

    fn describe_texts(&self, python: Python, texts: Vec<String>) -> PyResult<Vec<u8>> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        brief(python, || {
            Ok(bytemuck::cast_slice(&self.loaded.describe_texts(&texts, self.cores)?.concat()).to_vec())
        })
    }

    /// The shard of some files, how many of them hold a photo, and the images that could not be read.
    /// A file that comes with a cause is noted as one of those, and not opened.
    fn shard(
        &self,
        python: Python,
        folders: Vec<PathBuf>,
        files: Vec<(PathBuf, Option<String>)>,
    ) -> PyResult<(Vec<u8>, usize, Vec<Skipped>)> {
        let mut maker = ShardMaker::new(self.features);
        for (file, refusal) in files {
            python.check_signals()?;
            brief(python, || {
                match refusal {
                    Some(cause) => maker.refuse(&file, cause),
                    None => maker.add(&file, &*self.loaded),
                }
                Ok(())
            })?;
        }
        let mut shard = Vec::new();
        let failed = |cause| Error::Io { path: "the shard".into(), cause };
        let (photos, unread) = brief(python, || maker.finish(&folders, &mut shard).map_err(failed))?;
        Ok((shard, photos, skipped(unread)))
    }
}
