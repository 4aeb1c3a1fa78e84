//! Opening a library, and what all of its operations share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use findspot_vision::{Cores, Extraction, Extractor, Features, Mask, ModelStore, Rect, Region};

use crate::catalog::{self, Catalog, StoredPhoto};
use crate::photo_file::{ContentHash, PhotoFile};
use crate::rows::{RowWriter, Rows};
use crate::{Error, Result};

/// Photos, their regions, and the user's work on them, kept in one folder.
pub struct Library {
    folder: PathBuf,
    catalog: Mutex<Catalog>,
    features: Features,
    store: ModelStore,
    extractor: OnceLock<Box<dyn Extractor>>,
}

impl Library {
    /// Where the library lies unless the user says otherwise.
    pub fn default_folder() -> Result<PathBuf> {
        Ok(dirs::data_local_dir().ok_or(Error::NoDataFolder)?.join("findspot").join("library"))
    }

    /// Opens the library in `folder`. If there is none, this gives an empty one and writes nothing.
    pub fn open(folder: &Path, store: ModelStore) -> Result<Self> {
        let exists = folder.join(catalog::FILE_NAME).try_exists().map_err(Error::io(folder))?;
        let catalog = if exists { Catalog::open(folder, Features::default()) } else { Catalog::empty() };
        Self::with_catalog(folder, catalog?, store)
    }

    /// Opens the library in `folder`, creating it if need be. `features` defaults to the library's own.
    pub fn create(folder: &Path, features: Option<Features>, store: ModelStore) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let mut entries = folder.read_dir().map_err(Error::io(folder))?.flatten();
        let is_new = !folder.join(catalog::FILE_NAME).exists();
        if is_new && entries.any(|entry| findspot_vision::is_image(&[], &entry.path())) {
            return Err(Error::LibraryAmongPhotos(folder.to_owned()));
        }
        let catalog = Catalog::open(folder, features.unwrap_or_default())?;
        // A first run whose download failed must not stand in the way of an extractor that needs none.
        if let Some(asked) =
            features.filter(|asked| catalog.features().is_ok_and(|(name, _)| name != asked.name()))
        {
            let _no_run_under_way = RowWriter::lock(folder, asked.dimensions())?;
            catalog.set_features_if_unused(asked)?;
        }
        let library = Self::with_catalog(folder, catalog, store)?;
        match features {
            Some(asked) if asked != library.features => {
                Err(Error::OtherFeatures { has: library.features, asked })
            }
            _ => Ok(library),
        }
    }

    fn with_catalog(folder: &Path, catalog: Catalog, store: ModelStore) -> Result<Self> {
        let folder =
            folder.canonicalize().or_else(|_| std::path::absolute(folder)).map_err(Error::io(folder))?;
        let (name, version) = catalog.features()?;
        let Some(features) = Features::named(&name).filter(|features| features.version() == version) else {
            let known = Features::ALL
                .map(|features| format!("{} {}", features.name(), features.version()))
                .join(", ");
            return Err(Error::NewerLibrary {
                path: folder,
                found: format!("the extractor {name} {version}"),
                known,
            });
        };
        Ok(Self { folder, catalog: Mutex::new(catalog), features, store, extractor: OnceLock::new() })
    }

    /// The library's folder, as an absolute path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The library's extractor.
    pub fn features(&self) -> Features {
        self.features
    }

    /// The regions of a photo, in the library or not. Region 1 comes first.
    pub fn regions(&self, photo: &Path) -> Result<Vec<Mask>> {
        Ok(self
            .extraction(&PhotoFile::read(photo)?, &[])?
            .regions
            .into_iter()
            .map(|region| region.mask)
            .collect())
    }

    pub(crate) fn catalog(&self) -> MutexGuard<'_, Catalog> {
        self.catalog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Loaded on first use, since much needs no model.
    pub(crate) fn extractor(&self) -> Result<&dyn Extractor> {
        if let Some(extractor) = self.extractor.get() {
            return Ok(extractor.as_ref());
        }
        let loaded = self.features.load(&self.store)?;
        Ok(self.extractor.get_or_init(|| loaded).as_ref())
    }

    /// What the library holds for this content if that is enough, or else a fresh extraction.
    pub(crate) fn extraction(&self, file: &PhotoFile, boxes: &[Rect]) -> Result<Extraction> {
        let stored = self.catalog().photo_with_hash(&file.hash())?;
        if let Some(photo) = stored.filter(|_| boxes.is_empty()) {
            return self.stored_extraction(&photo);
        }
        let pixels = file.decode(self.features.short_side())?.pixels;
        Ok(self.extractor()?.extract(&pixels, boxes, Cores::All))
    }

    pub(crate) fn stored_extraction(&self, photo: &StoredPhoto) -> Result<Extraction> {
        let rows = Rows::open(&self.folder, self.features.dimensions(), photo.first_row + 1 + photo.regions)?;
        let (parts, masks) = (rows.of(photo), self.catalog().masks(photo.id)?);
        let regions = masks
            .into_iter()
            .zip(parts.regions())
            .map(|(mask, row)| Region { mask, description: row.description() });
        Ok(Extraction { whole: parts.whole().description(), regions: regions.collect(), boxes: Vec::new() })
    }

    /// The photo that the library holds for a file, however the path is spelled.
    pub(crate) fn photo_at(&self, path: &Path) -> Result<Option<(StoredPhoto, ContentHash)>> {
        let spellings = [std::path::absolute(path), path.canonicalize()].into_iter().flatten();
        spellings.filter_map(|path| self.catalog().photo_at(&path).transpose()).next().transpose()
    }

    /// The same photos under a copy of the catalog in `folder`, without the user's work.
    pub(crate) fn scratch_copy(&self, folder: &Path) -> Result<Self> {
        let catalog = self.catalog().copy_without_work(folder, self.features)?;
        Self::with_catalog(&self.folder, catalog, self.store.clone())
    }
}
