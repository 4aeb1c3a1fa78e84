//! The user's work as records that hold no vectors, and what of it still lacks them.

use jiff::Timestamp;

use super::{Catalog, Json, SearchId, examples, to_words};
use crate::photo_file::ContentHash;
use crate::specimen::Specimen;
use crate::words::fold;
use crate::work::format::{Entry, Example, Hash, Search, SearchTerm};
use crate::{Result, Verdict};

fn example(row: &rusqlite::Row) -> rusqlite::Result<Example> {
    let (hash, Json(part), verdict) = row.try_into()?;
    Ok(Example { photo: Hash(hash), part, verdict })
}

impl Catalog {
    /// Empty if there is no such keyword.
    pub fn keyword_record(&self, word: &str) -> Result<Vec<Example>> {
        let sql =
            "SELECT hash, geometry, verdict FROM keyword_examples JOIN keywords ON keyword = keywords.id
            JOIN examples ON example = examples.id WHERE folded = ? ORDER BY hash, geometry";
        self.all(sql, [fold(word)], example)
    }

    pub fn search_record(&self, id: i64) -> Result<Search> {
        let sql = "SELECT name, query, options, is_named FROM searches WHERE id = ?";
        let (name, query, Json(options), is_named) = self.0.query_row(sql, [id], |row| row.try_into())?;
        let sql = "SELECT place, term FROM search_terms WHERE search = ? ORDER BY place";
        let term = |(place, term): (u32, String)| {
            let sql = "SELECT hash, geometry, verdict FROM search_examples JOIN examples ON example = id
                WHERE search = ? AND place = ? ORDER BY hash, geometry";
            Ok(SearchTerm { term, examples: self.all(sql, (id, place), example)? })
        };
        let terms =
            self.all(sql, [id], |row| row.try_into())?.into_iter().map(term).collect::<Result<_>>()?;
        let sql = "SELECT judgements.hash, geometry, verdict, bearing, round, made FROM judgements
            LEFT JOIN examples ON examples.id = example WHERE search = ? ORDER BY judgements.id";
        let judgements = self.all(sql, [id], |row| {
            let (hash, part, vote, bearing, round, made): (_, Option<_>, i32, _, _, _) = row.try_into()?;
            let (part, made) =
                (part.map(|Json(part)| part), Timestamp::from_second(made).unwrap_or_default());
            Ok(Entry {
                photo: Hash(hash),
                part,
                verdict: (vote != 0).then(|| Verdict::of(vote > 0)),
                bearing,
                round,
                made,
            })
        })?;
        Ok(Search { name, query, options, is_named, terms, judgements })
    }

    /// Adds one round to the log, with its own times.
    pub fn log_records(&self, search: SearchId, entries: &[&Entry]) -> Result<()> {
        let round = self.next_round(search)?;
        for &Entry { photo, part, verdict, bearing, made, .. } in entries {
            let example = part
                .clone()
                .map(|part| self.add_example(&Specimen::undescribed(photo.0, part)))
                .transpose()?;
            let sql = "INSERT INTO judgements (search, round, hash, verdict, example, bearing, made)
                VALUES (?, ?, ?, ?, ?, ?, ?)";
            self.run(
                sql,
                (
                    search.0,
                    round,
                    photo.0,
                    verdict.map_or(0, Verdict::vote),
                    example,
                    bearing,
                    made.as_second(),
                ),
            )?;
        }
        self.run("UPDATE search_terms SET centres = NULL WHERE search = ?", [search.0]).map(drop)
    }

    pub fn for_each_copy(&self, mut visit: impl FnMut(ContentHash, Vec<u8>) -> Result<()>) -> Result<()> {
        let mut copies = self.0.prepare("SELECT hash, jpeg FROM copies ORDER BY hash")?;
        for copy in copies.query_map([], |row| row.try_into())? {
            copy.map_err(Into::into).and_then(|(hash, jpeg)| visit(hash, jpeg))?;
        }
        Ok(())
    }

    pub fn example_hashes(&self) -> Result<Vec<ContentHash>> {
        self.all("SELECT DISTINCT hash FROM examples", [], |row| row.get(0))
    }

    /// Each with its id.
    pub fn undescribed_examples(&self) -> Result<Vec<(i64, Specimen)>> {
        let sql =
            "SELECT hash, geometry, specimen, id FROM examples WHERE length(specimen) = 0 ORDER BY hash";
        self.all(sql, [], |row| Ok((row.get(3)?, examples::specimen(row)?)))
    }

    pub fn describe_example(&self, id: i64, rows: &[u8]) -> Result<()> {
        self.run("UPDATE examples SET specimen = ? WHERE id = ?", (rows, id))?;
        let sql = "UPDATE search_terms SET centres = NULL WHERE search IN (
            SELECT search FROM search_examples WHERE example = ?1
            UNION SELECT search FROM judgements WHERE hash = (SELECT hash FROM examples WHERE id = ?1))";
        self.run(sql, [id]).map(drop)
    }

    /// Leaves the examples whose rows cannot be whole, and all centres, to be worked out anew.
    pub fn void_misshapen_work(&self, row_size: usize) -> Result<()> {
        let sql =
            "UPDATE examples SET specimen = x'' WHERE length(specimen) % ?1 != 0 OR length(specimen) = ?1";
        self.write(|| {
            self.run(sql, [row_size as u32])?;
            self.run("UPDATE search_terms SET centres = NULL", []).map(drop)
        })
    }

    /// Those with judgements, each with the number of its terms.
    pub fn searches_without_centres(&self) -> Result<Vec<(SearchId, usize)>> {
        let sql = "SELECT search, count(*) FROM search_terms GROUP BY search HAVING max(centres ISNULL)
            AND EXISTS (SELECT 1 FROM judgements WHERE judgements.search = search_terms.search)";
        self.all(sql, [], |row| Ok((SearchId(row.get(0)?), row.get::<_, u32>(1)? as usize)))
    }

    pub fn set_vectors(&self, search: SearchId, place: usize, vectors: &[f32]) -> Result<()> {
        let sql = "UPDATE search_terms SET vectors = nullif(?, x'') WHERE search = ? AND place = ?";
        self.run(sql, (to_words(vectors), search.0, place as u32)).map(drop)
    }
}
