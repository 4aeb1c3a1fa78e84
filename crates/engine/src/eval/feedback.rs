//! What simulated feedback gains, within a search and for later ones.

use std::collections::HashSet;

use super::data_set::Labelled;
use super::experiments::{Answers, text};
use super::scoring::{Answer, Figures};
use super::trial::{Method, Question, Trial};
use super::user::Habit;
use crate::semantic::{Recipe, SearchSpace};
use crate::{KeptOutliers, Learner, Limit, Query, Result, SearchOptions, Via};

const HABIT: Habit = Habit { rounds: 4, photos: 10, slips: 0.0 };
const SLIPS: f32 = 0.15;
/// One query in this many is logged, and the others are scored.
const LOGGED: usize = 3;
/// A narrower search wants one in this many of the photos with a label.
const NARROWING: usize = 4;
const EVERYTHING: Limit = Limit::Top(usize::MAX);

type Asked<'a> = (&'a Labelled, Question<'a>);

/// The mAP of two rankings under these names, if any photo is relevant.
fn both(answer: &Answer, rankings: [&[String]; 2], names: [&str; 2]) -> Figures {
    let named =
        |(ranking, name): (&[String], &str)| Some((name.to_owned(), *answer.score(ranking).get("mAP")?));
    rankings.into_iter().zip(names).filter_map(named).collect()
}

fn unjudged<'a>(answer: &Answer<'a>, judged: &'a HashSet<String>) -> Answer<'a> {
    answer.without(judged.iter().map(String::as_str))
}

impl<'a> Trial<'a> {
    pub(super) fn rounds(&mut self, answers: &Answers<'a>) -> Result<()> {
        let learners =
            [("linear", Learner::Linear), ("one-class", Learner::OneClass), ("means", Learner::Means)];
        for (name, learner) in learners {
            for (query, question) in self.questions(answers) {
                self.refine(("refine", name), &self.example(query), &question.answer, learner)?;
            }
        }
        for (&label, answer) in
            answers.iter().filter(|_| self.searcher.library.features().vocabulary().is_some())
        {
            self.refine(("refine", "linear, text"), &text(label), answer, Learner::Linear)?;
        }
        self.clear_log()
    }

    fn refine(&mut self, method: Method, query: &Query, answer: &Answer, learner: Learner) -> Result<()> {
        let mut session =
            self.start(query, SearchOptions { learner, no_memory: true, ..SearchOptions::default() })?;
        let first = self.listed(&mut session, EVERYTHING, false)?;
        self.give_feedback(&mut session, answer, HABIT)?;
        let (last, mut matches) = (
            self.listed(&mut session, EVERYTHING, false)?,
            self.listed(&mut session, Limit::Matches(usize::MAX), false)?,
        );
        let mut figures = both(answer, [&first, &last], ["first", "last"]);
        figures.extend(figures.get("first").map(|first| ("worse".into(), (figures["last"] < *first).into())));
        figures.extend(both(&unjudged(answer, &session.judged), [&first, &last], ["new first", "new last"]));
        matches.retain(|image| !answer.ignored.contains(&**image));
        let right = matches.iter().filter(|image| answer.relevant.contains_key(&***image)).count() as f64;
        figures.extend(
            [("precision", matches.len()), ("recall", answer.relevant.len())]
                .into_iter()
                .filter(|(_, of)| *of > 0)
                .map(|(name, of)| (name.into(), right / of as f64)),
        );
        figures.insert("ms".into(), session.took.as_secs_f64() * 1e3);
        self.record(method, figures);
        Ok(())
    }

    /// What a log of some queries does for the others, which get no feedback of their own.
    pub(super) fn memory(&mut self, answers: &Answers<'a>) -> Result<()> {
        let (logged, scored): (Vec<_>, Vec<_>) =
            self.questions(answers).into_iter().enumerate().partition(|(at, _)| at % LOGGED == 0);
        let [logged, scored]: [Vec<Asked>; 2] =
            [logged, scored].map(|part| part.into_iter().map(|(_, asked)| asked).collect());
        let reads_text = self.searcher.library.features().vocabulary().is_some();
        for (name, slips) in [("after the log", 0.0), ("15% wrong", SLIPS)] {
            let judged = self.log_all(logged.iter(), Habit { slips, ..HABIT })?;
            scored.iter().try_for_each(|(query, question)| {
                self.remember(name, &self.example(query), &question.answer, &judged)
            })?;
            if slips == 0.0 {
                answers
                    .iter()
                    .filter(|_| reads_text)
                    .try_for_each(|(label, answer)| self.remember("text", &text(label), answer, &judged))?;
                self.buckets(&scored)?;
            }
            self.clear_log()?;
        }
        for half in 0..2 {
            let is_taught = |asked: &&Asked| {
                answers.keys().position(|&label| label == asked.0.label).is_some_and(|at| at % 2 == half)
            };
            let judged = self.log_all(logged.iter().filter(is_taught), HABIT)?;
            for (query, question) in scored.iter().filter(|asked| !is_taught(asked)) {
                self.remember("untaught half", &self.example(query), &question.answer, &judged)?;
            }
            self.clear_log()?;
        }
        self.narrower(answers, &scored, reads_text)
    }

