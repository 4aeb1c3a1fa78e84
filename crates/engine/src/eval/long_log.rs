//! The experiment of Liu, Chen and Zhang: rounds of feedback in a search space built from a long log.

use std::collections::HashSet;

use super::data_set::Labelled;
use super::experiments::Answers;
use super::scoring::{Answer, Figures};
use super::trial::Trial;
use super::user::Habit;
use crate::semantic::Recipe;
use crate::{Error, Learner, Limit, Query, Result, SearchOptions, Via};

/// The share of the logged queries that are distinct, as in the paper.
const DISTINCT: f32 = 0.7;
const LOGGED: Habit = Habit { rounds: 2, photos: SHOWN, slips: 0.0 };
const SHOWN: usize = 30;
const ROUNDS: usize = 4;
const SCOPES: [usize; 5] = [6, 12, 18, 24, 30];

impl<'a> Trial<'a> {
    pub(super) fn long_log(&mut self, answers: &Answers<'a>, searches: usize) -> Result<()> {
        let sources: HashSet<&str> = self.set.queries.iter().map(|query| &*query.image).collect();
        let mut objects: Vec<&Labelled> = self
            .set
            .objects
            .iter()
            .filter(|object| !object.difficult && !sources.contains(&*object.image))
            .collect();
        self.rng.shuffle(&mut objects);
        objects.truncate((searches as f32 * DISTINCT).ceil() as usize);
        for at in (0..searches).take_while(|_| !objects.is_empty()) {
            let object = objects[if at < objects.len() { at } else { self.rng.usize(..objects.len()) }];
            self.log_search(
                &self.main_region(object)?,
                &answers[&*object.label].without([&*object.image]),
                LOGGED,
            )?;
        }
        let semantic = self.searcher.build_search_space(&Recipe::default())?;
        let sizes = [
            ("clusters", semantic.microclusters.iter().filter(|part| part.centre.is_some()).count()),
            ("microclusters", semantic.microclusters.len()),
            ("buckets", semantic.buckets.len()),
        ];
        self.record_mean(
            ("log", "search space"),
            searches,
            sizes.into_iter().map(|(name, count)| (name.into(), count as f64)).collect(),
        );

        let asked = self.region_queries(answers)?;
        self.compare_buckets(&asked)?;
        self.searcher.use_search_space(semantic);
        self.both_learners("semantic", Via::Buckets, &asked)?;
        self.both_learners("everything", Via::Exact, &asked)
    }

    /// The baseline of clusters by distance alone. `centres` are images, each with a region's number.
    pub(super) fn by_distance(&mut self, answers: &Answers<'a>, centres: &[(String, usize)]) -> Result<()> {
        let centres: Vec<(usize, usize)> =
            centres.iter().map(|centre| self.region_named(centre)).collect::<Result<_>>()?;
        self.searcher.use_search_space(
            self.searcher.build_search_space(&Recipe { centres: Some(&centres), ..Recipe::default() })?,
        );
        self.both_learners("by distance", Via::Buckets, &self.region_queries(answers)?)
    }

    fn region_queries(&self, answers: &Answers<'a>) -> Result<Vec<(Query, Answer<'a>)>> {
        self.questions(answers)
            .into_iter()
            .map(|(query, question)| Ok((self.main_region(query)?, question.answer)))
            .collect()
    }

    fn both_learners(&mut self, name: &'static str, via: Via, asked: &[(Query, Answer)]) -> Result<()> {
        for (kind, learner) in [("one-class", Learner::OneClass), ("linear", Learner::Linear)] {
            // No memory, so that the search space alone is compared.
            let options = SearchOptions {
                via,
                learner,
                no_memory: true,
                limit: Limit::Top(2 * SHOWN),
                ..SearchOptions::default()
            };
            asked.iter().try_for_each(|(query, answer)| {
                self.precision_by_round((kind, name), query, answer, options)
            })?;
        }
        self.round = None;
        Ok(())
    }

    fn precision_by_round(
        &mut self,
        method: super::trial::Method,
        query: &Query,
        answer: &Answer,
        options: SearchOptions,
    ) -> Result<()> {
        let mut session = self.start(query, options)?;
        for round in 0..=ROUNDS {
            let results = session.search.results()?;
            let mut images = self.images(&results);
            images.retain(|image| !answer.ignored.contains(&**image));
            images.truncate(SHOWN);
            let right = |scope: usize| {
                images.iter().take(scope).filter(|image| answer.relevant.contains_key(&***image)).count()
            };
            let mut figures: Figures = SCOPES
                .into_iter()
                .map(|scope| (format!("P@{scope}"), right(scope) as f64 / scope as f64))
                .collect();
            figures.insert("share".into(), results.searched as f64 / results.photos as f64);
            self.round = Some(round);
            self.record(method, figures);
            self.judge(&mut session, answer, &images, SHOWN, 0.0)?;
        }
        Ok(())
    }

    fn region_named(&self, (image, number): &(String, usize)) -> Result<(usize, usize)> {
        let (path, space) = (self.set.images.join(image).into(), &self.searcher.space);
        let photo = self.searcher.library.known(&path)?.and_then(|source| space.place_of(source.stored?.id));
        let count = photo.map_or(0, |photo| space.photos[photo].regions);
        photo.zip(number.checked_sub(1).filter(|&region| region < count)).ok_or(Error::NoSuchRegion {
            photo: path,
            asked: *number,
            count,
        })
    }
}
