//! The distinct photos, and where their rows lie.

use std::path::Path;

use findspot_vision::Mask;
use jiff::civil::DateTime;

use super::Catalog;
use crate::photo_file::{ContentHash, key_of};
use crate::{ContentId, Photo, Result, paths};

/// A photo's number in one library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PhotoId(pub i64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredPhoto {
    pub id: PhotoId,
    /// The start of the content hash: an order that is the same in every library.
    pub key: u64,
    /// The row of the whole photo; those of its regions follow.
    pub first_row: usize,
    pub regions: usize,
}

pub(crate) struct NewPhoto {
    pub hash: ContentHash,
    pub size: (u32, u32),
    pub taken: Option<DateTime>,
    pub masks: Vec<Mask>,
    pub rows: Vec<u8>,
}

fn stored_photo(row: &rusqlite::Row) -> rusqlite::Result<StoredPhoto> {
    let (id, hash, first_row, regions): (_, ContentHash, i64, u32) = row.try_into()?;
    Ok(StoredPhoto {
        id: PhotoId(id),
        key: key_of(&hash),
        first_row: first_row as usize,
        regions: regions as usize,
    })
}

/// From a row that starts with the columns `id, hash, first_row, regions`.
fn with_hash(row: &rusqlite::Row) -> rusqlite::Result<(StoredPhoto, ContentHash)> {
    Ok((stored_photo(row)?, row.get(1)?))
}

pub(super) fn taken(column: Option<String>) -> Option<DateTime> {
    column?.parse().ok()
}

/// The bounds between which the hashes that start with `id` sort.
pub(super) fn hashes_of(id: ContentId) -> [Vec<u8>; 2] {
    [0, 0xff].map(|filler| [&id.0.to_be_bytes()[..], &[filler; 24]].concat())
}

impl Catalog {
    /// `None` unless a file holds it.
    pub fn photo(&self, id: ContentId) -> Result<Option<Photo>> {
        self.photo_with_key(id)?.map_or(Ok(None), |(photo, _)| self.photo_numbered(photo.id))
    }

    /// `None` unless a file holds it.
    pub fn photo_numbered(&self, id: PhotoId) -> Result<Option<Photo>> {
        let sql =
            "SELECT hash, width, height, taken, path, modified_ns FROM photos JOIN files ON photo = photos.id
            WHERE photos.id = ? ORDER BY modified_ns, path LIMIT 1";
        let read = |row: &rusqlite::Row| {
            let (hash, width, height, date, path, modified_ns) = row.try_into()?;
            Ok(Photo::new(
                ContentId::of(&hash),
                (width, height),
                taken(date),
                &paths::from_bytes(path),
                modified_ns,
            ))
        };
        Ok(self.all(sql, [id.0], read)?.pop())
    }

    /// For each photo that has a file: when it was taken, and the time of its oldest file.
    pub fn photo_dates(&self) -> Result<Vec<(PhotoId, Option<DateTime>, i64)>> {
        let sql = "SELECT photo, taken, min(modified_ns) FROM files JOIN photos ON photo = photos.id GROUP BY photo";
        self.all(sql, [], |row| Ok((PhotoId(row.get(0)?), taken(row.get(1)?), row.get(2)?)))
    }

    /// `None` unless the time of day is known.
    pub fn time_taken(&self, id: PhotoId) -> Result<Option<DateTime>> {
        let sql = "SELECT taken FROM photos WHERE id = ? AND taken LIKE '%T%'";
        Ok(taken(self.all(sql, [id.0], |row| row.get(0))?.pop()))
    }

    /// The photo whose content hash starts with `id`, even if no file holds it now.
    pub fn photo_with_key(&self, id: ContentId) -> Result<Option<(StoredPhoto, ContentHash)>> {
        let sql = "SELECT id, hash, first_row, regions FROM photos WHERE hash BETWEEN ? AND ?";
        Ok(self.all(sql, hashes_of(id), with_hash)?.pop())
    }

    /// The photos that have a file, in the order of their ids and rows.
    pub fn photos(&self) -> Result<Vec<StoredPhoto>> {
        let sql = "SELECT id, hash, first_row, regions FROM photos
            WHERE id IN (SELECT photo FROM files) ORDER BY id";
        self.all(sql, [], stored_photo)
    }

    /// The photo with this content, even if no file holds it now.
    pub fn photo_with_hash(&self, hash: &ContentHash) -> Result<Option<StoredPhoto>> {
        Ok(self
            .all("SELECT id, hash, first_row, regions FROM photos WHERE hash = ?", [hash], stored_photo)?
            .pop())
    }

    /// The photo with this id and its content hash, even if no file holds it now.
    pub fn photo_with_id(&self, id: PhotoId) -> Result<Option<(StoredPhoto, ContentHash)>> {
        let sql = "SELECT id, hash, first_row, regions FROM photos WHERE id = ?";
        Ok(self.all(sql, [id.0], with_hash)?.pop())
    }

    /// The photo in a file, and its content hash.
    pub fn photo_at(&self, path: &Path) -> Result<Option<(StoredPhoto, ContentHash)>> {
        let sql = "SELECT photos.id, hash, first_row, regions FROM photos JOIN files ON photo = photos.id WHERE path = ?";
        Ok(self.all(sql, [paths::to_bytes(path)], with_hash)?.pop())
    }

    /// The first row that no photo uses.
    pub fn row_count(&self) -> Result<usize> {
        let sql = "SELECT coalesce((SELECT first_row + 1 + regions FROM photos ORDER BY id DESC LIMIT 1), 0)";
        Ok(self.one::<i64>(sql, [])? as usize)
    }

    /// Adds a photo whose rows come after all others.
    pub fn add_photo(&self, photo: &NewPhoto) -> Result<()> {
        let sql =
            "INSERT INTO photos (hash, first_row, regions, width, height, taken) VALUES (?, ?, ?, ?, ?, ?)";
        let (regions, taken) = (photo.masks.len() as u32, photo.taken.map(|date| date.to_string()));
        self.run(sql, (photo.hash, self.row_count()? as i64, regions, photo.size.0, photo.size.1, taken))?;
        let masks: Vec<u8> = photo.masks.iter().flat_map(Mask::as_bytes).copied().collect();
        self.run("INSERT INTO masks VALUES (last_insert_rowid(), ?)", [masks]).map(drop)
    }

    /// Forgets the photos, and their files, that have a row at or after `rows`.
    pub fn forget_photos_beyond(&self, rows: usize) -> Result<()> {
        if self.row_count()? > rows {
            self.run("DELETE FROM photos WHERE first_row + 1 + regions > ?", [rows as i64])?;
        }
        Ok(())
    }

    pub fn masks(&self, photo: PhotoId) -> Result<Vec<Mask>> {
        let bytes: Vec<u8> = self.one("SELECT masks FROM masks WHERE photo = ?", [photo.0])?;
        let mut rest = bytes.as_slice();
        Ok(std::iter::from_fn(|| Mask::take_from(&mut rest)).collect())
    }
}
