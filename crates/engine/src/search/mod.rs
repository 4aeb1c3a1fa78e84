//! From a query to hits.

pub(crate) mod example;
mod filter;
mod hit;
mod logic;
mod text;

use std::path::{Path, PathBuf};

use findspot_vision::{Cores, Extraction, Rect};

use self::example::Example;
pub use self::hit::{Hit, HitRegion, Limit, Results, SearchOptions};
use self::logic::{Evidence, Plan};
use crate::catalog::FileRecord;
use crate::photo_file::PhotoFile;
use crate::space::{Space, highest};
use crate::{Error, Library, Part, Query, Result, Term};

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
enum Meaning {
    Text(Vec<f32>),
    Examples(Vec<Example>),
}

/// Searches a library as it was when this was made.
pub struct Searcher<'a> {
    pub(crate) library: &'a Library,
    pub(crate) space: Space,
}

impl Library {
    /// Gets ready to search.
    pub fn searcher(&self) -> Result<Searcher<'_>> {
        Ok(Searcher { library: self, space: Space::open(self)? })
    }
}

/// One photo, through one of its files if the query has filters.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    photo: usize,
    file: Option<&'a FileRecord>,
    plan: &'a Plan<'a>,
    /// For each term, each photo's score.
    scores: &'a [Vec<Score>],
}

impl Evidence for Candidate<'_> {
    fn term(&self, term: usize) -> f32 {
        self.scores[term][self.photo].value
    }

    fn filter(&self, filter: usize) -> bool {
        self.file.is_some_and(|file| self.plan.filters[filter].passes(file))
    }
}

impl Searcher<'_> {
    /// Ranks the photos that pass the query's filters.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<Results> {
        let (plan, space) = (&Plan::new(query), &self.space);
        let everything: Vec<usize> = (0..space.photos.len()).collect();
        let meanings: Vec<Meaning> = plan.terms.iter().map(|term| self.meaning(term)).collect::<Result<_>>()?;
        let score = |meaning: &Meaning| match meaning {
            Meaning::Text(vector) => text::scores(space, vector, &everything),
            Meaning::Examples(examples) => example::scores(space, examples, &everything),
        };
        let scores: &[Vec<Score>] = &meanings.iter().map(score).collect::<Vec<_>>();

        let files = if plan.filters.is_empty() { None } else { Some(self.library.catalog().photo_files()?) };
        let candidate = |photo, file| Candidate { photo, file, plan, scores };
        let candidates: Vec<Candidate> = match &files {
            Some(files) => files.iter().filter_map(|file| Some(candidate(space.place_of(file.photo)?, Some(file)))).collect(),
            None => everything.iter().map(|&photo| candidate(photo, None)).collect(),
        };
        let mut ranked: Vec<(f32, Candidate)> =
            candidates.into_iter().map(|candidate| (plan.root.confidence(&candidate), candidate)).collect();
        ranked.retain(|(confidence, _)| *confidence > 0.0);
        let tie = |candidate: &Candidate<'_>| (candidate.file.map(|file| file.path.clone()), space.photos[candidate.photo].key);
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| tie(&a.1).cmp(&tie(&b.1))));
        let mut listed = vec![false; everything.len()];
        ranked.retain(|(_, candidate)| !std::mem::replace(&mut listed[candidate.photo], true));

        let matches = ranked.partition_point(|(confidence, _)| *confidence >= MATCH);
        ranked.truncate(match options.limit {
            Limit::Matches(most) => most.min(matches),
            Limit::Top(most) => most,
        });
        let hits = ranked.iter().filter_map(|(score, candidate)| self.hit(*score, candidate).transpose());
        Ok(Results { hits: hits.collect::<Result<_>>()?, matches, searched: everything.len(), photos: everything.len() })
    }

    fn meaning(&self, term: &Term) -> Result<Meaning> {
        Ok(match term {
            Term::Text(words) => Meaning::Text(self.library.extractor()?.describe_text(words, Cores::All)?),
            Term::Like { photo, part } => {
                let (extraction, part) = self.library.extraction_for(photo, *part)?;
                Meaning::Examples(vec![Example::of_part(&self.space, &extraction, part)])
            }
            Term::Cluster(id) => return Err(Error::NoSuchCluster(*id)),
            Term::Keyword(word) => return Err(Error::NoSuchKeyword(word.clone())),
        })
    }

    /// `None` if the photo's last file has been removed since the searcher was made.
    fn hit(&self, score: f32, candidate: &Candidate) -> Result<Option<Hit>> {
        let mut terms = Vec::new();
        candidate.plan.root.positive_terms(candidate, true, &mut terms);
        let regions = terms.iter().map(|&term| (candidate.scores[term][candidate.photo].region, candidate.plan.terms[term].to_string()));
        self.hit_on(candidate.photo, score, regions, candidate.file.map(|file| &*file.path))
    }

    /// A hit on the given regions, each with its term, through the `preferred` file if possible.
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
        let suits = |path: &PathBuf| preferred.map_or_else(|| copies.len() == 1 || path.exists(), |wanted| wanted == path);
        let path = copies.remove(copies.iter().position(suits).unwrap_or_default());
        let regions = regions.into_iter().map(|(region, term)| HitRegion { id: region + 1, bounds: masks[region].bounds(), term });
        Ok(Some(Hit { path, score, regions: regions.collect(), copies, masks }))
    }
}

impl Library {
    /// The extraction that [`Example::of_part`] needs, and the part in its simplest form.
    pub(crate) fn extraction_for(&self, photo: &Path, part: Part) -> Result<(Extraction, Part)> {
        let part = if part == Part::Box(Rect::WHOLE) { Part::Whole } else { part };
        let boxes: &[Rect] = if let Part::Box(rect) = &part { std::slice::from_ref(rect) } else { &[] };
        let extraction = self.extraction(&PhotoFile::read(photo)?, boxes)?;
        match (part, extraction.regions.len()) {
            (Part::Region(asked), count) if !(1..=count).contains(&asked) => {
                Err(Error::NoSuchRegion { path: photo.to_owned(), asked, count })
            }
            _ => Ok((extraction, part)),
        }
    }
}
