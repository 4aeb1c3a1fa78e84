//! The user's keywords and their examples.

use super::Catalog;
use crate::photo_file::ContentHash;
use crate::words::fold;
use crate::{Keyword, Result};

/// See `schema.sql`.
pub(crate) struct KeywordExample {
    pub hash: ContentHash,
    pub geometry: String,
    pub specimen: Vec<u8>,
    pub copy: Option<Vec<u8>>,
}

impl Catalog {
    pub fn keywords(&self) -> Result<Vec<Keyword>> {
        let sql = "SELECT word, count(*) FROM keywords JOIN keyword_examples ON keyword = id GROUP BY id ORDER BY folded";
        self.all(sql, [], |row| Ok(Keyword { word: row.get(0)?, examples: row.get::<_, u32>(1)? as usize }))
    }

    /// Empty if there is no such keyword.
    pub fn keyword_examples(&self, word: &str) -> Result<Vec<KeywordExample>> {
        let sql = "SELECT hash, geometry, specimen, copy FROM keyword_examples JOIN keywords ON keyword = id
            WHERE folded = ? ORDER BY hash, geometry";
        self.all(sql, [fold(word)], |row| {
            let (hash, geometry, specimen, copy) = row.try_into()?;
            Ok(KeywordExample { hash, geometry, specimen, copy })
        })
    }

    /// Creates the keyword if need be, and adds the example unless it has it.
    pub fn add_keyword_example(&self, word: &str, example: &KeywordExample) -> Result<()> {
        self.run(
            "INSERT INTO keywords (word, folded) VALUES (?, ?) ON CONFLICT DO NOTHING",
            (word, fold(word)),
        )?;
        let sql = "INSERT INTO keyword_examples SELECT id, ?, ?, ?, ? FROM keywords WHERE folded = ?
            ON CONFLICT DO UPDATE SET copy = coalesce(copy, excluded.copy)";
        self.run(sql, (example.hash, &example.geometry, &example.specimen, &example.copy, fold(word)))
            .map(drop)
    }

    /// Whether there was such a keyword.
    pub fn rename_keyword(&self, old: &str, new: &str) -> Result<bool> {
        Ok(self
            .run("UPDATE keywords SET word = ?, folded = ? WHERE folded = ?", (new, fold(new), fold(old)))?
            > 0)
    }

    /// Whether there was such a keyword.
    pub fn remove_keyword(&self, word: &str) -> Result<bool> {
        Ok(self.run("DELETE FROM keywords WHERE folded = ?", [fold(word)])? > 0)
    }
}
