//! From a photo's name to its bytes, pixels and regions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use findspot_vision::{Cores, DecodeError, Extraction, Mask, Rect, Region, Ring, outlines};
use image::RgbImage;

use crate::catalog::StoredPhoto;
use crate::photo_file::{ContentHash, PhotoFile};
use crate::rows::Rows;
use crate::{ContentId, Error, Library, Photo, PhotoName, Result, Size};

/// The largest upload.
pub const MAX_UPLOAD_BYTES: usize = 100 << 20;
/// Older uploads make way beyond this. What was judged or named of them stays.
const UPLOADS_BYTES: u64 = 512 << 20;

/// A photo that has been found.
pub(crate) struct Source {
    pub hash: ContentHash,
    /// Set if the library has extracted it.
    pub stored: Option<StoredPhoto>,
    /// Set if it had to be read to be found.
    file: Option<PhotoFile>,
}

impl Source {
    pub fn of(hash: ContentHash, stored: Option<StoredPhoto>) -> Self {
        Self { hash, stored, file: None }
    }
}

impl Library {
    /// The regions of a photo, in the library or not. Region 1 comes first.
    pub fn regions(&self, photo: &PhotoName) -> Result<Vec<Mask>> {
        self.masks_of(&self.source(photo)?)
    }

    fn masks_of(&self, source: &Source) -> Result<Vec<Mask>> {
        Ok(self.extraction(source, None)?.regions.into_iter().map(|region| region.mask).collect())
    }

    /// For each group of a photo's regions, numbered from one, the lines around them together. They
    /// follow the photo's edges, unless it is out of reach.
    pub fn outlines(&self, photo: &PhotoName, groups: &[Vec<usize>]) -> Result<Vec<Vec<Ring>>> {
        let source = self.source(photo)?;
        let masks = self.masks_of(&source)?;
        if let Some(&asked) = groups.iter().flatten().find(|number| !(1..=masks.len()).contains(number)) {
            return Err(Error::NoSuchRegion { photo: photo.clone(), asked, count: masks.len() });
        }
        let fine = self
            .0
            .outlines
            .get_or(source.hash, || Ok::<_, Error>(Arc::new(outlines(&*self.pixels(&source)?, &masks))));
        let rings = |group: &Vec<usize>| match &fine {
            Ok(fine) => fine.rings(|region| group.contains(&(region + 1))),
            Err(_) => Mask::union(group.iter().map(|number| &masks[number - 1])).rings(),
        };
        Ok(groups.iter().map(rings).collect())
    }

    /// Keeps a photo from outside for a while, so that its id can name it.
    pub fn upload(&self, bytes: Vec<u8>) -> Result<Photo> {
        if bytes.len() > MAX_UPLOAD_BYTES {
            return Err(Error::BadPhoto { path: "the upload".into(), cause: DecodeError::FileTooLarge });
        }
        let file = PhotoFile { path: "the upload".into(), bytes };
        let (id, uploads) = (ContentId::of(&file.hash()), &self.0.uploads);
        if let Some(photo) = self.catalog().photo(id)?.filter(|_| self.file_of(id).is_ok()) {
            return Ok(photo);
        }
        let photo = Photo::outside(id, file.decode(Size::Small.short_side())?.size, &file.bytes);
        uploads.put(&id.to_string(), &file.bytes, UPLOADS_BYTES).map_err(Error::io(self.folder()))?;
        Ok(photo)
    }

    /// A photo of the library, an upload, or a photo that only a keyword or a judgement still holds.
    pub fn photo(&self, id: ContentId) -> Result<Photo> {
        if let Some(photo) = self.catalog().photo(id)? {
            return Ok(photo);
        }
        let file = self.file_or_copy_of(id)?;
        Ok(Photo::outside(id, file.decode(Size::Small.short_side())?.size, &file.bytes))
    }

    /// The files that hold a photo; none for an upload.
    pub fn paths_of(&self, id: ContentId) -> Result<Vec<PathBuf>> {
        let catalog = self.catalog();
        catalog.photo_with_key(id)?.map_or(Ok(Vec::new()), |(photo, _)| catalog.paths_of(photo.id))
    }

