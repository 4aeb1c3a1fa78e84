//! Gives vectors to work that has none: after an import, or a change of extractor.

use super::format::Geometry;
use crate::search::Meaning;
use crate::source::Source;
use crate::specimen::Specimen;
use crate::{ContentId, Error, Library, Part, PhotoName, Result};

impl Library {
    /// Examples whose photos are out of reach wait for a later call, and so does everything while the library has no photos.
    pub(crate) fn describe_pending_work(&self) -> Result<()> {
        let has_photos = self.catalog().row_count()? > 0;
        let examples = self.catalog().undescribed_examples()?;
        for (id, Specimen { hash, bounds, mask, .. }) in examples.into_iter().filter(|_| has_photos) {
            let stored = self.catalog().photo_with_hash(&hash)?;
            match self.describe(&Source::of(hash, stored), Geometry { bounds, mask }) {
                Err(Error::NoSuchPhoto(_) | Error::Offline(_) | Error::BadPhoto { .. }) => {}
                described => {
                    let (described, catalog) = (described?, self.catalog());
                    catalog.write(|| catalog.describe_example(id, &described.rows))?;
                }
            }
        }
        let searches = self.catalog().searches_without_centres()?;
        let searcher = match (!searches.is_empty()).then(|| self.searcher()) {
            None | Some(Err(Error::EmptyLibrary(_))) => return Ok(()),
            Some(searcher) => searcher?,
        };
        for (search, terms) in searches {
            let meanings: Vec<Option<Meaning>> =
                (0..terms).map(|place| searcher.usable_meaning(search, place)).collect::<Result<_>>()?;
            let catalog = self.catalog();
            catalog.write(|| {
                let usable =
                    || (0..).zip(&meanings).filter_map(|(place, meaning)| Some((place, meaning.as_ref()?)));
                usable().try_for_each(|(place, meaning)| {
                    catalog.set_vectors(search, place, &meaning.vectors())
                })?;
                searcher.store_centres(&catalog, search, usable())
            })?;
        }
        Ok(())
    }

    /// Another extractor cuts other regions, so there a region's box stands for it.
    fn describe(&self, source: &Source, Geometry { bounds, mask }: Geometry) -> Result<Specimen> {
        let regions =
            mask.as_ref().map(|_| self.extraction(source, None)).transpose()?.map(|photo| photo.regions);
        let same = regions.into_iter().flatten().position(|region| Some(&region.mask) == mask.as_ref());
        let part = same.map_or(Part::Box(bounds), |region| Part::Region(region + 1));
        self.specimen_in(source, part, &PhotoName::Id(ContentId::of(&source.hash)))
    }

    /// So that the examples can be described again without their files.
    pub(crate) fn copy_all_examples(&self) -> Result<()> {
        let hashes = self.catalog().example_hashes()?;
        let (copies, catalog) = (self.missing_copies(hashes, &[])?, self.catalog());
        catalog.write(|| catalog.add_copies(&copies))
    }
}
