//! Measures search quality on a labelled set, in a scratch library. `docs/quality.md` has the rule.

mod baseline;
mod data_set;
mod scoring;

use std::path::{Path, PathBuf};

use findspot_vision::{Cores, Features, ModelStore, Rect};
use serde::Serialize;

use self::data_set::DataSet;
use self::scoring::Answer;
pub use self::scoring::Figures;
use crate::{Error, IndexEvent, Library, Limit, Part, Query, Result, SearchOptions, Searcher, Term};

/// What to measure.
#[derive(Default)]
pub struct EvalOptions {
    /// The extractor.
    pub features: Option<Features>,
    /// Keeps the scratch library here, so that the next run need not index again.
    pub keep: Option<PathBuf>,
}

/// News from a run of [`evaluate`].
pub enum EvalEvent<'a> {
    /// The photos are being indexed.
    Indexing(IndexEvent),
    /// One query has been answered.
    Ranked(Ranking<'a>),
}

/// One method's answer to one query.
#[derive(Serialize)]
pub struct Ranking<'a> {
    /// The kind of query.
    pub query: &'a str,
    /// How it was answered.
    pub method: &'a str,
    /// What counts as right.
    pub label: &'a str,
    /// The image that the query came from, if any.
    pub source: &'a str,
    /// Images, best first.
    pub ranking: &'a [String],
}

/// One method's figures for one kind of query.
#[derive(Debug, Serialize)]
pub struct Outcome {
    /// The kind of query.
    pub query: &'static str,
    /// How they were answered.
    pub method: &'static str,
    /// How many there were.
    pub queries: usize,
    /// Their mean figures.
    #[serde(flatten)]
    pub figures: Figures,
}

/// Indexes the set in `folder` and scores our search and the baselines on it.
pub fn evaluate(
    folder: &Path,
    options: &EvalOptions,
    store: ModelStore,
    report: &mut dyn FnMut(EvalEvent),
) -> Result<Vec<Outcome>> {
    let set = DataSet::read(folder)?;
    let temporary = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let library = Library::create(options.keep.as_deref().unwrap_or(temporary.path()), options.features, store)?;
    if library.catalog().folders()?.iter().any(|known| *known != set.images) {
        let cause = "this library holds other photos; give --keep a new folder".into();
        return Err(Error::BadDataSet { path: library.folder().to_owned(), cause });
    }
    library.index(std::slice::from_ref(&set.images), &mut |event| report(EvalEvent::Indexing(event)))?;
    let searcher = library.searcher()?;
    let mut names = vec![Vec::new(); searcher.space.photos.len()];
    for file in library.catalog().photo_files()? {
        if let Some(photo) = searcher.space.place_of(file.photo) {
            names[photo].push(name_in(&set, &file.path));
        }
    }
    let mut trial = Trial { set: &set, searcher: &searcher, names, report, scores: Vec::new() };
    trial.run()?;
    let outcome = |((query, method), scores): ((_, _), Vec<Figures>)| Outcome {
        query,
        method,
        queries: scores.len(),
        figures: scoring::mean(&scores),
    };
    Ok(trial.scores.into_iter().map(outcome).collect())
}

fn name_in(set: &DataSet, path: &Path) -> String {
    path.strip_prefix(&set.images).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

type Method = (&'static str, &'static str);

struct Trial<'a> {
    set: &'a DataSet,
    searcher: &'a Searcher<'a>,
    /// Each photo's images.
    names: Vec<Vec<String>>,
    report: &'a mut dyn FnMut(EvalEvent),
    scores: Vec<(Method, Vec<Figures>)>,
}

impl Trial<'_> {
    fn run(&mut self) -> Result<()> {
        let (set, searcher) = (self.set, self.searcher);
        let answers = scoring::answers(&set.objects);
        let kind = if set.queries.iter().all(|query| query.rect == Rect::WHOLE) { "photo" } else { "box" };
        for query in &set.queries {
            let Some(answer) = answers.get(&*query.label) else { continue };
            let (answer, photo) = (answer.without([&*query.image]), set.images.join(&query.image));
            let about = (&*query.label, &*query.image);
            let crop = baseline::crop_vector(searcher, &photo, query.rect)?;
            self.record((kind, "whole image"), about, &answer, &self.by_score(&baseline::whole_image(searcher, &crop)));
            let ranking = self.search(&Query::Term(Term::Like { photo, part: Part::Box(query.rect) }))?;
            self.record((kind, "regions"), about, &answer, &ranking);
        }
        for (&label, answer) in &answers {
            let vector = searcher.library.extractor()?.describe_text(label, Cores::All)?;
            self.record(("text", "whole image"), (label, ""), answer, &self.by_score(&baseline::whole_image(searcher, &vector)));
            self.record(("text", "regions"), (label, ""), answer, &self.search(&Query::Term(Term::Text(label.into())))?);
        }
        Ok(())
    }

    fn search(&self, query: &Query) -> Result<Vec<String>> {
        let hits = self.searcher.search(query, &SearchOptions { limit: Limit::Top(usize::MAX) })?.hits;
        let paths = hits.iter().flat_map(|hit| [&hit.path].into_iter().chain(&hit.copies));
        Ok(paths.map(|path| name_in(self.set, path)).collect())
    }

    fn by_score(&self, scores: &[f32]) -> Vec<String> {
        let mut photos: Vec<usize> = (0..scores.len()).collect();
        photos.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]).then_with(|| self.names[a].cmp(&self.names[b])));
        photos.iter().flat_map(|&photo| self.names[photo].clone()).collect()
    }

    fn record(&mut self, method: Method, (label, source): (&str, &str), answer: &Answer, ranking: &[String]) {
        (self.report)(EvalEvent::Ranked(Ranking { query: method.0, method: method.1, label, source, ranking }));
        if self.scores.iter().all(|(known, _)| *known != method) {
            self.scores.push((method, Vec::new()));
        }
        self.scores.iter_mut().filter(|(known, _)| *known == method).for_each(|(_, scores)| scores.push(answer.score(ranking)));
    }
}
