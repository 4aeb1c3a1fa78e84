//! Measures search quality on a labelled set, in a scratch library. `docs/quality.md` has the rule.

mod baseline;
mod data_set;
mod experiments;
mod feedback;
mod long_log;
mod scoring;
mod trial;
mod user;

use std::path::{Path, PathBuf};

use findspot_vision::{Features, ModelStore};
use serde::Serialize;

use self::data_set::DataSet;
pub use self::scoring::Figures;
use self::trial::Trial;
use crate::{Error, IndexEvent, Library, Result, Via};

/// What to measure.
#[derive(Default)]
pub struct EvalOptions {
    /// The extractor.
    pub features: Option<Features>,
    /// Keeps the scratch library here, so that the next run need not index again.
    pub keep: Option<PathBuf>,
    /// Also measures the trees, Boolean queries, the cut-off and keywords.
    pub full: bool,
    /// Also measures simulated feedback, memory and the semantic clusters.
    pub feedback: bool,
    /// Runs the experiment of Liu, Chen and Zhang, with a simulated log of this many searches.
    pub log: Option<usize>,
    /// For that experiment's baseline: images, each with a region's number, to cluster around.
    pub centres: Vec<(String, usize)>,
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
    /// The rounds of feedback before this answer, where rounds are told apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<usize>,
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
    let kept = options.keep.as_deref().unwrap_or(temporary.path());
    if Library::open(kept, store.clone())?.folders()?.iter().any(|known| *known != set.images) {
        let cause = "this library holds other photos; give --keep a new folder".into();
        return Err(Error::BadFile { path: kept.to_owned(), cause });
    }
    let library = Library::create(kept, options.features, store)?;
    library.index(std::slice::from_ref(&set.images), &mut |event| report(EvalEvent::Indexing(event)))?;
    // Keywords and judgements go into a copy, so a kept library is the same for every run.
    let for_work = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let library = library.scratch_copy(for_work.path())?;
    let searcher = library.searcher()?;
    let (mut trial, answers) = (Trial::new(&set, &searcher, report)?, scoring::answers(&set.objects));
    let all_vias = [("regions", Via::Auto), ("region-tree", Via::RegionTree), ("image-tree", Via::ImageTree)];
    let vias = if options.full { &all_vias[..] } else { &all_vias[..1] };
    let reads_text = library.features().vocabulary().is_some();
    trial.examples(&answers, vias)?;
    if reads_text {
        trial.texts(&answers, vias)?;
    }
    if options.full {
        if reads_text {
            trial.pairs(&answers)?;
        }
        trial.cut_off(&answers)?;
        trial.keywords(&answers)?;
        trial.paper_table(&answers)?;
    }
    if options.feedback {
        trial.rounds(&answers)?;
        trial.memory(&answers)?;
    }
    if let Some(searches) = options.log {
        trial.long_log(&answers, searches)?;
    }
    if !options.centres.is_empty() {
        trial.by_distance(&answers, &options.centres)?;
    }
    Ok(trial.outcomes())
}
