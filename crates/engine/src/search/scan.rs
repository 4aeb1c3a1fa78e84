//! What a query finds before any feedback.

use std::sync::Arc;

use rayon::prelude::*;

use super::filter::{FileTest, Files};
use super::logic::{Evidence, Plan};
use super::shortlist::{Forecast, Sieve, depth_for};
use super::through_trees::closeness;
use super::{MATCH, Meaning, Score, SearchOptions, Via};
use crate::space::{Point, Space};
use crate::{Query, Result, Searcher, Term, TreeKind, Verdict};

/// A photo. If the query has filters, each of its files is an entry of its own.
pub(super) struct Entry {
    pub photo: usize,
    /// Its place among the searcher's files.
    pub file: Option<usize>,
    /// A bit for each filter that the file passes.
    passed: u64,
    pub is_searched: bool,
}

impl Entry {
    fn of(photo: usize) -> Self {
        Self { photo, file: None, passed: 0, is_searched: true }
    }

    pub fn passes(&self, filter: usize) -> bool {
        self.passed >> filter & 1 == 1
    }
}

/// The files, under a query's filters.
pub(super) struct Filtered<'a> {
    /// The place and the id of each one's photo.
    pub photos: &'a [[u32; 2]],
    /// For each filter.
    passed: Vec<Arc<Vec<bool>>>,
}

impl Filtered<'_> {
    pub fn entry(&self, file: usize) -> Entry {
        let passed = self.passed.iter().rev().fold(0, |bits, passed| bits << 1 | u64::from(passed[file]));
        Entry { file: Some(file), passed, ..Entry::of(self.photos[file][0] as usize) }
    }

    fn entries(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Entry> {
        let files = (0..self.photos.len()).filter(|&file| is_wanted(self.photos[file][0] as usize));
        files.map(|file| self.entry(file)).collect()
    }
}

/// It is made once for a saved search, however many rounds follow.
pub(crate) struct Scan {
    pub plan: Plan,
    pub meanings: Vec<Arc<Meaning>>,
    pub(super) entries: Vec<Entry>,
    /// Those that are searched, in ascending order.
    pub photos: Vec<usize>,
    /// For each term, the scores of `photos`.
    pub scores: Vec<Vec<Score>>,
    /// Through a tree, each term's weight. The operators have then done their work in the descent.
    pub tree_weights: Option<Vec<f32>>,
    /// If codes chose the photos: to what depth, and by which forecast for each term.
    shortlist: Option<(usize, Vec<Forecast>)>,
}

/// An entry with the scores of its terms.
pub(super) struct Scored<'a> {
    pub entry: &'a Entry,
    /// Among the photos searched.
    pub place: Option<usize>,
    pub scores: &'a [Vec<Score>],
}

impl Scored<'_> {
    fn score(&self, term: usize) -> Score {
        self.place.map_or(Score::UNSEARCHED, |place| self.scores[term][place])
    }
}

impl Evidence for Scored<'_> {
    fn term(&self, term: usize, _: bool) -> f64 {
        self.score(term).confidence()
    }

    fn filter(&self, filter: usize) -> bool {
        self.entry.passes(filter)
    }
}

impl Scan {
    /// That of its shortlist, if it has one.
    pub fn depth(&self) -> Option<usize> {
        self.shortlist.as_ref().map(|(depth, _)| *depth)
    }

    pub fn place_of(&self, photo: usize) -> Option<usize> {
        self.photos.binary_search(&photo).ok()
    }

    /// A photo's entry in `scores`, or if it was not searched, its plain nearness to the term.
    pub fn score_of(&self, space: &Space, scores: &[Vec<Score>], term: usize, photo: usize) -> Score {
        self.place_of(photo).map_or_else(
            || self.meanings[term].nearest(space, space.parts(photo)),
            |place| scores[term][place],
        )
    }

