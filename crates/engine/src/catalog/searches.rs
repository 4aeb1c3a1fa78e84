//! Saved searches, and the log of their judgements.

use findspot_vision::Rect;

use super::{Catalog, Json, PhotoId, examples, from_words, to_words};
use crate::feedback::Subject;
use crate::photo_file::ContentHash;
use crate::search::Plan;
use crate::specimen::Specimen;
use crate::words::fold;
use crate::{Error, Result, SearchOptions, SearchSummary, Verdict};

/// A saved search's number in one library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SearchId(pub i64);

pub(crate) struct StoredSearch {
    pub id: SearchId,
    pub query: String,
    pub options: SearchOptions,
}

/// A term of a saved search. See `schema.sql`.
pub(crate) struct StoredTerm {
    pub search: SearchId,
    pub place: usize,
    pub term: String,
    pub is_positive: bool,
    pub subject: Subject,
    /// Empty while it has no yes.
    pub centres: Vec<u8>,
    /// Whether its search has become a keyword.
    pub is_named: bool,
}

impl StoredTerm {
    /// The term at `place` in the plan of a search that is being saved.
    pub fn new(search: SearchId, plan: &Plan, place: usize, subject: Subject) -> Self {
        let (term, is_positive) = (plan.terms[place].to_string(), plan.positive.contains(&place));
        Self { search, place, term, is_positive, subject, centres: Vec::new(), is_named: false }
    }
}

/// An entry of the log.
pub(crate) struct Logged {
    pub hash: ContentHash,
    /// Set if the library has the photo: the one that hits show for it.
    pub photo: Option<PhotoId>,
    /// `None` withdraws an earlier entry.
    pub verdict: Option<Verdict>,
    /// For a part of a photo, or a photo from outside.
    pub specimen: Option<Specimen>,
    /// What the verdict says of each term.
    pub bearing: Vec<Option<Verdict>>,
}

/// The number of entries in the log, and the id of the last. Any change to the log changes one.
pub(crate) type LogState = (u32, u32);

const BEARINGS: [(char, Option<Verdict>); 3] =
    [('y', Some(Verdict::Yes)), ('n', Some(Verdict::No)), ('-', None)];

impl Catalog {
    /// The one with this id, or all, the newest first.
    pub fn searches(&self, only: Option<i64>) -> Result<Vec<SearchSummary>> {
        let sql =
            "SELECT id, name, query, coalesce(sum(verdict > 0), 0), coalesce(sum(verdict < 0), 0) FROM searches
            LEFT JOIN (SELECT search, verdict, max(id) FROM judgements WHERE search BETWEEN ?1 AND ?2
                GROUP BY search, hash) ON search = id
            WHERE id BETWEEN ?1 AND ?2 GROUP BY id ORDER BY id DESC";
        self.all(sql, only.map_or([0, i64::MAX], |id| [id, id]), |row| {
            let (id, name, query, yes, no): (_, _, _, u32, u32) = row.try_into()?;
            Ok(SearchSummary { id, name, query, yes: yes as usize, no: no as usize })
        })
    }

    pub fn search_named(&self, name: &str) -> Result<Option<SearchId>> {
        Ok(self
            .all("SELECT id FROM searches WHERE folded = ?", [fold(name)], |row| row.get(0))?
            .pop()
            .map(SearchId))
    }

    pub fn search(&self, id: i64) -> Result<StoredSearch> {
        let read = |row: &rusqlite::Row| {
            let (query, Json(options)) = row.try_into()?;
            Ok(StoredSearch { id: SearchId(id), query, options })
        };
        let found = self.all("SELECT query, options FROM searches WHERE id = ?", [id], read)?.pop();
        found.ok_or_else(|| Error::NoSuchSearch(id.to_string()))
    }

