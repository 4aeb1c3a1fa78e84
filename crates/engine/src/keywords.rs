//! Words that stand for examples.

use std::path::Path;

use findspot_vision::fit;
use image::codecs::jpeg::JpegEncoder;
use serde::Serialize;

use crate::catalog::KeywordExample;
use crate::photo_file::PhotoFile;
use crate::specimen::{Find, Specimen};
use crate::words::{fold, tidy};
use crate::{Error, Library, Query, Result, Term};

const MAX_CHARACTERS: usize = 100;
const MAX_EXAMPLES: usize = 1000;
/// The longer side of the copy that a keyword keeps of each example's photo.
const COPY_SIDE: u32 = 448;

/// A word that the user has defined.
#[derive(Debug, PartialEq, Serialize)]
pub struct Keyword {
    /// As it was first typed.
    pub word: String,
    /// How many regions, boxes and photos it stands for.
    pub examples: usize,
}

impl Library {
    /// Every keyword, in alphabetical order.
    pub fn keywords(&self) -> Result<Vec<Keyword>> {
        self.catalog().keywords()
    }

    /// Adds the examples in `terms` to a keyword, new or not. They are on disk when this returns.
    pub fn add_keyword(&self, word: &str, terms: &[Query]) -> Result<Keyword> {
        let word = checked(word)?;
        // A library that was only opened, not created, lives in memory.
        self.searcher()?;
        let mut examples = Vec::new();
        terms.iter().try_for_each(|terms| self.collect_examples(terms, &mut examples))?;
        let catalog = self.catalog();
        catalog.write(|| {
            examples.iter().try_for_each(|example| catalog.add_keyword_example(&word, example))?;
            match catalog.keywords()?.into_iter().find(|keyword| fold(&keyword.word) == fold(&word)) {
                Some(keyword) if keyword.examples <= MAX_EXAMPLES => Ok(keyword),
                _ => Err(Error::BadKeyword(format!("a keyword has from 1 to {MAX_EXAMPLES} examples"))),
            }
        })
    }

    /// Changes a keyword's word, or only its letter case.
    pub fn rename_keyword(&self, old: &str, new: &str) -> Result<()> {
        let (old, new, catalog) = (tidy(old), checked(new)?, self.catalog());
        catalog.write(|| {
            if fold(&old) != fold(&new) && !catalog.keyword_examples(&new)?.is_empty() {
                return Err(Error::BadKeyword(format!("there is a keyword {new:?} already")));
            }
            catalog.rename_keyword(&old, &new)?.then_some(()).ok_or(Error::NoSuchKeyword(old))
        })
    }

    /// Removes a keyword and its examples.
    pub fn remove_keyword(&self, word: &str) -> Result<()> {
        self.catalog()
            .remove_keyword(&tidy(word))?
            .then_some(())
            .ok_or_else(|| Error::NoSuchKeyword(word.into()))
    }

    pub(crate) fn keyword_specimens(&self, word: &str) -> Result<Vec<Specimen>> {
        let decode = |example: &KeywordExample| {
            Specimen::decode(example.hash, &example.specimen, self.features().dimensions())
        };
        Ok(self.examples_of(word)?.iter().filter_map(decode).collect())
    }

    fn examples_of(&self, word: &str) -> Result<Vec<KeywordExample>> {
        let examples = self.catalog().keyword_examples(&tidy(word))?;
        if examples.is_empty() { Err(Error::NoSuchKeyword(word.into())) } else { Ok(examples) }
    }

    fn collect_examples(&self, terms: &Query, examples: &mut Vec<KeywordExample>) -> Result<()> {
        match terms {
            Query::Term(Term::Like { photo, part }) => {
                examples.push(example(self.find_in(photo, *part)?, &[photo]))
            }
            Query::Term(Term::Cluster(cluster)) => {
                for find in self.finds_in_cluster(*cluster)? {
                    let paths = find.photo.map_or(Ok(Vec::new()), |photo| self.catalog().paths_of(photo))?;
                    examples.push(example(find, &paths));
                }
            }
            Query::Term(Term::Keyword(word)) => examples.extend(self.examples_of(word)?),
            Query::And(parts) | Query::Or(parts) => {
                parts.iter().try_for_each(|part| self.collect_examples(part, examples))?
            }
            Query::Term(Term::Text(_)) | Query::Filter(_) | Query::Not(_) => {
                let forms = "like:PHOTO#3, like:PHOTO@box, like:PHOTO, cluster:17 or keyword:WORD";
                return Err(Error::BadKeyword(format!(
                    "{terms} is not an example; a keyword is made from {forms}"
                )));
            }
        }
        Ok(())
    }
}

fn checked(word: &str) -> Result<String> {
    let word = tidy(word);
    if !(1..=MAX_CHARACTERS).contains(&word.chars().count()) || word.contains(char::is_control) {
        return Err(Error::BadKeyword(format!(
            "a keyword has from 1 to {MAX_CHARACTERS} printable characters"
        )));
    }
    Ok(word)
}

/// The copy comes from the first of `paths` that still holds the photo.
fn example(find: Find, paths: &[impl AsRef<Path>]) -> KeywordExample {
    let copy = |path: &Path| {
        let file = PhotoFile::read(path).ok().filter(|file| file.hash() == find.specimen.hash)?;
        let (pixels, mut jpeg) = (file.decode(COPY_SIDE).ok()?.pixels, Vec::new());
        let side = COPY_SIDE.min(pixels.width().max(pixels.height()));
        fit(&pixels, side, side).write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, 85)).ok()?;
        Some(jpeg)
    };
    let mut geometry = serde_json::json!({ "box": find.bounds });
    if let Some(mask) = &find.mask {
        geometry["mask"] = mask.as_bytes().into();
    }
    KeywordExample {
        hash: find.specimen.hash,
        geometry: geometry.to_string(),
        specimen: find.specimen.encode(),
        copy: paths.iter().find_map(|path| copy(path.as_ref())),
    }
}
