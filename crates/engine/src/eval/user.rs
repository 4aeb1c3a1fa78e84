//! A simulated user, who says yes to the photos with the right label and no to the rest.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::scoring::Answer;
use super::trial::Trial;
use crate::{Judgement, Limit, Part, Query, Result, SavedSearch, SearchOptions, Verdict};

/// One search, as it is being judged.
pub(super) struct Session<'a> {
    pub search: SavedSearch<'a>,
    /// Images.
    pub judged: HashSet<String>,
    /// What the last round took, from the judgements to the next hits.
    pub took: Duration,
}

/// How a user judges.
#[derive(Clone, Copy)]
pub(super) struct Habit {
    pub rounds: usize,
    pub photos: usize,
    /// The share of judgements that are wrong.
    pub slips: f32,
}

impl<'a> Trial<'a> {
    pub(super) fn start(&mut self, query: &Query, options: SearchOptions) -> Result<Session<'a>> {
        self.searches += 1;
        let (searcher, name) = (self.searcher, self.searches.to_string());
        let (search, _) = searcher.save_with(Some(&name), query, &options, &mut |term| self.meaning(term))?;
        Ok(Session { search, judged: HashSet::new(), took: Duration::ZERO })
    }

    /// The images that a session lists now.
    pub(super) fn listed(
        &self,
        session: &mut Session,
        limit: Limit,
        only_unjudged: bool,
    ) -> Result<Vec<String>> {
        session.search.options = SearchOptions { limit, only_unjudged, ..session.search.options };
        Ok(self.images(&session.search.results()?))
    }

    /// Judges those of `images` that the session has not judged and that count either way, `most` at most.
    pub(super) fn judge(
        &mut self,
        session: &mut Session,
        answer: &Answer,
        images: &[String],
        most: usize,
        slips: f32,
    ) -> Result<()> {
        let mut judgements = Vec::new();
        for image in images.iter().filter(|image| !answer.ignored.contains(image.as_str())) {
            let photo = self.set.images.join(image);
            // Of several files with one content, the first speaks for all.
            let is_first = self.files.iter().all(|files| files.len() < 2 || !files[1..].contains(&photo));
            if judgements.len() < most && is_first && session.judged.insert(image.clone()) {
                let verdict =
                    Verdict::of(answer.relevant.contains_key(image.as_str()) != (self.rng.f32() < slips));
                judgements.push(Judgement { photo: photo.into(), part: Part::Whole, verdict: Some(verdict) });
            }
        }
        session.search.judge(&judgements)
    }

    /// In each round, judges the best photos that have not been judged yet.
    pub(super) fn give_feedback(
        &mut self,
        session: &mut Session,
        answer: &Answer,
        habit: Habit,
    ) -> Result<()> {
        let limit = Limit::Top(habit.photos + answer.ignored.len().min(3 * habit.photos));
        let mut images = self.listed(session, limit, true)?;
        for _ in 0..habit.rounds {
            let started = Instant::now();
            self.judge(session, answer, &images, habit.photos, habit.slips)?;
            images = self.listed(session, limit, true)?;
            session.took = started.elapsed();
        }
        Ok(())
    }

    /// Logs a search without memory, so that searches do not depend on their order. Returns what it judged.
    pub(super) fn log_search(
        &mut self,
        query: &Query,
        answer: &Answer,
        habit: Habit,
    ) -> Result<HashSet<String>> {
        let mut session = self.start(query, SearchOptions { no_memory: true, ..SearchOptions::default() })?;
        self.give_feedback(&mut session, answer, habit).map(|()| session.judged)
    }

    pub(super) fn clear_log(&self) -> Result<()> {
        let library = &self.searcher.library;
        library.searches()?.iter().try_for_each(|search| library.remove_search(search.id))
    }
}