    /// What a verdict on a photo, whose terms have these `scores`, says of each term.
    pub fn bearing(&self, photo: Option<usize>, scores: &[Score], verdict: Verdict) -> Vec<Option<Verdict>> {
        // A photo from outside gets the benefit of the doubt on filters.
        let outsider = Entry { photo: 0, file: None, passed: u64::MAX, is_searched: false };
        let entry = self.entries.iter().find(|entry| Some(entry.photo) == photo).unwrap_or(&outsider);
        let (scores, mut terms): (Vec<_>, _) =
            (scores.iter().map(|&score| vec![score]).collect(), vec![None; scores.len()]);
        self.plan.root.explain(
            &Scored { entry, place: Some(0), scores: &scores },
            verdict == Verdict::Yes,
            &mut terms,
        );
        terms.into_iter().map(|is_yes| is_yes.map(Verdict::of)).collect()
    }

    /// `None` if filters rule the entry out.
    pub(super) fn confidence(&self, scored: &Scored) -> Option<f64> {
        if let Some(weights) = &self.tree_weights {
            let mean = weights.iter().zip(0..).map(|(weight, term)| weight * scored.score(term).value).sum();
            return (self.plan.root.truth(scored) > 0.0).then(|| Score::new(mean, 0).confidence());
        }
        // Logic decides the side of the line, and chance the place on that side.
        match self.plan.root.truth(scored) {
            0.0 => None,
            truth if self.meanings.len() < 2 => Some(truth),
            MATCH.. => Some(MATCH + MATCH * self.plan.root.chance(scored)),
            _ => Some((MATCH - 1e-6) * self.plan.root.chance(scored)),
        }
    }
}

impl Searcher {
    /// Takes the meaning of each term, in their order, from `meaning`.
    pub(crate) fn scan(
        &self,
        query: &Query,
        options: &SearchOptions,
        meaning: &mut dyn FnMut(&Term) -> Result<Arc<Meaning>>,
    ) -> Result<Scan> {
        let plan = Plan::new(query);
        let meanings = plan.terms.iter().map(meaning).collect::<Result<_>>()?;
        match options.via {
            Via::Auto => self.scan_to(plan, meanings, depth_for(options)),
            via => self.scan_around(plan, meanings, via, &[]),
        }
    }

    /// Through a shortlist of this depth if that pays, or else of every photo.
    pub(super) fn scan_to(&self, plan: Plan, meanings: Vec<Arc<Meaning>>, depth: usize) -> Result<Scan> {
        let Some(sieve) = self.sieve(&plan, depth) else {
            return self.scan_around(plan, meanings, Via::Exact, &[]);
        };
        let forecast = |meaning: &Arc<Meaning>| {
            self.forecasts
                .get_or((meaning.fingerprint(), depth, sieve.is_joint), || Ok(meaning.forecast(sieve)))
        };
        // From inside the pool, its many short parallel steps need not wake a thread each.
        rayon::scope(|_| {
            let forecasts = meanings.par_iter().map(forecast).collect::<Result<_>>()?;
            self.sift(plan, meanings, sieve, forecasts, Vec::new())
        })
    }

