//! Examples to search by, in a form that depends on no other photo.

use std::path::Path;

use findspot_vision::{Description, Extraction, Mask, Rect};

use crate::catalog::PhotoId;
use crate::photo_file::{ContentHash, PhotoFile};
use crate::rows::{self, Row};
use crate::{Error, Library, Part, Result};

/// A box begins to count as the whole photo at this area.
const LARGE_BOX: f32 = 0.6;
/// The least area that a row can hold.
const MIN_AREA: f32 = 1e-4;

/// A region, a box or a whole photo, described.
#[derive(Clone)]
pub(crate) struct Specimen {
    /// The content of the photo that it comes from.
    pub hash: ContentHash,
    /// That photo as a whole.
    pub whole: Description,
    /// From zero for a small thing to one for a whole photo.
    pub wholeness: f32,
    /// What is matched region by region, each with the area that it stands for.
    pub pieces: Vec<(Description, f32)>,
}

/// A specimen and where it was taken from.
#[derive(Clone)]
pub(crate) struct Find {
    pub specimen: Specimen,
    /// Set if the library holds the photo.
    pub photo: Option<PhotoId>,
    pub bounds: Rect,
    /// Set for a region.
    pub mask: Option<Mask>,
}

impl Specimen {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        rows::encode(&self.whole, self.wholeness, &mut bytes);
        self.pieces.iter().for_each(|(description, area)| rows::encode(description, *area, &mut bytes));
        bytes
    }

    pub fn decode(hash: ContentHash, bytes: &[u8], dimensions: usize) -> Option<Self> {
        let mut rows = bytes
            .chunks_exact(rows::row_size(dimensions))
            .map(Row::decode)
            .map(|row| (row.description(), row.area));
        let (whole, wholeness) = rows.next()?;
        Some(Self { hash, whole, wholeness, pieces: rows.collect() })
    }
}

impl Find {
    /// For a box, the extraction holds its description. A region's number is valid.
    fn new(mut photo: Extraction, part: Part, hash: ContentHash, id: Option<PhotoId>) -> Self {
        let (bounds, mask, own, wholeness) = match part {
            Part::Whole => (Rect::WHOLE, None, None, 1.0),
            Part::Region(number) => {
                let region = photo.regions.swap_remove(number - 1);
                (region.mask.bounds(), Some(region.mask), Some(region.description), 0.0)
            }
            Part::Box(rect) => (
                rect,
                None,
                photo.boxes.pop(),
                ((rect.area() - LARGE_BOX).max(0.0) / (1.0 - LARGE_BOX)).powi(2),
            ),
        };
        let area = mask.as_ref().map_or(bounds.area(), Mask::area);
        let own = own.map(|description| (description, ((1.0 - wholeness) * area).max(MIN_AREA)));
        let regions = photo
            .regions
            .into_iter()
            .map(|region| (region.description, wholeness * area * region.mask.area()));
        let pieces = own.into_iter().chain(regions.filter(|(_, area)| *area >= MIN_AREA)).collect();
        Self { specimen: Specimen { hash, whole: photo.whole, wholeness, pieces }, photo: id, bounds, mask }
    }
}

impl Library {
    /// Describes a part of a photo, in the library or not.
    pub(crate) fn find_in(&self, path: &Path, part: Part) -> Result<Find> {
        let part = if part == Part::Box(Rect::WHOLE) { Part::Whole } else { part };
        let boxes: &[Rect] = if let Part::Box(rect) = &part { std::slice::from_ref(rect) } else { &[] };
        let file = PhotoFile::read(path)?;
        let extraction = self.extraction(&file, boxes)?;
        match (part, extraction.regions.len()) {
            (Part::Region(asked), count) if !(1..=count).contains(&asked) => {
                Err(Error::NoSuchRegion { path: path.to_owned(), asked, count })
            }
            _ => Ok(Find::new(extraction, part, file.hash(), None)),
        }
    }

    /// The typical members of a cluster, present or past.
    pub(crate) fn finds_in_cluster(&self, cluster: u32) -> Result<Vec<Find>> {
        let (exemplars, mut finds) = (self.catalog().exemplars(cluster)?, Vec::new());
        for exemplar in exemplars.into_iter().flatten() {
            let Some((photo, hash)) = self.catalog().photo_with_id(exemplar.photo)? else { continue };
            let part = exemplar.region.map_or(Part::Whole, |region| Part::Region(region + 1));
            finds.push(Find::new(self.stored_extraction(&photo)?, part, hash, Some(photo.id)));
        }
        if finds.is_empty() { Err(Error::NoSuchCluster(cluster)) } else { Ok(finds) }
    }
}
