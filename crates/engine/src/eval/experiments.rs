//! What is measured. `docs/quality.md` describes each row.

use std::collections::BTreeMap;

use findspot_mining::vector::highest;
use findspot_vision::{Extraction, Mask, Rect};

use super::baseline::{self, Histograms};
use super::data_set::Labelled;
use super::scoring::{Answer, Figures};
use super::trial::{Question, Trial};
use crate::space::Scope;
use crate::{Limit, Part, Query, Result, SearchOptions, Term, Via};

/// Labels that share fewer photos make no pair.
const MIN_PAIR_PHOTOS: usize = 15;
const KEYWORD_EXAMPLES: usize = 3;
/// What a simulated user looks at in a photo that has no box.
const CENTRAL_HALF: [f32; 4] = [0.25, 0.25, 0.75, 0.75];

pub(super) type Answers<'a> = BTreeMap<&'a str, Answer<'a>>;

pub(super) fn text(label: &str) -> Query {
    Query::Term(Term::Text(label.into()))
}

fn any_of(mut terms: Vec<Query>) -> Query {
    if terms.len() == 1 { terms.remove(0) } else { Query::Or(terms) }
}

impl<'a> Trial<'a> {
    /// Each example query whose label has an answer.
    pub(super) fn questions(&self, answers: &Answers<'a>) -> Vec<(&'a Labelled, Question<'a>)> {
        let question = |query: &'a Labelled| {
            let answer = answers.get(&*query.label)?.without([&*query.image]);
            Some((query, Question { label: query.label.clone(), source: &query.image, answer }))
        };
        self.set.queries.iter().filter_map(question).collect()
    }

    fn kind(&self) -> &'static str {
        if self.set.queries.iter().all(|query| query.rect == Rect::WHOLE) { "photo" } else { "box" }
    }

    /// `vias` names the ways to search besides the baseline.
    pub(super) fn examples(&mut self, answers: &Answers<'a>, vias: &[(&'static str, Via)]) -> Result<()> {
        for (query, question) in self.questions(answers) {
            let similarities =
                baseline::by_crop(self.searcher, &self.set.images.join(&query.image), query.rect)?;
            self.compare((self.kind(), "whole image"), &question, &similarities);
            vias.iter().try_for_each(|&(name, via)| {
                self.ask((self.kind(), name), &question, &self.example(query), via)
            })?;
        }
        Ok(())
    }

    pub(super) fn texts(&mut self, answers: &Answers<'a>, vias: &[(&'static str, Via)]) -> Result<()> {
        for (&label, answer) in answers {
            let question = Question { label: label.into(), source: "", answer: answer.clone() };
            self.compare(("text", "whole image"), &question, &baseline::by_text(self.searcher, label)?);
            vias.iter()
                .try_for_each(|&(name, via)| self.ask(("text", name), &question, &text(label), via))?;
        }
        Ok(())
    }

    /// AND and AND NOT for pairs of labels, against adding and subtracting whole-image vectors.
    pub(super) fn pairs(&mut self, answers: &Answers<'a>) -> Result<()> {
        let wholes = answers.keys().map(|&label| Ok((label, baseline::by_text(self.searcher, label)?)));
        let wholes: BTreeMap<&str, Vec<f32>> = wholes.collect::<Result<_>>()?;
        for (first, second) in
            answers.iter().flat_map(|first| answers.iter().map(move |second| (first, second)))
        {
            if first.0 == second.0 || first.1.combined(second.1, true).relevant.len() < MIN_PAIR_PHOTOS {
                continue;
            }
            let not_second = Query::Not(Box::new(text(second.0)));
            for (kind, sign, other) in [("AND", 1.0, text(second.0)), ("AND NOT", -1.0, not_second)] {
                let label = format!("{} {kind} {}", first.0, second.0);
                let question = Question { label, source: "", answer: first.1.combined(second.1, sign > 0.0) };
                let sums: Vec<f32> =
                    wholes[first.0].iter().zip(&wholes[second.0]).map(|(a, b)| a + sign * b).collect();
                self.compare((kind, "whole image"), &question, &sums);
                self.ask((kind, "regions"), &question, &Query::And(vec![text(first.0), other]), Via::Auto)?;
            }
        }
        Ok(())
    }

    /// What a search shows by default, and whether it shows anything once the right photos are gone.
    pub(super) fn cut_off(&mut self, answers: &Answers<'a>) -> Result<()> {
        let reads_text = self.searcher.library.features().vocabulary().is_some();
        for (&label, answer) in answers.iter().filter(|_| reads_text) {
            let holds = |path: &std::path::PathBuf| {
                let name = self.name(path);
                answer.relevant.contains_key(&*name) || answer.ignored.contains(&*name)
            };
            let mut without = self.searcher.library.searcher()?;
            let mut kept = self.files.iter().map(|files| !files.iter().any(holds));
            without.space.retain(|_| kept.next() == Some(true));
            let silent = without.space.photos.is_empty()
                || without.search(&text(label), &SearchOptions::default())?.hits.is_empty();
            self.shown(("text", "shown"), answer, &text(label), Limit::default(), Some(silent))?;
            self.shown(("text", "all matches"), answer, &text(label), Limit::Matches(usize::MAX), None)?;
        }
        for (query, question) in self.questions(answers) {
            self.shown(
                (self.kind(), "shown"),
                &question.answer,
                &self.example(query),
                Limit::default(),
                None,
            )?;
        }
        Ok(())
    }

    fn shown(
        &mut self,
        method: super::trial::Method,
        answer: &Answer,
        query: &Query,
        limit: Limit,
        silent: Option<bool>,
    ) -> Result<()> {
        let (_, mut images) = self.search(query, &SearchOptions { limit, ..SearchOptions::default() })?;
        images.retain(|image| !answer.ignored.contains(&**image));
        let right = images.iter().filter(|image| answer.relevant.contains_key(&***image)).count() as f64;
        let mut figures = Figures::from([("hits".into(), images.len() as f64)]);
        figures.extend((!images.is_empty()).then(|| ("precision".into(), right / images.len() as f64)));
        figures.extend(silent.map(|silent| ("silent".into(), silent.into())));
        self.record(method, figures);
        Ok(())
    }

    /// A keyword from each run of three queries with one label.
    pub(super) fn keywords(&mut self, answers: &Answers<'a>) -> Result<()> {
        let library = &self.searcher.library;
        for (&label, answer) in answers {
            let queries: Vec<&Labelled> =
                self.set.queries.iter().filter(|query| query.label == label).collect();
            for examples in queries.chunks_exact(KEYWORD_EXAMPLES) {
                let terms: Vec<Query> = examples.iter().map(|query| self.example(query)).collect();
                // Each has its own word, since meanings are remembered by it.
                let word = blake3::hash(any_of(terms.clone()).to_string().as_bytes()).to_string();
                library.add_keyword(&word, &terms)?;
                let answer = answer.without(examples.iter().map(|query| &*query.image));
                let question = Question { label: label.into(), source: "", answer };
                self.ask(
                    ("keyword", "regions"),
                    &question,
                    &Query::Term(Term::Keyword(word.clone())),
                    Via::Auto,
                )?;
                library.remove_keyword(&word)?;
            }
        }
        Ok(())
    }

    /// The one region that covers most of an object.
    pub(super) fn main_region(&self, object: &Labelled) -> Result<Query> {
        let photo = self.set.images.join(&object.image);
        let main = filling(
            object.rect,
            &self.searcher.library.regions(&photo.clone().into())?.iter().collect::<Vec<_>>(),
        )[0];
        Ok(Query::Term(Term::Like { photo: photo.into(), part: Part::Region(main + 1) }))
    }

    /// The table of Ly and Duong, with a simulated user who never looks at a label.
    pub(super) fn paper_table(&mut self, answers: &Answers<'a>) -> Result<()> {
        let (searcher, space) = (self.searcher, &self.searcher.space);
        let histograms =
            Histograms::of(&self.files.iter().map(|files| files[0].clone()).collect::<Vec<_>>())?;
        let tree = &searcher.trees()?.regions;
        for (query, question) in self.questions(answers) {
            let photo = self.set.images.join(&query.image);
            let Extraction { whole, regions, .. } =
                searcher.library.extraction(&searcher.library.source(&photo.clone().into())?, None)?;
            let whole = space.point_of(&whole.vector, Scope::Whole);
            let like = |part| Query::Term(Term::Like { photo: photo.clone().into(), part });
            let chosen = filling(query.rect, &regions.iter().map(|region| &region.mask).collect::<Vec<_>>());
            let node = |&region: &usize| {
                let point = space.point_of(&regions[region].description.vector, Scope::Region);
                let leaf = tree.nearest_leaf(space, &space.in_context(&point, &whole));
                Query::Term(Term::Cluster(tree.frame.nodes[leaf].cluster))
            };
            self.compare(("paper", "colour histogram"), &question, &histograms.by_crop(&photo, Rect::WHOLE)?);
            let rows = [
                ("all regions", like(Part::Whole)),
                (
                    "chosen regions",
                    any_of(chosen.iter().map(|region| like(Part::Region(region + 1))).collect()),
                ),
                ("tree nodes", any_of(chosen.iter().map(node).collect())),
            ];
            rows.iter()
                .try_for_each(|(name, query)| self.ask(("paper", name), &question, query, Via::RegionTree))?;
        }
        Ok(())
    }
}

/// The region that covers most of `rect`, then the others that lie mostly in it.
fn filling(rect: Rect, masks: &[&Mask]) -> Vec<usize> {
    let rect = Rect::new(CENTRAL_HALF).filter(|_| rect == Rect::WHOLE).unwrap_or(rect);
    let (columns, rows) = masks[0].grid();
    let shares = rect.shares(columns, rows);
    let covered: Vec<f32> = masks.iter().map(|mask| mask.cells().map(|cell| shares[cell]).sum()).collect();
    let main = highest(covered.iter().copied()).0;
    let is_inside =
        |&region: &usize| region != main && covered[region] * rect.area() >= masks[region].area() / 2.0;
    [main].into_iter().chain((0..masks.len()).filter(is_inside)).collect()
}
