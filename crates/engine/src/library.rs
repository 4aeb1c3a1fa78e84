//! Opening a library, and what all of its operations share.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use findspot_vision::{Extraction, Extractor, Features, ModelStore, Outlines};
use image::RgbImage;

use crate::catalog::{self, Catalog, Lease, Pool};
use crate::file_cache::FileCache;
use crate::photo_file::ContentHash;
use crate::recent::Recent;
use crate::rows::RowWriter;
use crate::{Error, Query, Result};

/// Shared by all who have the library open, so that its catalog is not replaced under them.
pub(crate) const USE_LOCK: &str = "use.lock";

/// Photos, their regions, and the user's work on them, kept in one folder. Clones share everything.
#[derive(Clone)]
pub struct Library(pub(crate) Arc<Shared>, Reach);

/// What a handle may read.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Anything,
    OwnPhotos,
}

pub(crate) struct Shared {
    folder: PathBuf,
    catalogs: Pool,
    _in_use: Option<File>,
    features: Features,
    store: ModelStore,
    extractor: OnceLock<Box<dyn Extractor>>,
    pub thumbnails: FileCache,
    pub uploads: FileCache,
    pub pixels: Recent<ContentHash, Arc<RgbImage>, 16>,
    /// By photo, and the bits of a box's edges.
    pub extractions: Recent<(ContentHash, Option<[u32; 4]>), Extraction, 64>,
    pub outlines: Recent<ContentHash, Arc<Outlines>, 64>,
    pub texts: Recent<String, Vec<f32>, 256>,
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
        Self::with_catalog(folder, catalog?, exists.then_some(folder), store)
    }

    /// Opens the library in `folder`, creating it if need be. `features` defaults to the library's own.
    /// With others, its vectors are dropped for the next [`index`](Self::index) to make anew; the user's work stays.
    pub fn create(folder: &Path, features: Option<Features>, store: ModelStore) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let is_new = !folder.join(catalog::FILE_NAME).exists();
        if is_new {
            crate::output_file::refuse_among_photos(folder)?;
        }
        // Two processes cannot turn on the log of a new catalog at once.
        let first = is_new.then(|| RowWriter::lock(folder, 1)).transpose()?;
        let catalog = Catalog::open(folder, features.unwrap_or_default())?;
        drop(first);
        let library = Self::with_catalog(folder, catalog, Some(folder), store.clone())?;
        match features {
            Some(asked) if asked != library.features() => {
                library.switch_to(asked).and_then(|()| Self::open(folder, store))
            }
            _ => Ok(library),
        }
    }

    fn switch_to(&self, features: Features) -> Result<()> {
        // Nothing is dropped for an extractor that cannot be had.
        features.load(&self.0.store)?;
        self.copy_all_examples()?;
        let (rows, catalog) = (self.row_writer()?, self.catalog());
        catalog.write(|| catalog.switch_features(features))?;
        self.discard_codes();
        rows.discard()
    }

    /// Whether it was on disk when it was opened.
    pub fn exists(&self) -> bool {
        self.0.catalogs.is_stored()
    }

    /// The library opened anew, if another process has created it or changed its extractor.
    pub fn reopened(&self) -> Result<Option<Self>> {
        let anew = || Self::open(self.folder(), self.0.store.clone()).map(Some);
        match self.catalog().check_features() {
            Err(Error::Switched) => anew(),
            _ if !self.exists() && self.folder().join(catalog::FILE_NAME).exists() => anew(),
            checked => checked.map(|()| None),
        }
    }

    /// `home` is the folder that holds the catalog, if any does.
    fn with_catalog(folder: &Path, catalog: Catalog, home: Option<&Path>, store: ModelStore) -> Result<Self> {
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
        catalog.expect_features(features);
        let in_use = home.and_then(|home| File::create(home.join(USE_LOCK)).ok());
        let shared = Shared {
            _in_use: in_use.filter(|lock| lock.lock_shared().is_ok()),
            catalogs: Pool::new(catalog, home.and_then(|home| std::path::absolute(home).ok())),
            thumbnails: FileCache::new(folder.join("thumbnails")),
            uploads: FileCache::new(folder.join("uploads")),
            folder,
            features,
            store,
            extractor: OnceLock::new(),
            pixels: Recent::default(),
            extractions: Recent::default(),
            outlines: Recent::default(),
            texts: Recent::default(),
        };
        Ok(Self(Arc::new(shared), Reach::Anything))
    }

    /// A handle for requests from others. It looks a path up in the catalog and never on disk, so it
    /// reads only photos that were indexed or uploaded. Nor does it wait for a model to be fetched.
    pub fn confined(&self) -> Self {
        Self(self.0.clone(), Reach::OwnPhotos)
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.1 == Reach::OwnPhotos
    }

    /// Reads a query whose unquoted paths are those that this handle may read.
    pub fn parse(&self, query: &str) -> Result<Query> {
        Ok(Query::parse_with(query, &|path| self.has_path(path))?)
    }

    /// Changes whenever a [`Searcher`](crate::Searcher) made earlier is out of date.
    pub fn revision(&self) -> Result<i64> {
        self.catalog().revision()
    }

    /// Fetches and loads the extractor's model now, not at its first use.
    pub fn prepare(&self) -> Result<()> {
        self.extractor().map(drop)
    }

    /// The library's folder, as an absolute path.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// The library's extractor.
    pub fn features(&self) -> Features {
        self.0.features
    }

    /// Whether no call will wait for a model.
    pub fn is_prepared(&self) -> bool {
        self.0.extractor.get().is_some()
    }

    pub(crate) fn catalog(&self) -> Lease<'_> {
        self.0.catalogs.lease()
    }

    /// Loaded on first use, since much needs no model.
    pub(crate) fn extractor(&self) -> Result<&dyn Extractor> {
        if let Some(extractor) = self.0.extractor.get() {
            return Ok(extractor.as_ref());
        }
        let store = ModelStore { only_if_ready: self.is_confined(), ..self.0.store.clone() };
        let loaded = self.features().load(&store)?;
        Ok(self.0.extractor.get_or_init(|| loaded).as_ref())
    }

    /// The same photos under a copy of the catalog in `folder`, without the user's work.
    pub(crate) fn scratch_copy(&self, folder: &Path) -> Result<Self> {
        let catalog = self.catalog().copy_without_work(folder, self.features())?;
        Self::with_catalog(self.folder(), catalog, Some(folder), self.0.store.clone())
    }
}
