//! A search that takes judgements.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::lesson::{Bag, Lesson, bags_from};
use super::memory::Recollection;
use super::{Judgement, Subject, Verdict};
use crate::catalog::{Catalog, Logged, SearchId, StoredTerm};
use crate::search::{Meaning, Scan, Text};
use crate::space::Point;
use crate::specimen::Specimen;
use crate::words::checked_name;
use crate::{Error, Keyword, Part, Query, Result, Results, SearchOptions, Searcher, Term, Via, VisionError};

/// A saved search, ready for rounds of feedback.
pub struct SavedSearch<'a> {
    /// How [`results`](Self::results) ranks and lists. A change here is not saved, and one of `via` has no effect.
    pub options: SearchOptions,
    searcher: &'a Searcher,
    id: SearchId,
    query: Query,
    via: Via,
    scan: Scan,
    recalled: OnceLock<Vec<Recollection>>,
}

impl Searcher {
    /// Starts a search that can be judged, under a new name if none is given. If the name was that of
    /// a search with judgements, that one is kept under another, which is returned too.
    pub fn save(
        &self,
        name: Option<&str>,
        query: &Query,
        options: &SearchOptions,
    ) -> Result<(SavedSearch<'_>, Option<String>)> {
        self.save_with(name, query, options, &mut |term| self.meaning(term).map(Arc::new))
    }

    pub(crate) fn save_with(
        &self,
        name: Option<&str>,
        query: &Query,
        options: &SearchOptions,
        meaning: &mut dyn FnMut(&Term) -> Result<Arc<Meaning>>,
    ) -> Result<(SavedSearch<'_>, Option<String>)> {
        let name = name.map(|name| checked_name(name, "search's name")).transpose()?;
        let text = if self.library.is_confined() { query.to_string() } else { query.anchored().to_string() };
        // What cannot be read back must not be saved.
        let scan = self.scan(&self.library.parse(&text)?, options, meaning)?;
        let hashes =
            scan.meanings.iter().flat_map(|meaning| meaning.specimens()).map(|(specimen, _)| specimen.hash);
        let copies = self.library.missing_copies(hashes, &query.examples().collect::<Vec<_>>())?;
        let catalog = self.library.catalog();
        let (id, displaced) = catalog.write(|| {
            let name = name.map_or_else(|| catalog.unused_search_name(), Ok)?;
            let displaced = free_name(&catalog, &name)?;
            let search = catalog.add_search(&name, &text, options)?;
            catalog.add_copies(&copies)?;
            for (place, (term, meaning)) in scan.plan.terms.iter().zip(&scan.meanings).enumerate() {
                let stored =
                    StoredTerm::new(search, &scan.plan, place, Subject::of(term, meaning.specimens()));
                catalog.add_term(&stored, &meaning.vectors(), meaning.specimens())?;
            }
            Ok((search, displaced))
        })?;
        Ok((
            SavedSearch {
                options: *options,
                searcher: self,
                id,
                query: query.clone(),
                via: options.via,
                scan,
                recalled: OnceLock::new(),
            },
            displaced,
        ))
    }

    /// Takes up a saved search. Its terms mean what they did when it was saved.
    pub fn saved(&self, id: i64) -> Result<SavedSearch<'_>> {
        let stored = self.library.catalog().search(id)?;
        let (query, mut places) = (self.library.parse(&stored.query)?, 0..);
        let meaning =
            &mut |_: &Term| self.stored_meaning(stored.id, places.next().unwrap_or_default()).map(Arc::new);
        let scan = self.scan(&query, &stored.options, meaning)?;
        Ok(SavedSearch {
            options: stored.options,
            searcher: self,
            id: stored.id,
            query,
            via: stored.options.via,
            scan,
            recalled: OnceLock::new(),
        })
    }

    fn stored_meaning(&self, search: SearchId, place: usize) -> Result<Meaning> {
        let (term, vectors) = self.library.catalog().term(search, place)?;
        if !vectors.is_empty() {
            let vectors = vectors.chunks_exact(self.space.dimensions()).map(<[f32]>::to_vec);
            return Ok(Meaning::Text(Text::of(vectors.collect())));
        }
        let examples = self.library.catalog().term_examples(search, place)?;
        if examples.iter().any(|(_, verdict)| *verdict == Verdict::Yes) {
            return Ok(Meaning::of_examples(&self.space, examples));
        }
        match self.library.parse(&term)? {
            Query::Term(text @ Term::Text(_)) => self.meaning(&text),
            _ => Err(Error::Undescribed(term)),
        }
    }

    /// `None` for a term that this library cannot search by, at least for now.
    pub(crate) fn usable_meaning(&self, search: SearchId, place: usize) -> Result<Option<Meaning>> {
        match self.stored_meaning(search, place) {
            Err(Error::Undescribed(_) | Error::NoSuchSearch(_) | Error::Syntax(_)) => Ok(None),
            Err(Error::Vision(VisionError::NoText(_) | VisionError::TextTooLong { .. })) => Ok(None),
            meaning => meaning.map(Some),
        }
    }

    /// Keeps what other searches find this one by in step with its log.
    pub(crate) fn store_centres<'m>(
        &self,
        catalog: &Catalog,
        search: SearchId,
        mut terms: impl Iterator<Item = (usize, &'m Meaning)>,
    ) -> Result<()> {
        let (space, log) = (&self.space, catalog.judgements(search)?);
        terms.try_for_each(|(term, meaning)| {
            let lesson = Lesson::new(space, meaning, bags_from(space, &log, term).collect());
            catalog.set_centres(search, term, &lesson.centres())
        })
    }
}

