//! The examples that keywords, saved searches and judgements share.

use findspot_vision::{Mask, Rect};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};

use super::{Catalog, Json};
use crate::photo_file::ContentHash;
use crate::specimen::Specimen;
use crate::{ContentId, Result, Verdict};

#[derive(Serialize, Deserialize)]
struct Geometry {
    #[serde(rename = "box")]
    edges: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    mask: Option<Vec<u8>>,
}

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
    let Json(Geometry { edges, mask }) = row.get(1)?;
    let (bounds, mask) =
        (Rect::new(edges).unwrap_or(Rect::WHOLE), mask.and_then(|bytes| Mask::take_from(&mut &bytes[..])));
    Ok(Specimen { hash: row.get(0)?, bounds, mask, rows: row.get(2)? })
}

impl Catalog {
    /// Returns the example's id, whether it is new or not.
    pub(super) fn add_example(&self, specimen: &Specimen) -> Result<i64> {
        let geometry = Geometry {
            edges: specimen.bounds.edges(),
            mask: specimen.mask.as_ref().map(|mask| mask.as_bytes().to_vec()),
        };
        let sql = "INSERT INTO examples (hash, geometry, specimen) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET specimen = excluded.specimen RETURNING id";
        self.one(sql, (specimen.hash, Json(geometry), &specimen.rows))
    }

    pub(super) fn remove_unused_examples(&self) -> Result<()> {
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
            self.run("REPLACE INTO copies VALUES (?, ?)", (hash, jpeg)).map(drop)
        })
    }
}
