//! The examples that keywords, saved searches and judgements share.

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};

use super::{Catalog, Json};
use crate::photo_file::ContentHash;
use crate::specimen::Specimen;
use crate::work::format::Geometry;
use crate::{ContentId, Result, Verdict};

impl ToSql for Verdict {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.vote().to_sql(column)
    }
}

impl FromSql for Verdict {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Ok(Self::of(value.as_i64()? > 0))
    }
}

/// From a row that starts with the columns `hash, geometry, specimen`.
pub(super) fn specimen(row: &rusqlite::Row) -> rusqlite::Result<Specimen> {
    let Json(Geometry { bounds, mask }) = row.get(1)?;
    Ok(Specimen { hash: row.get(0)?, bounds, mask, rows: row.get(2)? })
}

impl Catalog {
    /// Returns the example's id, whether it is new or not.
    pub(super) fn add_example(&self, specimen: &Specimen) -> Result<i64> {
        let geometry = Geometry { bounds: specimen.bounds, mask: specimen.mask.clone() };
        let sql = "INSERT INTO examples (hash, geometry, specimen) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET specimen = coalesce(nullif(excluded.specimen, x''), specimen) RETURNING id";
        self.one(sql, (specimen.hash, Json(geometry), &specimen.rows))
    }

    pub fn remove_unused_examples(&self) -> Result<()> {
        let sql = "DELETE FROM examples WHERE id NOT IN (SELECT example FROM keyword_examples
            UNION SELECT example FROM search_examples UNION SELECT example FROM judgements WHERE example NOTNULL)";
        self.run(sql, [])?;
        self.run("DELETE FROM copies WHERE hash NOT IN (SELECT hash FROM examples)", []).map(drop)
    }

    pub fn has_copy(&self, hash: &ContentHash) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM copies WHERE hash = ?)", [hash])
    }

    /// The whole hash, and the JPEG.
    pub fn copy_with_key(&self, id: ContentId) -> Result<Option<(ContentHash, Vec<u8>)>> {
        let sql = "SELECT hash, jpeg FROM copies WHERE hash BETWEEN ? AND ?";
        Ok(self.all(sql, super::photos::hashes_of(id), |row| row.try_into())?.pop())
    }

    pub fn add_copies(&self, copies: &[(ContentHash, Vec<u8>)]) -> Result<()> {
        copies.iter().try_for_each(|(hash, jpeg)| {
            self.run("INSERT OR IGNORE INTO copies VALUES (?, ?)", (hash, jpeg)).map(drop)
        })
    }
}