    fn sieve(&self, plan: &Plan, depth: usize) -> Option<Sieve<'_>> {
        Sieve::new(&self.space, self.codes.as_ref()?, plan, depth)
    }

    /// What a scan's shortlist was made with, if it has one.
    pub(crate) fn sieve_of<'a>(&'a self, scan: &'a Scan) -> Option<(Sieve<'a>, &'a [Forecast])> {
        let (depth, forecasts) = scan.shortlist.as_ref()?;
        Some((self.sieve(&scan.plan, *depth)?, forecasts))
    }

    /// The same query under other forecasts, with some photos that must be on the shortlist.
    pub(crate) fn scan_anew(
        &self,
        scan: &Scan,
        sieve: Sieve,
        forecasts: Vec<Forecast>,
        needed: impl Iterator<Item = usize>,
    ) -> Result<Scan> {
        self.sift(scan.plan.clone(), scan.meanings.clone(), sieve, forecasts, needed.collect())
    }

    fn sift(
        &self,
        plan: Plan,
        meanings: Vec<Arc<Meaning>>,
        sieve: Sieve,
        forecasts: Vec<Forecast>,
        mut photos: Vec<usize>,
    ) -> Result<Scan> {
        let files = self.filtered(&plan)?;
        let log_odds: Vec<_> = forecasts.iter().map(|forecast| forecast.log_odds.clone()).collect();
        photos.extend(sieve.jointly(&plan, &log_odds, files.as_ref()));
        photos.extend(forecasts.iter().flat_map(|forecast| &forecast.own));
        photos.sort_unstable();
        photos.dedup();
        let entries = match files {
            Some(files) => {
                let mut is_listed = vec![false; self.space.photos.len()];
                photos.iter().for_each(|&photo| is_listed[photo] = true);
                files.entries(|photo| is_listed[photo])
            }
            None => photos.iter().map(|&photo| Entry::of(photo)).collect(),
        };
        let (scores, shortlist) = (self.scores_of(&meanings, &photos)?, Some((sieve.depth, forecasts)));
        Ok(Scan { plan, meanings, entries, photos, scores, tree_weights: None, shortlist })
    }

    /// `yeses` lead to further microclusters.
    pub(crate) fn scan_around(
        &self,
        plan: Plan,
        meanings: Vec<Arc<Meaning>>,
        via: Via,
        yeses: &[Point],
    ) -> Result<Scan> {
        let space = &self.space;
        let mut entries = match self.filtered(&plan)? {
            Some(files) => files.entries(|_| true),
            None => (0..space.photos.len()).map(Entry::of).collect(),
        };
        let tree_weights = match via {
            Via::RegionTree => Some(self.descend(TreeKind::Regions, &plan, &meanings, &mut entries)?),
            Via::ImageTree => Some(self.descend(TreeKind::Photos, &plan, &meanings, &mut entries)?),
            Via::Buckets if !plan.positive.is_empty() => {
                let near = self.photos_around(
                    plan.positive.iter().map(|&term| (&plan.terms[term], &*meanings[term])),
                    yeses,
                )?;
                entries.iter_mut().for_each(|entry| entry.is_searched = near[entry.photo]);
                None
            }
            _ => None,
        };
        let mut photos: Vec<usize> =
            entries.iter().filter(|entry| entry.is_searched).map(|entry| entry.photo).collect();
        photos.sort_unstable();
        photos.dedup();
        let closeness_of =
            |meaning: &Arc<Meaning>| space.scan(&photos, |_, photo| closeness(space, meaning, photo));
        let scores = match tree_weights {
            Some(_) => meanings.iter().map(closeness_of).collect(),
            None => self.scores_of(&meanings, &photos)?,
        };
        Ok(Scan { plan, meanings, entries, photos, scores, tree_weights, shortlist: None })
    }

    fn scores_of(&self, meanings: &[Arc<Meaning>], photos: &[usize]) -> Result<Vec<Vec<Score>>> {
        /// Longer lists of scores would take too much memory to keep.
        const MOST_KEPT: usize = 50_000;
        let of_photos = (photos.len() <= MOST_KEPT).then(|| blake3::hash(bytemuck::cast_slice(photos)));
        let scores = |meaning: &Arc<Meaning>| {
            let score = || Ok(meaning.scores(&self.space, photos));
            of_photos
                .map_or_else(score, |of_photos| self.scores.get_or([meaning.fingerprint(), of_photos], score))
        };
        meanings.iter().map(scores).collect()
    }

    /// `None` unless the query has filters.
    fn filtered(&self, plan: &Plan) -> Result<Option<Filtered<'_>>> {
        if plan.filters.is_empty() {
            return Ok(None);
        }
        let files = match self.files.get() {
            Some(files) => files,
            None => Files::new(&self.library, &self.space).map(|files| self.files.get_or_init(|| files))?,
        };
        let passing = |filter| files.passing(&FileTest::new(filter, self.library.is_confined()));
        Ok(Some(Filtered {
            photos: &files.photos,
            passed: plan.filters.iter().map(passing).collect::<Result<_>>()?,
        }))
    }
}
