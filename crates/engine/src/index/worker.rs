//! What each core does with one file.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use findspot_vision::{
    Cores, DecodeError, Extractor, HEAD_LENGTH, MAX_FILE_BYTES, MemoryBudget, Photo, Reservation, date_taken,
    is_image, is_raw,
};

use crate::catalog::{FileVerdict, NewPhoto};
use crate::photo_file::{ContentHash, PhotoFile};
use crate::{ContentId, Error, Library, Result, Size, locked, rows, thumbnail};

/// For the contents of the files that are being examined, however many cores there are.
static CONTENTS: MemoryBudget = MemoryBudget::new(MAX_FILE_BYTES);

pub(super) struct Worker<'a> {
    library: &'a Library,
    extractor: &'a dyn Extractor,
    thumbnail_bytes: u64,
    /// The contents met in this run. A copy waits for the first of its kind and shares its verdict.
    met: Mutex<HashMap<ContentHash, Arc<OnceLock<FileVerdict>>>>,
}

impl<'a> Worker<'a> {
    pub fn new(library: &'a Library, thumbnail_bytes: u64) -> Result<Self> {
        Ok(Self { library, extractor: library.extractor()?, thumbnail_bytes, met: Mutex::default() })
    }

    /// Judges the file at `path`. A new photo goes to `store` before any verdict names it.
    pub fn examine(&self, path: &Path, size: u64, store: impl FnOnce(NewPhoto)) -> Result<FileVerdict> {
        let (file, _room) = match read_if_image(path, size) {
            Ok(read) => read,
            Err(verdict) => return Ok(verdict),
        };
        let hash = file.hash();
        if self.library.catalog().is_own_picture(&hash)? {
            return Ok(FileVerdict::NotAnImage);
        }
        if self.library.catalog().photo_with_hash(&hash)?.is_some() {
            return Ok(FileVerdict::Photo(hash));
        }
        let verdict = locked(&self.met).entry(hash).or_default().clone();
        let extract =
            || self.extract(&file, hash).map(store).map_or_else(refusal, |()| FileVerdict::Photo(hash));
        Ok(verdict.get_or_init(extract).clone())
    }

    fn extract(&self, file: &PhotoFile, hash: ContentHash) -> Result<NewPhoto> {
        let photo = file.decode(self.library.features().short_side())?;
        let (side, (width, height)) = (Size::Small.short_side(), photo.pixels.dimensions());
        if self.thumbnail_bytes > 0 && (width.min(height) >= side || (width, height) == photo.size) {
            let jpeg = thumbnail::jpeg(&photo.pixels, side);
            self.library.cache_thumbnail(ContentId::of(&hash), Size::Small, &jpeg, self.thumbnail_bytes);
        }
        Ok(NewPhoto::extracted(self.extractor, file, hash, &photo))
    }
}

/// Waits until there is room for a file of this `size`, which it keeps while the reservation lives.
pub(crate) fn read_if_image(
    path: &Path,
    size: u64,
) -> Result<(PhotoFile, Reservation<'static>), FileVerdict> {
    let mut head = Vec::new();
    let start = File::open(path).and_then(|file| file.take(HEAD_LENGTH as u64).read_to_end(&mut head));
    if !is_image(&head, path) {
        return Err(FileVerdict::NotAnImage);
    }
    let room = CONTENTS.reserve(size);
    Ok((start.map_err(Error::io(path)).and_then(|_| PhotoFile::read(path)).map_err(refusal)?, room))
}

impl NewPhoto {
    /// On one core.
    pub(crate) fn extracted(
        extractor: &dyn Extractor,
        file: &PhotoFile,
        hash: ContentHash,
        photo: &Photo,
    ) -> Self {
        let (extraction, mut rows) = (extractor.extract(&photo.pixels, &[], Cores::One), Vec::new());
        rows::encode(&extraction.whole, 1.0, &mut rows);
        extraction
            .regions
            .iter()
            .for_each(|region| rows::encode(&region.description, region.mask.area(), &mut rows));
        let masks = extraction.regions.into_iter().map(|region| region.mask).collect();
        let (taken, is_raw) = (date_taken(&file.bytes), is_raw(&file.bytes, &file.path));
        Self { hash, size: photo.size, taken, is_raw, masks, rows }
    }
}

pub(crate) fn refusal(error: Error) -> FileVerdict {
    match error {
        Error::BadPhoto { cause: cause @ DecodeError::OutOfMemory(_), .. } => {
            FileVerdict::Unreadable(cause.to_string())
        }
        Error::BadPhoto { cause, .. } => FileVerdict::Bad(cause.to_string()),
        Error::Io { cause, .. } => FileVerdict::Unreadable(cause.to_string()),
        other => FileVerdict::Unreadable(other.to_string()),
    }
}