/// Returns the new name of the search that had this one, unless that had no judgements to keep.
fn free_name(catalog: &Catalog, name: &str) -> Result<Option<String>> {
    let Some(old) = catalog.search_named(name)? else { return Ok(None) };
    if catalog.judgements(old)?.is_empty() {
        return catalog.remove_search(old).map(|()| None);
    }
    let mut number = 1;
    while catalog.search_named(&format!("{name}~{number}"))?.is_some() {
        number += 1;
    }
    let kept = format!("{name}~{number}");
    catalog.rename_search(old, &kept).map(|()| Some(kept))
}

impl SavedSearch<'_> {
    /// Its number in the library.
    pub fn id(&self) -> i64 {
        self.id.0
    }

    /// What it looks for.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Logs one round of judgements: all of them, or on an error none. They are on disk when this returns.
    pub fn judge(&self, judgements: &[Judgement]) -> Result<()> {
        let entries: Vec<Logged> =
            judgements.iter().map(|judgement| self.entry(judgement)).collect::<Result<_>>()?;
        let mut verdicts = HashMap::new();
        for (entry, judgement) in entries.iter().zip(judgements) {
            if verdicts.insert(entry.hash, entry.verdict).is_some_and(|other| other != entry.verdict) {
                return Err(Error::Refused(format!(
                    "{} is judged both ways, perhaps through a copy",
                    judgement.photo
                )));
            }
        }
        let files: Vec<&Path> = judgements.iter().filter_map(|judgement| judgement.photo.path()).collect();
        let outsiders = entries.iter().filter(|entry| entry.photo.is_none() && entry.specimen.is_some());
        let copies = self.searcher.library.missing_copies(outsiders.map(|entry| entry.hash), &files)?;
        self.change_log(|catalog| catalog.add_copies(&copies).and_then(|()| catalog.log(self.id, &entries)))
    }

    /// Takes back the last round, and returns how many judgements that had.
    pub fn undo(&self) -> Result<usize> {
        self.change_log(|catalog| catalog.undo(self.id))
    }

    /// The hits under all judgements so far.
    pub fn results(&self) -> Result<Results> {
        let log = self.searcher.library.catalog().judgements(self.id)?;
        let widened = self.widened(&log)?;
        let scan = widened.as_ref().unwrap_or(&self.scan);
        self.searcher.results(scan, &log, self.recalled()?, &self.options)
    }

    /// Adds what the search has been taught to a keyword, new or not.
    pub fn make_keyword(&self, word: &str) -> Result<Keyword> {
        let (library, scan) = (&self.searcher.library, &self.scan);
        let log = library.catalog().judgements(self.id)?;
        // With several terms, the thing that has been taught is a kind of photo, not of region.
        let term = Some(&scan.plan.positive[..]).filter(|terms| terms.len() == 1).map(|terms| terms[0]);
        let ranking = self.searcher.teach(scan, &log, self.recalled()?, self.options.learner)?;
        let (scan, mut examples) = (ranking.wider.as_ref().unwrap_or(scan), Vec::new());
        if let Some(term) = term.filter(|&term| matches!(scan.plan.terms[term], Term::Like { .. })) {
            examples.extend_from_slice(scan.meanings[term].specimens());
        }
        for Logged { photo, verdict, specimen, .. } in log {
            let place = photo.and_then(|photo| self.searcher.space.place_of(photo));
            let part = term
                .filter(|&term| verdict == Some(Verdict::Yes) && scan.meanings[term].wholeness() < 0.5)
                .zip(place);
            let part = part.map_or(Part::Whole, |(term, photo)| {
                Part::Region(scan.score_of(&self.searcher.space, &ranking.scores, term, photo).region + 1)
            });
            let stored = photo.filter(|_| specimen.is_none()).map(|id| library.catalog().photo_with_id(id));
            let describe = |(photo, hash)| {
                library.stored_extraction(&photo).map(|photo| Specimen::new(photo, part, hash))
            };
            examples
                .extend(specimen.or(stored.transpose()?.flatten().map(describe).transpose()?).zip(verdict));
        }
        if examples.iter().all(|(_, verdict)| *verdict == Verdict::No) {
            return Err(Error::Refused("a keyword needs at least one yes".into()));
        }
        let keyword = library.extend_keyword(word, &examples, &[])?;
        library.catalog().mark_named(self.id).map(|()| keyword)
    }

    /// Through buckets, what is searched follows the yeses. Otherwise a poor first example would
    /// hold the search in the wrong place for good.
    fn widened(&self, log: &[Logged]) -> Result<Option<Scan>> {
        let (space, Scan { plan, meanings, .. }) = (&self.searcher.space, &self.scan);
        let yeses_of = |&term: &usize| {
            bags_from(space, log, term).filter(|bag| bag.vote > 0.0).map(move |Bag { parts, .. }| {
                space.region_in_context(parts, meanings[term].nearest(space, parts).region)
            })
        };
        let yeses: Vec<Point> =
            plan.positive.iter().filter(|_| self.via == Via::Buckets).flat_map(yeses_of).collect();
        let scan = || self.searcher.scan_around(plan.clone(), meanings.clone(), self.via, &yeses);
        (!yeses.is_empty()).then(scan).transpose()
    }

    fn recalled(&self) -> Result<&[Recollection]> {
        if !self.options.uses_memory() {
            return Ok(&[]);
        }
        if let Some(recalled) = self.recalled.get() {
            return Ok(recalled);
        }
        let recalled = self.searcher.recall(&self.scan, &self.options, Some(self.id))?;
        Ok(self.recalled.get_or_init(|| recalled))
    }

    /// A file that the library knows is not read again, so a photo can be judged while it is offline.
    fn entry(&self, &Judgement { photo: ref name, part, verdict }: &Judgement) -> Result<Logged> {
        let (library, space) = (&self.searcher.library, &self.searcher.space);
        let known = library.known(name)?.filter(|_| !matches!(part, Part::Box(_)));
        let is_plain = known.is_some() && part == Part::Whole;
        let source = known.map_or_else(|| library.source(name), Ok)?;
        let specimen = (!is_plain).then(|| library.specimen_in(&source, part, name)).transpose()?;
        let (hash, photo) =
            (source.hash, source.stored.map(|photo| library.catalog().shown_for(photo.id)).transpose()?);
        let place = photo.and_then(|photo| space.place_of(photo));
        let score = |(term, meaning): (usize, &Arc<Meaning>)| match (&specimen, place) {
            (Some(specimen), None) => meaning.nearest(space, specimen.parts(space)),
            (_, Some(photo)) => self.scan.score_of(space, &self.scan.scores, term, photo),
            (None, None) => crate::search::Score::UNSEARCHED,
        };
        let scores: Vec<_> = self.scan.meanings.iter().enumerate().map(score).collect();
        let bearing = verdict.map_or(Vec::new(), |verdict| self.scan.bearing(place, &scores, verdict));
        Ok(Logged { hash, photo, verdict, specimen: specimen.filter(|_| verdict.is_some()), bearing })
    }

    fn change_log<T>(&self, change: impl FnOnce(&Catalog) -> Result<T>) -> Result<T> {
        let (catalog, meanings) = (self.searcher.library.catalog(), self.scan.meanings.iter());
        catalog.write(|| {
            // Another process may have removed it.
            catalog.search(self.id.0)?;
            let outcome = change(&catalog)?;
            self.searcher.store_centres(&catalog, self.id, meanings.map(|meaning| &**meaning).enumerate())?;
            Ok(outcome)
        })
    }
}
