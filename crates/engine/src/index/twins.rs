//! Pairs each RAW with the JPEG or HEIF that the camera made of the same shot.

use std::collections::HashMap;

use crate::catalog::{FileRecord, PhotoId};
use crate::space::{Scope, Space};
use crate::words::fold;
use crate::{Library, Result, path_to_text};

/// Cameras count their files round and round, so a name alone proves nothing.
const LEAST_SIMILARITY: f32 = 0.7;
const SAME_SHOT_SECONDS: i64 = 2;

/// Up to the first dot, since some phones put more between that and the extension.
fn stem(file: &FileRecord) -> String {
    fold(path_to_text(file.path.file_name().unwrap_or_default()).split('.').next().unwrap_or_default())
}

impl Library {
    /// Twins share a name and look alike, and were taken together or else lie in one folder. They
    /// stay twins whatever they are renamed to.
    pub(crate) fn pair_twins(&self) -> Result<()> {
        let single = self.catalog().single_raws()?;
        if single.is_empty() {
            return Ok(());
        }
        let (space, catalog) = (Space::open(self)?, self.catalog());
        let (files, raws) = (catalog.photo_files()?, catalog.raws()?);
        let mut namesakes = HashMap::<String, Vec<&FileRecord>>::new();
        for file in files.iter().filter(|file| !raws.contains(&file.photo)) {
            namesakes.entry(stem(file)).or_default().push(file);
        }
        let point = |id: PhotoId| Some(space.point(space.whole(space.place_of(id)?), Scope::Whole));
        let mut pairs = Vec::new();
        for raw in files.iter().filter(|file| single.contains(&file.photo)) {
            let mut best = (LEAST_SIMILARITY, None);
            for other in namesakes.get(&stem(raw)).into_iter().flatten() {
                let times = catalog.time_taken(raw.photo)?.zip(catalog.time_taken(other.photo)?);
                let together = times.map(|(a, b)| a.duration_since(b).as_secs().abs() <= SAME_SHOT_SECONDS);
                let points = || point(raw.photo).zip(point(other.photo));
                let points =
                    together.unwrap_or(raw.path.parent() == other.path.parent()).then(points).flatten();
                let similarity = points.map_or(0.0, |(a, b)| space.similarity(&a, &b));
                if similarity >= best.0 {
                    best = (similarity, Some(other.photo));
                }
            }
            pairs.extend(best.1.map(|twin| (raw.photo, twin)));
        }
        catalog.write(|| pairs.iter().try_for_each(|&(raw, twin)| catalog.set_twin(raw, twin)))
    }
}
