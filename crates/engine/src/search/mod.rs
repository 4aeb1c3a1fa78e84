//! From a query to hits.

mod example;
mod filter;
mod hit;
mod logic;
mod meaning;
mod results;
mod scan;
mod score;
mod shortlist;
mod stack;
mod text;
mod through_trees;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub use self::hit::{Hit, HitRegion, Limit, Results, SearchOptions, Via};
pub(crate) use self::logic::Plan;
pub(crate) use self::meaning::Meaning;
pub(crate) use self::results::Ranking;
pub(crate) use self::scan::Scan;
pub(crate) use self::score::{Score, best_places, ramp, ranking, revalue};
pub(crate) use self::shortlist::{Forecast, Sieve};
pub(crate) use self::text::Text;
use crate::catalog::Catalog;
use crate::codes::Codes;
use crate::recent::Recent;
use crate::semantic::SearchSpace;
use crate::space::Space;
use crate::timeline::Timeline;
use crate::trees::Trees;
use crate::{Library, Query, Result};

/// The confidence from which a photo is a match.
const MATCH: f64 = 0.5;

/// Searches the photos that a library held when this was made.
pub struct Searcher {
    pub(crate) library: Library,
    revision: i64,
    pub(crate) space: Space,
    pub(crate) trees: OnceLock<Trees>,
    pub(crate) search_space: Mutex<Option<Arc<SearchSpace>>>,
    pub(crate) timeline: OnceLock<Timeline>,
    pub(crate) codes: Option<Codes>,
    files: OnceLock<filter::Files>,
    /// For later pages and rounds: by a meaning's fingerprint and that of the photos scored...
    scores: Recent<[blake3::Hash; 2], Vec<Score>, 64>,
    /// ...and by that fingerprint and the sieve's depth and kind.
    forecasts: Recent<(blake3::Hash, usize, bool), Forecast, 12>,
}

impl Library {
    /// Gets ready to search.
    pub fn searcher(&self) -> Result<Searcher> {
        Ok(Searcher {
            library: self.clone(),
            revision: self.revision()?,
            space: Space::open(self)?,
            trees: OnceLock::new(),
            search_space: Mutex::default(),
            timeline: OnceLock::new(),
            codes: Codes::open(self)?,
            files: OnceLock::new(),
            scores: Recent::default(),
            forecasts: Recent::default(),
        })
    }
}

impl Searcher {
    /// The library's [revision](Library::revision) when this was made.
    pub fn revision(&self) -> i64 {
        self.revision
    }

    /// Does now what would slow the first searches. It pays where many will follow.
    pub fn warm(&self) {
        self.codes.iter().for_each(|codes| codes.warm(&self.space));
        self.space.warm();
    }

    /// Ranks the photos that pass the query's filters.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<Results> {
        Text::prepare(&self.library, &Plan::new(query).terms)?;
        self.answer(&self.scan(query, options, &mut |term| self.meaning(term).map(Arc::new))?, options)
    }

    /// The hits of a scan, under what earlier searches have taught.
    pub(crate) fn answer(&self, scan: &Scan, options: &SearchOptions) -> Result<Results> {
        self.results(scan, &[], &self.recall(scan, options, None)?, options)
    }

    /// The mean whole-photo vector and the mean region vector of the library.
    pub fn mean_vectors(&self) -> [Vec<f32>; 2] {
        self.space.sample_means(usize::MAX)
    }

    /// A hit on the given regions for each term, the best first, through the `preferred` file if there is one.
    /// `None` if the photo's last file has been removed since the searcher was made.
    pub(crate) fn hit_on(
        &self,
        catalog: &Catalog,
        photo: usize,
        score: f32,
        regions: impl IntoIterator<Item = (Vec<usize>, String)>,
        preferred: Option<&Path>,
    ) -> Result<Option<Hit>> {
        let id = self.space.photos[photo].id;
        let (mut copies, masks): (Vec<PathBuf>, _) = (catalog.paths_of(id)?, catalog.masks(id)?);
        let Some(photo) = catalog.photo_numbered(id)?.filter(|_| !copies.is_empty()) else { return Ok(None) };
        // Among copies, one that can be opened now.
        let suits = |path: &PathBuf| {
            preferred.map_or_else(|| copies.len() == 1 || path.exists(), |wanted| wanted == path)
        };
        let path = copies.remove(copies.iter().position(suits).unwrap_or_default());
        let regions = regions.into_iter().map(|(extent, term): (Vec<usize>, _)| HitRegion {
            id: extent[0] + 1,
            bounds: masks[extent[0]].bounds(),
            extent: extent.iter().map(|region| region + 1).collect(),
            term,
        });
        let (regions, stack) = (regions.collect(), Vec::new());
        Ok(Some(Hit { path, photo, score, is_match: true, regions, judgement: None, copies, masks, stack }))
    }
}