    /// The photo's file, whatever has been put at its paths since they were indexed.
    pub(crate) fn file_of(&self, id: ContentId) -> Result<PhotoFile> {
        let paths = self.paths_of(id)?;
        let upload = || {
            let bytes = self.0.uploads.get(&id.to_string())?;
            Some(PhotoFile { path: "upload".into(), bytes })
        };
        let files = paths.iter().filter_map(|path| PhotoFile::read(path).ok());
        let found = files
            .chain(std::iter::once_with(upload).flatten())
            .find(|file| ContentId::of(&file.hash()) == id);
        found.ok_or_else(|| {
            paths.into_iter().next().map_or(Error::NoSuchPhoto(PhotoName::Id(id)), Error::Offline)
        })
    }

    /// While the file is out of reach, a small picture of it may do.
    pub(crate) fn file_or_copy_of(&self, id: ContentId) -> Result<PhotoFile> {
        self.file_of(id).or_else(|error| {
            let thumbnail =
                matches!(error, Error::Offline(_)).then(|| self.cached_thumbnail(id, Size::Small));
            let bytes = self.catalog().copy_with_key(id)?.map(|(_, jpeg)| jpeg).or(thumbnail.flatten());
            Ok(PhotoFile { path: "copy".into(), bytes: bytes.ok_or(error)? })
        })
    }

    /// A path is read, since its file may have changed. A confined library reads none that it was not asked to index.
    pub(crate) fn source(&self, name: &PhotoName) -> Result<Source> {
        let file = match name {
            PhotoName::Path(path) if !self.is_confined() => PhotoFile::read(path)?,
            PhotoName::Path(_) => return self.known(name)?.ok_or_else(|| Error::NoSuchPhoto(name.clone())),
            &PhotoName::Id(id) => {
                if let Some(source) = self.known(name)? {
                    return Ok(source);
                }
                match self.file_of(id) {
                    Ok(upload) => upload,
                    Err(error) => {
                        let (hash, _) = self.catalog().copy_with_key(id)?.ok_or(error)?;
                        return Ok(Source::of(hash, None));
                    }
                }
            }
        };
        let hash = file.hash();
        Ok(Source { hash, stored: self.catalog().photo_with_hash(&hash)?, file: Some(file) })
    }

    /// What the catalog holds under a name, however a path is spelled. No file is read.
    pub(crate) fn known(&self, name: &PhotoName) -> Result<Option<Source>> {
        let found = match name {
            PhotoName::Id(id) => self.catalog().photo_with_key(*id)?,
            PhotoName::Path(path) => {
                let resolved = (!self.is_confined()).then(|| path.canonicalize());
                let spellings = [std::path::absolute(path)].into_iter().chain(resolved).flatten();
                spellings.filter_map(|path| self.catalog().photo_at(&path).transpose()).next().transpose()?
            }
        };
        Ok(found.map(|(photo, hash)| Source::of(hash, Some(photo))))
    }

    /// Whether a query's unquoted path names something.
    pub(crate) fn has_path(&self, path: &Path) -> bool {
        if self.is_confined() { self.catalog().has_files_under(path).unwrap_or(false) } else { path.exists() }
    }

    /// As the extractor takes them.
    pub(crate) fn pixels(&self, source: &Source) -> Result<Arc<RgbImage>> {
        self.0.pixels.get_or(source.hash, || {
            let decode = |file: &PhotoFile| Ok(Arc::new(file.decode(self.features().short_side())?.pixels));
            match &source.file {
                Some(file) => decode(file),
                None => decode(&self.file_or_copy_of(ContentId::of(&source.hash))?),
            }
        })
    }

    /// What the library holds for this content if that is enough, or else a fresh extraction.
    pub(crate) fn extraction(&self, source: &Source, rect: Option<Rect>) -> Result<Extraction> {
        if let (Some(photo), None) = (&source.stored, rect) {
            return self.stored_extraction(photo);
        }
        self.0.extractions.get_or((source.hash, rect.map(|rect| rect.edges().map(f32::to_bits))), || {
            let pixels = self.pixels(source)?;
            Ok(self.extractor()?.extract(&pixels, rect.as_slice(), Cores::All))
        })
    }

    pub(crate) fn stored_extraction(&self, photo: &StoredPhoto) -> Result<Extraction> {
        let rows =
            Rows::open(self.folder(), self.features().dimensions(), photo.first_row + 1 + photo.regions)?;
        let catalog = self.catalog();
        let (parts, masks) = (rows.of(photo), catalog.read(|| catalog.masks(photo.id))?);
        let regions = masks
            .into_iter()
            .zip(parts.regions())
            .map(|(mask, row)| Region { mask, description: row.description() });
        Ok(Extraction { whole: parts.whole().description(), regions: regions.collect(), boxes: Vec::new() })
    }
}