    fn log_all<'q>(
        &mut self,
        logged: impl Iterator<Item = &'q Asked<'q>>,
        habit: Habit,
    ) -> Result<HashSet<String>> {
        let mut judged = HashSet::new();
        for (query, question) in logged {
            judged.extend(self.log_search(&self.example(query), &question.answer, habit)?);
        }
        Ok(judged)
    }

    fn remember(
        &mut self,
        name: &'static str,
        query: &Query,
        answer: &Answer,
        judged: &HashSet<String>,
    ) -> Result<()> {
        let options = |no_memory| SearchOptions { limit: EVERYTHING, no_memory, ..SearchOptions::default() };
        let (before, after) = (self.search(query, &options(true))?.1, self.search(query, &options(false))?.1);
        let mut figures = both(answer, [&before, &after], ["before", "after"]);
        figures.extend(both(&unjudged(answer, judged), [&before, &after], ["new before", "new after"]));
        self.record(("memory", name), figures);
        Ok(())
    }

    /// Each label's first query is taught to want only the photos most like it, as "my cat" is
    /// among cats, and so is the label as text. The wider searches should not suffer.
    fn narrower(&mut self, answers: &Answers<'a>, scored: &[Asked<'a>], reads_text: bool) -> Result<()> {
        let (questions, mut judged) = (self.questions(answers), HashSet::new());
        let firsts = answers
            .keys()
            .filter_map(|&label| questions.iter().step_by(LOGGED).find(|(query, _)| query.label == label));
        for (query, Question { answer, label, .. }) in firsts {
            let ranking = self
                .search(
                    &self.example(query),
                    &SearchOptions { limit: EVERYTHING, no_memory: true, ..SearchOptions::default() },
                )?
                .1;
            let wanted = ranking.iter().filter(|image| answer.relevant.contains_key(image.as_str()));
            let wanted: Vec<&String> =
                wanted.take((answer.relevant.len() / NARROWING).min(HABIT.photos)).collect();
            let mut narrow = answer.clone();
            narrow.relevant.retain(|image, _| wanted.iter().any(|wanted| wanted == image));
            for query in [self.example(query)].into_iter().chain(reads_text.then(|| text(label))) {
                judged.extend(self.log_search(&query, &narrow, HABIT)?);
            }
        }
        scored.iter().try_for_each(|(query, question)| {
            self.remember("narrower", &self.example(query), &question.answer, &judged)
        })?;
        answers
            .iter()
            .filter(|_| reads_text)
            .try_for_each(|(label, answer)| self.remember("narrower, text", &text(label), answer, &judged))?;
        self.clear_log()
    }

    /// `--via buckets` without memory, so that only the clusters differ, at one share of the photos.
    fn buckets(&mut self, scored: &[Asked<'a>]) -> Result<()> {
        let asked: Vec<(Query, Answer)> =
            scored.iter().map(|(query, question)| (self.example(query), question.answer.clone())).collect();
        self.compare_buckets(&asked)
    }

    pub(super) fn compare_buckets(&mut self, asked: &[(Query, Answer)]) -> Result<()> {
        let usual = self.through_buckets(self.searcher.build_search_space(&Recipe::default())?, asked)?;
        let recipes = [
            ("before the log", Recipe { ignores_log: true, ..Recipe::default() }),
            ("no outlier step", Recipe { outliers: KeptOutliers::Share(0.0), ..Recipe::default() }),
        ];
        for (name, recipe) in recipes {
            // Buckets grow until the share is passed, and the figures are read off between two sizes.
            let mut space = self.searcher.build_search_space(&Recipe { bucket_size: Some(2), ..recipe })?;
            let mut steps = vec![self.through_buckets(space.clone(), asked)?];
            while let Some(coarser) =
                space.coarser().filter(|_| steps[steps.len() - 1]["share"] < usual["share"])
            {
                steps.push(self.through_buckets(coarser.clone(), asked)?);
                space = coarser;
            }
            let (low, high) = (&steps[steps.len().saturating_sub(2)], &steps[steps.len() - 1]);
            let along =
                ((usual["share"] - low["share"]) / (high["share"] - low["share"]).max(1e-9)).clamp(0.0, 1.0);
            self.record_mean(
                ("buckets", name),
                asked.len(),
                low.iter().map(|(name, low)| (name.clone(), low + along * (high[name] - low))).collect(),
            );
        }
        self.record_mean(("buckets", "after the log"), asked.len(), usual);
        Ok(())
    }

    fn through_buckets(&mut self, space: SearchSpace, asked: &[(Query, Answer)]) -> Result<Figures> {
        self.searcher.use_search_space(space);
        let options = SearchOptions {
            limit: EVERYTHING,
            via: Via::Buckets,
            no_memory: true,
            ..SearchOptions::default()
        };
        let mut scores = Vec::new();
        for (query, answer) in asked {
            let (results, ranking) = self.search(query, &options)?;
            scores.push(
                answer
                    .score(&ranking)
                    .into_iter()
                    .chain([("share".into(), results.searched as f64 / results.photos as f64)])
                    .collect(),
            );
        }
        Ok(super::scoring::mean(&scores))
    }
}