    /// A name that no search has, and that says how new this one is.
    pub fn unused_search_name(&self) -> Result<String> {
        let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'searches'), 0)";
        for name in (self.one::<i64>(sql, [])? + 1..).map(|number| format!("search-{number}")) {
            if self.search_named(&name)?.is_none() {
                return Ok(name);
            }
        }
        unreachable!("there are fewer searches than numbers")
    }

    pub fn add_search(&self, name: &str, query: &str, options: &SearchOptions) -> Result<SearchId> {
        let sql = "INSERT INTO searches (name, folded, query, options) VALUES (?, ?, ?, ?) RETURNING id";
        self.one(sql, (name, fold(name), query, Json(options))).map(SearchId)
    }

    pub fn rename_search(&self, search: SearchId, name: &str) -> Result<()> {
        self.run("UPDATE searches SET name = ?, folded = ? WHERE id = ?", (name, fold(name), search.0))
            .map(drop)
    }

    pub fn remove_search(&self, search: SearchId) -> Result<()> {
        self.run("DELETE FROM searches WHERE id = ?", [search.0])?;
        self.remove_unused_examples()
    }

    pub fn mark_named(&self, search: SearchId) -> Result<()> {
        self.run("UPDATE searches SET is_named = 1 WHERE id = ?", [search.0]).map(drop)
    }

    /// A term has `vectors` if it is text, and `examples` otherwise.
    pub fn add_term(
        &self,
        term: &StoredTerm,
        vectors: &[f32],
        examples: &[(Specimen, Verdict)],
    ) -> Result<()> {
        let (search, place, bounds) =
            (term.search.0, term.place as u32, term.subject.bounds.map(|rect| Json(rect.edges())));
        let vectors = (!vectors.is_empty()).then(|| to_words(vectors));
        let values = (search, place, &term.term, term.is_positive, &term.subject.name, bounds, vectors);
        self.run("INSERT INTO search_terms VALUES (?, ?, ?, ?, ?, ?, NULL, ?)", values)?;
        examples.iter().try_for_each(|(specimen, verdict)| {
            let values = (search, place, self.add_example(specimen)?, verdict);
            self.run("REPLACE INTO search_examples VALUES (?, ?, ?, ?)", values).map(drop)
        })
    }

    /// The term, and its vectors if it is text and has been described.
    pub fn term(&self, search: SearchId, place: usize) -> Result<(String, Vec<f32>)> {
        let sql = "SELECT term, coalesce(vectors, x'') FROM search_terms WHERE search = ? AND place = ?";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, from_words(row.get_ref(1)?.as_blob()?)));
        let term = self.all(sql, (search.0, place as u32), read)?.pop();
        term.ok_or_else(|| Error::NoSuchSearch(search.0.to_string()))
    }

    /// Those that have been described.
    pub fn term_examples(&self, search: SearchId, place: usize) -> Result<Vec<(Specimen, Verdict)>> {
        let sql =
            "SELECT hash, geometry, specimen, verdict FROM search_examples JOIN examples ON example = id
            WHERE search = ? AND place = ? AND length(specimen) > 0 ORDER BY hash, geometry";
        self.all(sql, (search.0, place as u32), |row| Ok((examples::specimen(row)?, row.get(3)?)))
    }

    pub fn set_centres(&self, search: SearchId, place: usize, centres: &[u8]) -> Result<()> {
        let sql = "UPDATE search_terms SET centres = ? WHERE search = ? AND place = ?";
        self.run(sql, (centres, search.0, place as u32)).map(drop)
    }

    /// The terms of all searches that have judgements, the oldest first.
    pub fn judged_terms(&self) -> Result<Vec<StoredTerm>> {
        let sql = "SELECT search, place, term, is_positive, subject, box, coalesce(centres, x''), is_named
            FROM search_terms JOIN searches ON id = search
            WHERE EXISTS (SELECT 1 FROM judgements WHERE judgements.search = searches.id) ORDER BY search, place";
        self.all(sql, [], |row| {
            let (search, place, term, is_positive, name, edges, centres, is_named): (
                _,
                u8,
                _,
                _,
                _,
                Option<_>,
                _,
                _,
            ) = row.try_into()?;
            let subject = Subject { name, bounds: edges.and_then(|Json(edges)| Rect::new(edges)) };
            Ok(StoredTerm {
                search: SearchId(search),
                place: place.into(),
                term,
                is_positive,
                subject,
                centres,
                is_named,
            })
        })
    }

    /// The judgements of a search that stand, the oldest first.
    pub fn judgements(&self, search: SearchId) -> Result<Vec<Logged>> {
        let sql = "SELECT last.hash, geometry, nullif(specimen, x''), photos.id, verdict, bearing
            FROM (SELECT hash, verdict, example, bearing, max(id) AS entry FROM judgements WHERE search = ? GROUP BY hash) AS last
            LEFT JOIN examples ON examples.id = example LEFT JOIN photos ON photos.hash = last.hash
            ORDER BY entry DESC";
        let entries = self.all(sql, [search.0], |row| {
            let meant =
                |letter| BEARINGS.iter().find(|bearing| bearing.0 == letter).and_then(|bearing| bearing.1);
            Ok(Logged {
                hash: row.get(0)?,
                photo: row.get::<_, Option<i64>>(3)?.map(PhotoId),
                verdict: Some(row.get::<_, i32>(4)?)
                    .filter(|&vote| vote != 0)
                    .map(|vote| Verdict::of(vote > 0)),
                specimen: row.get_ref(2)?.as_blob_or_null()?.map(|_| examples::specimen(row)).transpose()?,
                bearing: row.get_ref(5)?.as_str()?.chars().map(meant).collect(),
            })
        })?;
        // Twins are one photo, so of the entries on them too the last counts.
        let (mut standing, mut met) = (Vec::new(), std::collections::HashSet::new());
        for entry in entries {
            let photo = entry.photo.map(|photo| self.shown_for(photo)).transpose()?;
            if photo.is_none_or(|photo| met.insert(photo)) && entry.verdict.is_some() {
                standing.push(Logged { photo, ..entry });
            }
        }
        standing.reverse();
        Ok(standing)
    }

    pub(super) fn next_round(&self, search: SearchId) -> Result<i64> {
        self.one("SELECT coalesce(max(round), 0) + 1 FROM judgements WHERE search = ?", [search.0])
    }

    /// Adds one round to the log.
    pub fn log(&self, search: SearchId, entries: &[Logged]) -> Result<()> {
        let round = self.next_round(search)?;
        entries.iter().try_for_each(|entry| {
            let example = entry.specimen.as_ref().map(|specimen| self.add_example(specimen)).transpose()?;
            let letters = entry.bearing.iter().flat_map(|meant| BEARINGS.iter().find(|bearing| bearing.1 == *meant));
            let bearing: String = letters.map(|bearing| bearing.0).collect();
            let sql = "INSERT INTO judgements (search, round, hash, verdict, example, bearing) VALUES (?, ?, ?, ?, ?, ?)";
            self.run(sql, (search.0, round, entry.hash, entry.verdict.map_or(0, Verdict::vote), example, bearing)).map(drop)
        })
    }

    /// Removes a search's last round, and returns how many entries that had.
    pub fn undo(&self, search: SearchId) -> Result<usize> {
        let sql = "DELETE FROM judgements WHERE search = ?1 AND round = (SELECT max(round) FROM judgements WHERE search = ?1)";
        let undone = self.run(sql, [search.0])?;
        self.remove_unused_examples().map(|()| undone)
    }

    pub fn log_state(&self) -> Result<LogState> {
        Ok(self
            .0
            .query_row("SELECT count(*), coalesce(max(id), 0) FROM judgements", [], |row| row.try_into())?)
    }
}
