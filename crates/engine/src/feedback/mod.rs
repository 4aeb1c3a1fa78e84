//! Learning from yes and no, within a search and for good. `docs/feedback.md` has the method.

mod affinity;
mod learner;
mod lesson;
mod memory;
mod report;
mod saved;
mod teach;
mod wording;

use findspot_vision::Rect;
use serde::{Deserialize, Serialize};

pub(crate) use self::affinity::AffinityRow;
pub(crate) use self::memory::Recollection;
pub use self::report::{Gap, LogReport};
pub use self::saved::SavedSearch;
use crate::specimen::Specimen;
use crate::words::{fold, tidy};
use crate::{ContentId, Error, Library, Part, PhotoName, Result, Term};

/// Boxes on one photo that overlap more than this are the same query.
const SAME_BOX: f32 = 0.7;

/// Whether a photo is what was wanted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is.
    Yes,
    /// It is not.
    No,
}

impl Verdict {
    /// Yes or no.
    pub fn of(is_yes: bool) -> Self {
        if is_yes { Self::Yes } else { Self::No }
    }

    pub(crate) fn vote(self) -> i32 {
        if self == Self::Yes { 1 } else { -1 }
    }
}

/// What a user says of one photo in one search.
#[derive(Clone, Debug, Serialize)]
pub struct Judgement {
    /// In the library or not.
    #[serde(rename = "path")]
    pub photo: PhotoName,
    /// Where the thing is, or what was mistaken for it. The verdict is on the photo either way.
    #[serde(skip_serializing_if = "Part::is_whole")]
    pub part: Part,
    /// `None` withdraws an earlier judgement.
    #[serde(rename = "judgement")]
    pub verdict: Option<Verdict>,
}

/// What turns judgements into a ranking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Learner {
    /// A linear SVM against the noes and the library at large, helped by the query and by words.
    #[default]
    Linear,
    /// The one-class SVM of Liu, Chen and Zhang, on the yeses alone. It has no memory.
    OneClass,
    /// The mean of the yeses less half the mean of the noes. It has no memory.
    Means,
}

/// A saved search in brief.
#[derive(Debug, PartialEq, Serialize)]
pub struct SearchSummary {
    /// Its number in this library, which no other search ever gets.
    #[serde(skip)]
    pub id: i64,
    /// As it was typed.
    pub name: String,
    /// What it looks for.
    pub query: String,
    /// Photos that it has been told are right.
    pub yes: usize,
    /// Photos that it has been told are wrong.
    pub no: usize,
}

/// What a term asks for, whatever path or spelling named it.
#[derive(Clone)]
pub(crate) struct Subject {
    pub name: String,
    /// Set for a part of one photo, or all of it.
    pub bounds: Option<Rect>,
}

impl Subject {
    pub fn of(term: &Term, specimens: &[(Specimen, Verdict)]) -> Self {
        match (term, specimens) {
            (Term::Like { .. }, [(specimen, _)]) => {
                Self { name: blake3::Hash::from(specimen.hash).to_string(), bounds: Some(specimen.bounds) }
            }
            _ => Self { name: fold(&tidy(&term.to_string())), bounds: None },
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name && self.bounds.zip(other.bounds).is_none_or(|(a, b)| a.overlap(b) > SAME_BOX)
    }
}

impl Library {
    /// Every saved search, the newest first.
    pub fn searches(&self) -> Result<Vec<SearchSummary>> {
        self.catalog().searches(None)
    }

    /// The number of the saved search that has this name, in any letter case.
    pub fn search_named(&self, name: &str) -> Result<i64> {
        let found = self.catalog().search_named(&tidy(name))?;
        found.map(|search| search.0).ok_or_else(|| Error::NoSuchSearch(name.into()))
    }

    /// The saved search with this number.
    pub fn search_numbered(&self, id: i64) -> Result<SearchSummary> {
        self.catalog().searches(Some(id))?.pop().ok_or_else(|| Error::NoSuchSearch(id.to_string()))
    }

    /// The judgements of a saved search that stand, the oldest first, each with its photo's id. A photo that has no file in
    /// the library is named by its content hash.
    pub fn judgements(&self, search: i64) -> Result<Vec<(ContentId, Judgement)>> {
        let catalog = self.catalog();
        let search = catalog.search(search)?;
        let judgement = |entry: crate::catalog::Logged| {
            let path =
                entry.photo.map_or(Ok(Vec::new()), |photo| catalog.paths_of(photo))?.into_iter().next();
            let photo = path.unwrap_or_else(|| blake3::Hash::from(entry.hash).to_string().into()).into();
            let bounds =
                entry.specimen.map(|specimen| specimen.bounds).filter(|&bounds| bounds != Rect::WHOLE);
            let part = bounds.map_or(Part::Whole, Part::Box);
            Ok((ContentId::of(&entry.hash), Judgement { photo, part, verdict: entry.verdict }))
        };
        catalog.judgements(search.id)?.into_iter().map(judgement).collect()
    }

    /// Forgets a saved search and all that it taught. Keywords made from it stay.
    pub fn remove_search(&self, search: i64) -> Result<()> {
        let catalog = self.catalog();
        let search = catalog.search(search)?;
        catalog.write(|| catalog.remove_search(search.id))
    }
}
