//! The user's keywords.

use super::{Catalog, examples};
use crate::specimen::Specimen;
use crate::words::fold;
use crate::{Keyword, Result, Verdict};

impl Catalog {
    pub fn keywords(&self) -> Result<Vec<Keyword>> {
        let sql = "SELECT word, sum(verdict > 0), sum(verdict < 0) FROM keywords JOIN keyword_examples ON keyword = id
            GROUP BY id ORDER BY folded";
        self.all(sql, [], |row| {
            let (word, yeses, noes): (_, u32, u32) = row.try_into()?;
            Ok(Keyword { word, examples: yeses as usize, counterexamples: noes as usize })
        })
    }

    /// Those that have been described.
    pub fn keyword_examples(&self, word: &str) -> Result<Vec<(Specimen, Verdict)>> {
        let sql = "SELECT hash, geometry, specimen, verdict FROM keyword_examples
            JOIN keywords ON keyword = keywords.id JOIN examples ON example = examples.id
            WHERE folded = ? AND length(specimen) > 0 ORDER BY hash, geometry";
        self.all(sql, [fold(word)], |row| Ok((examples::specimen(row)?, row.get(3)?)))
    }

    /// Creates the keyword if need be. The verdict replaces any opposite one on the same photo.
    pub fn add_keyword_example(&self, word: &str, specimen: &Specimen, verdict: Verdict) -> Result<()> {
        let sql = "INSERT INTO keywords (word, folded) VALUES (?, ?) ON CONFLICT DO UPDATE SET word = word RETURNING id";
        let keyword: i64 = self.one(sql, (word, fold(word)))?;
        let sql = "DELETE FROM keyword_examples WHERE keyword = ? AND verdict != ?
            AND example IN (SELECT id FROM examples WHERE hash = ?)";
        self.run(sql, (keyword, verdict, specimen.hash))?;
        self.run(
            "REPLACE INTO keyword_examples VALUES (?, ?, ?)",
            (keyword, self.add_example(specimen)?, verdict),
        )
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
        let removed = self.run("DELETE FROM keywords WHERE folded = ?", [fold(word)])? > 0;
        self.remove_unused_examples().map(|()| removed)
    }
}
