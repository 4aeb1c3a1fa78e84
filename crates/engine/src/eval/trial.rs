//! Runs queries against a labelled set and keeps their figures.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::data_set::{DataSet, Labelled};
use super::scoring::{self, Answer, Figures};
use super::{EvalEvent, Outcome, Ranking};
use crate::search::Meaning;
use crate::{Limit, Part, Query, Result, Results, SearchOptions, Searcher, Term, Via};

/// The kind of query, and how it was answered.
pub(super) type Method = (&'static str, &'static str);

type Row = (Method, Option<usize>);

/// One thing asked for, and what is right.
pub(super) struct Question<'a> {
    pub label: String,
    /// The image that the query comes from, if it is one.
    pub source: &'a str,
    pub answer: Answer<'a>,
}

pub(super) struct Trial<'a> {
    pub set: &'a DataSet,
    pub searcher: &'a Searcher,
    /// Each photo's files.
    pub files: Vec<Vec<PathBuf>>,
    report: &'a mut dyn FnMut(EvalEvent),
    /// Several methods put the same terms, and each may take a pass of the model.
    meanings: HashMap<String, Arc<Meaning>>,
    scores: Vec<(Row, Vec<Figures>)>,
    /// The round of feedback that figures are recorded for.
    pub round: Option<usize>,
    /// How many searches have been saved.
    pub searches: usize,
    pub rng: fastrand::Rng,
}

impl<'a> Trial<'a> {
    pub fn new(
        set: &'a DataSet,
        searcher: &'a Searcher,
        report: &'a mut dyn FnMut(EvalEvent),
    ) -> Result<Self> {
        let catalog = searcher.library.catalog();
        let files =
            searcher.space.photos.iter().map(|photo| catalog.paths_of(photo.id)).collect::<Result<_>>()?;
        Ok(Self {
            set,
            searcher,
            files,
            report,
            meanings: HashMap::new(),
            scores: Vec::new(),
            round: None,
            searches: 0,
            rng: fastrand::Rng::with_seed(0),
        })
    }

    pub fn example(&self, query: &Labelled) -> Query {
        Query::Term(Term::Like {
            photo: self.set.images.join(&query.image).into(),
            part: Part::Box(query.rect),
        })
    }

    /// A file's name as the set's tables give it.
    pub fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.set.images)
            .unwrap_or(path)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn meaning(&mut self, term: &Term) -> Result<Arc<Meaning>> {
        if let Some(known) = self.meanings.get(&term.to_string()) {
            return Ok(known.clone());
        }
        Ok(self.meanings.entry(term.to_string()).or_insert(Arc::new(self.searcher.meaning(term)?)).clone())
    }

    pub fn images(&self, results: &Results) -> Vec<String> {
        results
            .hits
            .iter()
            .flat_map(|hit| [&hit.path].into_iter().chain(&hit.copies))
            .map(|path| self.name(path))
            .collect()
    }

    /// Searches as `findspot search` does, and returns the images found too.
    pub fn search(&mut self, query: &Query, options: &SearchOptions) -> Result<(Results, Vec<String>)> {
        let searcher = self.searcher;
        let results =
            searcher.answer(&searcher.scan(query, options, &mut |term| self.meaning(term))?, options)?;
        let images = self.images(&results);
        Ok((results, images))
    }

    /// Scores the whole ranking that `via` gives.
    pub fn ask(&mut self, method: Method, question: &Question, query: &Query, via: Via) -> Result<()> {
        let (results, ranking) = self.search(
            query,
            &SearchOptions { limit: Limit::Top(usize::MAX), via, ..SearchOptions::default() },
        )?;
        self.rank(method, question, &ranking, results.searched as f64 / results.photos as f64);
        Ok(())
    }

    /// Scores the ranking by a baseline's similarity for each photo.
    pub fn compare(&mut self, method: Method, question: &Question, similarities: &[f32]) {
        let mut photos = self.searcher.space.everything();
        photos.sort_by(|&a, &b| {
            similarities[b].total_cmp(&similarities[a]).then_with(|| self.files[a].cmp(&self.files[b]))
        });
        let ranking: Vec<String> =
            photos.iter().flat_map(|&photo| &self.files[photo]).map(|path| self.name(path)).collect();
        self.rank(method, question, &ranking, 1.0);
    }

    fn rank(&mut self, method: Method, question: &Question, ranking: &[String], searched: f64) {
        let (label, source) = (&*question.label, question.source);
        (self.report)(EvalEvent::Ranked(Ranking {
            query: method.0,
            method: method.1,
            label,
            source,
            ranking,
        }));
        let mut figures = question.answer.score(ranking);
        figures.insert("searched".into(), searched);
        self.record(method, figures);
    }

    pub fn record(&mut self, method: Method, figures: Figures) {
        match self.scores.iter_mut().find(|(known, _)| *known == (method, self.round)) {
            Some((_, scores)) => scores.push(figures),
            None => self.scores.push(((method, self.round), vec![figures])),
        }
    }

    /// For figures that stand for a number of queries together.
    pub fn record_mean(&mut self, method: Method, queries: usize, figures: Figures) {
        (0..queries).for_each(|_| self.record(method, figures.clone()));
    }

    pub fn outcomes(self) -> Vec<Outcome> {
        let outcome = |(((query, method), round), scores): (Row, Vec<Figures>)| Outcome {
            query,
            method,
            round,
            queries: scores.len(),
            figures: scoring::mean(&scores),
        };
        self.scores.into_iter().map(outcome).collect()
    }
}
