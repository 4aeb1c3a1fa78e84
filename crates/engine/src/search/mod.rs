//! From a query to hits.

mod example;
mod filter;
mod hit;
mod logic;
mod text;
mod through_trees;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use findspot_mining::vector::highest;
use rayon::prelude::*;

use self::example::Example;
pub use self::hit::{Hit, HitRegion, Limit, Results, SearchOptions, Via};
use self::logic::{Evidence, Plan};
use self::text::Text;
use crate::catalog::FileRecord;
use crate::space::Space;
use crate::trees::Trees;
use crate::{Library, Query, Result, Term, TreeKind};

/// The confidence from which a photo is a match.
pub(crate) const MATCH: f32 = 0.5;

/// How well a photo meets one term, and with which region, counted from zero.
#[derive(Clone, Copy, Default)]
struct Score {
    value: f32,
    region: usize,
}

impl Score {
    fn best(scores: &[Self]) -> Self {
        scores[highest(scores.iter().map(|score| score.value)).0]
    }
}

/// A confidence that never reaches 0 or 1, which are kept for filters.
fn logistic(evidence: f32) -> f32 {
    1.0 / (1.0 + (-evidence.clamp(-40.0, 15.0)).exp())
}

/// What a term stands for.
pub(crate) enum Meaning {
    Text(Text),
    /// One or more.
    Examples(Vec<Example>),
}

impl Meaning {
    fn is_whole_photo(&self) -> bool {
        matches!(self, Self::Examples(examples) if examples.iter().all(|example| example.wholeness > 0.5))
    }
}

/// Searches a library as it was when this was made.
pub struct Searcher<'a> {
    pub(crate) library: &'a Library,
    pub(crate) space: Space,
    pub(crate) trees: OnceLock<Trees>,
}

impl Library {
    /// Gets ready to search.
    pub fn searcher(&self) -> Result<Searcher<'_>> {
        Ok(Searcher { library: self, space: Space::open(self)?, trees: OnceLock::new() })
    }
}

/// A photo. If the query has filters, each of its files is an entry of its own.
#[derive(Clone, Copy)]
struct Entry<'a> {
    photo: usize,
    file: Option<&'a FileRecord>,
}

impl Entry<'_> {
    fn passes(&self, plan: &Plan, filter: usize) -> bool {
        self.file.is_some_and(|file| plan.filters[filter].passes(file))
    }
}

/// The entries that a search found, not yet sorted.
struct Ranking<'a> {
    ranked: Vec<(f32, Entry<'a>)>,
    /// For each term, each photo's score.
    scores: Vec<Vec<Score>>,
    searched: usize,
    /// Whether being found makes a match, whatever the score.
    all_match: bool,
}

/// An entry with the scores of its terms.
struct Scored<'a> {
    entry: Entry<'a>,
    plan: &'a Plan<'a>,
    scores: &'a [Vec<Score>],
}

impl Evidence for Scored<'_> {
    fn term(&self, term: usize, _: bool) -> f32 {
        self.scores[term][self.entry.photo].value
    }

    fn filter(&self, filter: usize) -> bool {
        self.entry.passes(self.plan, filter)
    }
}

