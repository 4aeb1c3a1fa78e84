//! The query language. `docs/queries.md` is its manual.

mod parse;
mod print;
mod reference;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use findspot_vision::Rect;
use jiff::civil::Date;

pub use self::parse::SyntaxError;
use crate::PhotoName;

/// Terms and filters under AND, OR and NOT, which combine over photos: each term may be met by a
/// different region.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Something that a photo shows.
    Term(Term),
    /// A condition on a photo's file.
    Filter(Filter),
    /// Two or more queries that must all be met.
    And(Vec<Query>),
    /// Two or more queries of which one must be met.
    Or(Vec<Query>),
    /// A query that must not be met.
    Not(Box<Query>),
}

/// Something to look for.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// Words that describe it.
    Text(String),
    /// An example of it.
    Like {
        /// In the library or not.
        photo: PhotoName,
        /// Where in that photo.
        part: Part,
    },
    /// A node of the region tree.
    Cluster(u32),
    /// A word that the user has defined.
    Keyword(String),
}

/// A part of a photo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// All of it.
    Whole,
    /// The region with this number, counted from one.
    Region(usize),
    /// What lies in a box.
    Box(Rect),
}

/// A condition on a photo's file.
#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// In or below a folder.
    In(PathBuf),
    /// With a name that fits a pattern of `*` and `?`.
    Name(String),
    /// From this day on.
    After(Date),
    /// Before this day.
    Before(Date),
}

impl Part {
    /// Whether it is all of the photo.
    pub fn is_whole(&self) -> bool {
        *self == Self::Whole
    }

    /// Reads `PHOTO`, `PHOTO#3` or `PHOTO@box`, as a shell hands it over. A file of the very name
    /// wins. The path may be in quotes, or follow `like:`.
    pub fn split_from(text: &Path) -> Result<(PhotoName, Self), SyntaxError> {
        if text.exists() {
            return Ok((text.to_owned().into(), Self::Whole));
        }
        let typed = crate::path_to_text(text);
        let typed = typed.strip_prefix("like:").unwrap_or(&typed);
        let (path, suffix) = reference::split_part(typed);
        let path = path.strip_prefix('"').and_then(|path| path.strip_suffix('"')).unwrap_or(path);
        let place = typed.chars().count() - suffix.chars().count();
        let part = reference::part(suffix).map_err(|message| SyntaxError {
            message: message.into(),
            query: typed.into(),
            place,
        })?;
        Ok((reference::photo(path, &Path::exists), part))
    }
}

impl serde::Serialize for Part {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Query {
    /// The same query for any working folder, as far as its filters go.
    pub(crate) fn anchored(&self) -> Self {
        match self {
            Self::Filter(Filter::In(folder)) => {
                // A plain name goes on passing every folder of that name.
                let on_disk = folder
                    .canonicalize()
                    .ok()
                    .filter(|full| !full.ends_with(folder) || folder.starts_with("."));
                Self::Filter(Filter::In(on_disk.unwrap_or_else(|| folder.clone())))
            }
            Self::Term(_) | Self::Filter(_) => self.clone(),
            Self::And(parts) => Self::And(parts.iter().map(Self::anchored).collect()),
            Self::Or(parts) => Self::Or(parts.iter().map(Self::anchored).collect()),
            Self::Not(inner) => Self::Not(Box::new(inner.anchored())),
        }
    }

    /// The files that the query names.
    pub fn examples(&self) -> Box<dyn Iterator<Item = &Path> + '_> {
        match self {
            Self::Term(Term::Like { photo, .. }) => Box::new(photo.path().into_iter()),
            Self::Term(_) | Self::Filter(_) => Box::new(std::iter::empty()),
            Self::And(parts) | Self::Or(parts) => Box::new(parts.iter().flat_map(Self::examples)),
            Self::Not(inner) => inner.examples(),
        }
    }
}
