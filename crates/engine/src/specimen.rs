//! Examples to search by, in a form that depends on no other photo.

use std::path::Path;

use findspot_vision::{Extraction, Mask, Rect};

use crate::photo_file::{ContentHash, PhotoFile};
use crate::rows::{self, Parts};
use crate::source::Source;
use crate::space::Space;
use crate::work::format::Geometry;
use crate::{ContentId, Error, Library, Part, PhotoName, Result, Size, thumbnail};

/// A box begins to count as the whole photo at this area.
const LARGE_BOX: f32 = 0.6;
/// The least area that a row can hold.
const MIN_AREA: f32 = 1e-4;

/// A region, a box or a whole photo, described.
#[derive(Clone)]
pub(crate) struct Specimen {
    /// The content of the photo that it comes from.
    pub hash: ContentHash,
    pub bounds: Rect,
    /// Set for a region.
    pub mask: Option<Mask>,
    /// First that photo as a whole. In place of an area it has the specimen's *wholeness*: from zero
    /// for a small thing to one for a whole photo. Then what is matched region by region.
    pub rows: Vec<u8>,
}

impl Specimen {
    /// For a box, the extraction holds its description. A region's number is valid.
    pub fn new(mut photo: Extraction, part: Part, hash: ContentHash) -> Self {
        let (bounds, mask, own, wholeness) = match part {
            Part::Whole => (Rect::WHOLE, None, None, 1.0),
            Part::Region(number) => {
                let region = photo.regions.swap_remove(number - 1);
                (region.mask.bounds(), Some(region.mask), Some(region.description), 0.0)
            }
            Part::Box(rect) => {
                let wholeness = ((rect.area() - LARGE_BOX).max(0.0) / (1.0 - LARGE_BOX)).powi(2);
                (rect, None, photo.boxes.pop(), wholeness)
            }
        };
        let (area, mut rows) = (mask.as_ref().map_or(bounds.area(), Mask::area), Vec::new());
        let own = own.map(|description| (description, ((1.0 - wholeness) * area).max(MIN_AREA)));
        let regions = photo
            .regions
            .into_iter()
            .map(|region| (region.description, wholeness * area * region.mask.area()));
        let pieces = own.into_iter().chain(regions.filter(|(_, area)| *area >= MIN_AREA));
        for (description, area) in [(photo.whole, wholeness)].into_iter().chain(pieces) {
            rows::encode(&description, area, &mut rows);
        }
        Self { hash, bounds, mask, rows }
    }

    /// One without rows, which can be stored but not searched by.
    pub fn undescribed(hash: ContentHash, Geometry { bounds, mask }: Geometry) -> Self {
        Self { hash, bounds, mask, rows: Vec::new() }
    }

    pub fn parts(&self, space: &Space) -> Parts<'_> {
        Parts::new(&self.rows, space.dimensions())
    }
}

impl Library {
    /// Describes a part of a photo, in the library or not.
    pub(crate) fn specimen_in(&self, source: &Source, part: Part, name: &PhotoName) -> Result<Specimen> {
        let part = if part == Part::Box(Rect::WHOLE) { Part::Whole } else { part };
        let photo = self.extraction(source, if let Part::Box(rect) = part { Some(rect) } else { None })?;
        match (part, photo.regions.len()) {
            (Part::Region(asked), count) if !(1..=count).contains(&asked) => {
                Err(Error::NoSuchRegion { photo: name.clone(), asked, count })
            }
            _ => Ok(Specimen::new(photo, part, source.hash)),
        }
    }

    /// The typical members of a cluster, present or past.
    pub(crate) fn specimens_in_cluster(&self, cluster: u32) -> Result<Vec<Specimen>> {
        let (exemplars, mut specimens) = (self.catalog().exemplars(cluster)?, Vec::new());
        for exemplar in exemplars.into_iter().flatten() {
            let Some((photo, hash)) = self.catalog().photo_with_id(exemplar.photo)? else { continue };
            let part = exemplar.region.map_or(Part::Whole, |region| Part::Region(region + 1));
            specimens.push(Specimen::new(self.stored_extraction(&photo)?, part, hash));
        }
        if specimens.is_empty() { Err(Error::NoSuchCluster(cluster)) } else { Ok(specimens) }
    }

    /// Small JPEGs of the photos with these contents that have none yet, from the library's files or
    /// from `others`. A photo that is out of reach is left out.
    pub(crate) fn missing_copies(
        &self,
        hashes: impl IntoIterator<Item = ContentHash>,
        others: &[&Path],
    ) -> Result<Vec<(ContentHash, Vec<u8>)>> {
        let mut copies: Vec<(ContentHash, Vec<u8>)> = Vec::new();
        for hash in hashes {
            if copies.iter().any(|copy| copy.0 == hash) || self.catalog().has_copy(&hash)? {
                continue;
            }
            if let Some(thumbnail) = self.cached_thumbnail(ContentId::of(&hash), Size::Small) {
                copies.push((hash, thumbnail));
                continue;
            }
            let others =
                others.iter().filter(|_| !self.is_confined()).filter_map(|path| PhotoFile::read(path).ok());
            let own = self.file_or_copy_of(ContentId::of(&hash)).ok();
            let file = own.into_iter().chain(others.filter(|file| file.hash() == hash)).next();
            let side = Size::Small.short_side();
            let pixels = file.and_then(|file| file.decode(side).ok()).map(|photo| photo.pixels);
            copies.extend(pixels.map(|pixels| (hash, thumbnail::jpeg(&pixels, side))));
        }
        Ok(copies)
    }
}
