//! Words that stand for examples.

use std::path::Path;

use serde::Serialize;

use crate::specimen::Specimen;
use crate::words::{checked_name, fold, tidy};
use crate::{ContentId, Error, Library, Query, Rect, Result, Term, Verdict};

const MAX_EXAMPLES: usize = 1000;

/// A word that the user has defined.
#[derive(Debug, PartialEq, Serialize)]
pub struct Keyword {
    /// As it was first typed.
    pub word: String,
    /// How many regions, boxes and photos it stands for.
    pub examples: usize,
    /// How many it has been told that it does not stand for.
    pub counterexamples: usize,
}

impl Library {
    /// Every keyword, in alphabetical order.
    pub fn keywords(&self) -> Result<Vec<Keyword>> {
        self.catalog().keywords()
    }

    /// Adds the examples in `terms` to a keyword, new or not. They are on disk when this returns.
    pub fn add_keyword(&self, word: &str, terms: &[Query]) -> Result<Keyword> {
        // A library that was only opened, not created, lives in memory.
        if self.catalog().row_count()? == 0 {
            return Err(Error::EmptyLibrary(self.folder().to_owned()));
        }
        let mut examples = Vec::new();
        terms.iter().try_for_each(|terms| self.collect_examples(terms, &mut examples))?;
        self.extend_keyword(word, &examples, &terms.iter().flat_map(Query::examples).collect::<Vec<_>>())
    }

    /// `files` are where photos outside the library may be found.
    pub(crate) fn extend_keyword(
        &self,
        word: &str,
        examples: &[(Specimen, Verdict)],
        files: &[&Path],
    ) -> Result<Keyword> {
        let word = checked_name(word, "keyword")?;
        let copies = self.missing_copies(examples.iter().map(|(specimen, _)| specimen.hash), files)?;
        let catalog = self.catalog();
        catalog.write(|| {
            catalog.add_copies(&copies)?;
            examples
                .iter()
                .try_for_each(|(specimen, verdict)| catalog.add_keyword_example(&word, specimen, *verdict))?;
            match catalog.keywords()?.into_iter().find(|keyword| fold(&keyword.word) == fold(&word)) {
                Some(keyword) if (1..=MAX_EXAMPLES).contains(&keyword.examples) => Ok(keyword),
                _ => Err(Error::Refused(format!("a keyword has from 1 to {MAX_EXAMPLES} examples"))),
            }
        })
    }

    /// A picture to show for a term: the photo of its first example, and the box in that. Text has none.
    pub fn cover(&self, term: &Term) -> Result<Option<(ContentId, Rect)>> {
        if let Term::Like { photo, part: crate::Part::Box(rect) } = term {
            return Ok(Some((ContentId::of(&self.source(photo)?.hash), *rect)));
        }
        let first = self.examples_of(term)?.into_iter().find(|(_, verdict)| *verdict == Verdict::Yes);
        Ok(first.map(|(specimen, _)| (ContentId::of(&specimen.hash), specimen.bounds)))
    }

    /// Changes a keyword's word, or only its letter case.
    pub fn rename_keyword(&self, old: &str, new: &str) -> Result<()> {
        let (old, new, catalog) = (tidy(old), checked_name(new, "keyword")?, self.catalog());
        catalog.write(|| {
            if fold(&old) != fold(&new) && !catalog.keyword_record(&new)?.is_empty() {
                return Err(Error::Refused(format!("there is a keyword {new:?} already")));
            }
            catalog.rename_keyword(&old, &new)?.then_some(()).ok_or(Error::NoSuchKeyword(old))
        })
    }

    /// Removes a keyword and its examples.
    pub fn remove_keyword(&self, word: &str) -> Result<()> {
        let catalog = self.catalog();
        catalog.write(|| {
            catalog
                .remove_keyword(&tidy(word))?
                .then_some(())
                .ok_or_else(|| Error::NoSuchKeyword(word.into()))
        })
    }

    /// What a term stands for, and for a keyword what it does not. Text has no examples.
    pub(crate) fn examples_of(&self, term: &Term) -> Result<Vec<(Specimen, Verdict)>> {
        let specimens = match term {
            Term::Text(_) => Vec::new(),
            Term::Like { photo, part } => vec![self.specimen_in(&self.source(photo)?, *part, photo)?],
            Term::Cluster(cluster) => self.specimens_in_cluster(*cluster)?,
            Term::Keyword(word) => {
                let examples = self.catalog().keyword_examples(&tidy(word))?;
                return match examples.iter().any(|(_, verdict)| *verdict == Verdict::Yes) {
                    true => Ok(examples),
                    false if self.catalog().keyword_record(&tidy(word))?.is_empty() => {
                        Err(Error::NoSuchKeyword(word.into()))
                    }
                    false => Err(Error::Undescribed(term.to_string())),
                };
            }
        };
        Ok(specimens.into_iter().map(|specimen| (specimen, Verdict::Yes)).collect())
    }

    fn collect_examples(&self, terms: &Query, examples: &mut Vec<(Specimen, Verdict)>) -> Result<()> {
        match terms {
            Query::Term(Term::Text(_)) | Query::Filter(_) | Query::Not(_) => {
                let forms = "like:PHOTO#3, like:PHOTO@box, like:PHOTO, cluster:17 or keyword:WORD";
                Err(Error::Refused(format!("{terms} is not an example; a keyword is made from {forms}")))
            }
            Query::Term(term) => self.examples_of(term).map(|more| examples.extend(more)),
            Query::And(parts) | Query::Or(parts) => {
                parts.iter().try_for_each(|part| self.collect_examples(part, examples))
            }
        }
    }
}