impl Searcher<'_> {
    /// Ranks the photos that pass the query's filters.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<Results> {
        self.search_with(query, options, &mut |term| self.meaning(term).map(Arc::new))
    }

    /// The mean whole-photo vector and the mean region vector of the library.
    pub fn mean_vectors(&self) -> [Vec<f32>; 2] {
        self.space.means(usize::MAX)
    }

    /// Takes the meaning of each term from `meaning`, which may remember it.
    pub(crate) fn search_with(
        &self,
        query: &Query,
        options: &SearchOptions,
        meaning: &mut dyn FnMut(&Term) -> Result<Arc<Meaning>>,
    ) -> Result<Results> {
        let (plan, space) = (&Plan::new(query), &self.space);
        let meanings: Vec<Arc<Meaning>> =
            plan.terms.iter().map(|term| meaning(term)).collect::<Result<_>>()?;
        let meanings: Vec<&Meaning> = meanings.iter().map(Arc::as_ref).collect();
        let files = if plan.filters.is_empty() { None } else { Some(self.library.catalog().photo_files()?) };
        let entries: Vec<Entry> = match &files {
            Some(files) => files
                .iter()
                .filter_map(|file| Some(Entry { photo: space.place_of(file.photo)?, file: Some(file) }))
                .collect(),
            None => (0..space.photos.len()).map(|photo| Entry { photo, file: None }).collect(),
        };
        let Ranking { mut ranked, scores, searched, all_match } = match options.via {
            Via::Auto | Via::Exact => self.rank_all(plan, &meanings, &entries),
            Via::RegionTree => self.rank_through(TreeKind::Regions, plan, &meanings, &entries)?,
            Via::ImageTree => self.rank_through(TreeKind::Photos, plan, &meanings, &entries)?,
        };
        let tie = |a: &Entry, b: &Entry| match (a.file, b.file) {
            (Some(a), Some(b)) => a.path.cmp(&b.path),
            _ => space.photos[a.photo].key.cmp(&space.photos[b.photo].key),
        };
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| tie(&a.1, &b.1)));
        let mut listed = vec![false; space.photos.len()];
        ranked.retain(|(_, entry)| !std::mem::replace(&mut listed[entry.photo], true));

        let matches = ranked.partition_point(|(score, _)| all_match || *score >= MATCH);
        ranked.truncate(match options.limit {
            Limit::Matches(most) => most.min(matches),
            Limit::Top(most) => most,
        });
        let hit = |&(score, entry): &(f32, Entry)| {
            let terms = plan.root.positive_terms(&Scored { entry, plan, scores: &scores });
            let regions =
                terms.iter().map(|&term| (scores[term][entry.photo].region, plan.terms[term].to_string()));
            self.hit_on(entry.photo, score, regions, entry.file.map(|file| &*file.path)).transpose()
        };
        let hits = ranked.iter().filter_map(hit).collect::<Result<_>>()?;
        Ok(Results { hits, matches, searched, photos: space.photos.len() })
    }

    pub(crate) fn meaning(&self, term: &Term) -> Result<Meaning> {
        let library = self.library;
        let specimens = match term {
            Term::Text(words) => return Ok(Meaning::Text(Text::new(library, words)?)),
            Term::Like { photo, part } => vec![library.find_in(photo, *part)?.specimen],
            Term::Cluster(cluster) => {
                library.finds_in_cluster(*cluster)?.into_iter().map(|find| find.specimen).collect()
            }
            Term::Keyword(word) => library.keyword_specimens(word)?,
        };
        Ok(Meaning::Examples(specimens.iter().map(|specimen| Example::new(&self.space, specimen)).collect()))
    }

    fn rank_all<'a>(&self, plan: &Plan, meanings: &[&Meaning], entries: &[Entry<'a>]) -> Ranking<'a> {
        let photos = self.space.everything();
        let score = |meaning: &&Meaning| match meaning {
            Meaning::Text(text) => text.scores(&self.space, &photos),
            Meaning::Examples(examples) => example::scores(&self.space, examples, &photos),
        };
        let scores: Vec<Vec<Score>> = meanings.iter().map(score).collect();
        let rank = |&entry: &Entry<'a>| {
            let scored = Scored { entry, plan, scores: &scores };
            // Logic decides the side of the line, and chance the place on that side.
            let score = match plan.root.truth(&scored) {
                0.0 => return None,
                truth if meanings.len() < 2 => truth,
                MATCH.. => MATCH + MATCH * plan.root.chance(&scored),
                _ => MATCH.next_down() * plan.root.chance(&scored),
            };
            Some((score, entry))
        };
        let ranked = entries.par_iter().filter_map(rank).collect();
        Ranking { ranked, scores, searched: photos.len(), all_match: false }
    }

    /// A hit on the given regions, each with its term, through the `preferred` file if there is one.
    /// `None` if the photo's last file has been removed since the searcher was made.
    pub(crate) fn hit_on(
        &self,
        photo: usize,
        score: f32,
        regions: impl IntoIterator<Item = (usize, String)>,
        preferred: Option<&Path>,
    ) -> Result<Option<Hit>> {
        let (catalog, id) = (self.library.catalog(), self.space.photos[photo].id);
        let (mut copies, masks): (Vec<PathBuf>, _) = (catalog.paths_of(id)?, catalog.masks(id)?);
        if copies.is_empty() {
            return Ok(None);
        }
        // Among copies, one that can be opened now.
        let suits = |path: &PathBuf| {
            preferred.map_or_else(|| copies.len() == 1 || path.exists(), |wanted| wanted == path)
        };
        let path = copies.remove(copies.iter().position(suits).unwrap_or_default());
        let regions = regions.into_iter().map(|(region, term)| HitRegion {
            id: region + 1,
            bounds: masks[region].bounds(),
            term,
        });
        Ok(Some(Hit { path, score, regions: regions.collect(), copies, masks }))
    }
}
