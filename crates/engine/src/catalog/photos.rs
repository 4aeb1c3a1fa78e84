//! The distinct photos, and where their rows lie.

use std::collections::HashSet;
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
    pub is_raw: bool,
    pub masks: Vec<Mask>,
    pub rows: Vec<u8>,
}

impl NewPhoto {
    pub fn stored_masks(&self) -> Vec<u8> {
        self.masks.iter().flat_map(Mask::as_bytes).copied().collect()
    }

    pub fn checksum(&self) -> i64 {
        crate::rows::checksum(&self.rows, &self.stored_masks())
    }
}

pub(super) fn masks_in(mut stored: &[u8]) -> Vec<Mask> {
    std::iter::from_fn(|| Mask::take_from(&mut stored)).collect()
}

/// With its stored masks and checksum.
type PhotoToCheck = (StoredPhoto, Vec<u8>, Option<i64>);

fn stored_photo(row: &rusqlite::Row) -> rusqlite::Result<StoredPhoto> {
    let (id, hash, first_row, regions): (_, ContentHash, i64, u32) =
        (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
    Ok(StoredPhoto {
        id: PhotoId(id),
        key: key_of(&hash),
        first_row: first_row as usize,
        regions: regions as usize,
    })
}

/// From a row that starts with the columns `id, hash, first_row, regions`.
pub(super) fn with_hash(row: &rusqlite::Row) -> rusqlite::Result<(StoredPhoto, ContentHash)> {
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

    /// The photos that have a file and no stand-in, in the order of their ids and rows.
    pub fn photos(&self) -> Result<Vec<StoredPhoto>> {
        let sql = "SELECT id, hash, first_row, regions FROM photos
            WHERE id IN (SELECT photo FROM files) AND id NOT IN (SELECT raw FROM stand_ins) ORDER BY id";
        self.all(sql, [], stored_photo)
    }

    /// Those with a higher id, with or without a file.
    pub fn stored_photos(&self, after: PhotoId) -> Result<Vec<StoredPhoto>> {
        self.all(
            "SELECT id, hash, first_row, regions FROM photos WHERE id > ? ORDER BY id",
            [after.0],
            stored_photo,
        )
    }

    /// How many those are.
    pub fn photos_after(&self, after: PhotoId) -> Result<usize> {
        Ok(self.one::<u32>("SELECT count(*) FROM photos WHERE id > ?", [after.0])? as usize)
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
        let sql = "INSERT INTO photos (hash, first_row, regions, width, height, taken, checksum, is_raw)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let (first_row, checksum) = (self.row_count()? as i64, photo.checksum());
        let (regions, taken) = (photo.masks.len() as u32, photo.taken.map(|date| date.to_string()));
        self.run(
            sql,
            (photo.hash, first_row, regions, photo.size.0, photo.size.1, taken, checksum, photo.is_raw),
        )?;
        self.run("INSERT INTO masks VALUES (last_insert_rowid(), ?)", [photo.stored_masks()])?;
        // It may have been judged on another machine, or under another extractor.
        let sql = "UPDATE search_terms SET centres = NULL WHERE search IN (SELECT search FROM judgements WHERE hash = ?)";
        self.run(sql, [photo.hash]).map(drop)
    }

    /// Forgets the photos that have a row at or after `rows`.
    pub fn forget_photos_beyond(&self, rows: usize) -> Result<()> {
        if self.row_count()? <= rows {
            return Ok(());
        }
        let sql = "SELECT id FROM photos WHERE first_row + 1 + regions > ?";
        self.write(|| self.forget_photos(&self.all(sql, [rows as i64], |row| row.get(0).map(PhotoId))?))
    }

    /// Their files are left to be read again.
    pub fn forget_photos(&self, photos: &[PhotoId]) -> Result<()> {
        for photo in photos {
            self.run("UPDATE files SET photo = NULL WHERE photo = ?", [photo.0])?;
            self.run("DELETE FROM photos WHERE id = ?", [photo.0])?;
        }
        self.revise()
    }

    /// The next photos by id, with or without a file.
    pub fn photos_to_check(&self, after: PhotoId, most: usize) -> Result<Vec<PhotoToCheck>> {
        let sql = "SELECT id, hash, first_row, regions, coalesce(masks, x''), checksum
            FROM photos LEFT JOIN masks ON photo = id WHERE id > ? ORDER BY id LIMIT ?";
        self.all(sql, (after.0, most as u32), |row| Ok((stored_photo(row)?, row.get(4)?, row.get(5)?)))
    }

    pub fn set_checksum(&self, photo: PhotoId, checksum: i64) -> Result<()> {
        self.run("UPDATE photos SET checksum = ? WHERE id = ?", (checksum, photo.0)).map(drop)
    }

    pub fn raws(&self) -> Result<HashSet<PhotoId>> {
        Ok(self
            .all("SELECT id FROM photos WHERE is_raw", [], |row| row.get(0).map(PhotoId))?
            .into_iter()
            .collect())
    }

    /// The RAWs that have a file and no stand-in.
    pub fn single_raws(&self) -> Result<HashSet<PhotoId>> {
        let sql =
            "SELECT id FROM photos WHERE is_raw AND EXISTS (SELECT 1 FROM files WHERE photo = photos.id)
            AND id NOT IN (SELECT raw FROM stand_ins)";
        Ok(self.all(sql, [], |row| row.get(0).map(PhotoId))?.into_iter().collect())
    }

    pub fn set_twin(&self, raw: PhotoId, twin: PhotoId) -> Result<()> {
        self.run("UPDATE photos SET twin = ? WHERE id = ?", (twin.0, raw.0))?;
        self.revise()
    }

    /// The photo that hits show for this one: itself, or whichever of it and its twin has a file.
    pub fn shown_for(&self, photo: PhotoId) -> Result<PhotoId> {
        let sql = "SELECT coalesce((SELECT twin FROM stand_ins WHERE raw = ?1), (SELECT photo FROM files WHERE photo = ?1),
            (SELECT photo FROM photos JOIN files ON photo = photos.id WHERE twin = ?1), ?1)";
        self.one(sql, [photo.0]).map(PhotoId)
    }

    pub fn masks(&self, photo: PhotoId) -> Result<Vec<Mask>> {
        Ok(masks_in(&self.one::<Vec<u8>>("SELECT masks FROM masks WHERE photo = ?", [photo.0])?))
    }
}
