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
        /// A file, in the library or not.
        photo: PathBuf,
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

impl Query {
    /// The photos that the query names.
    pub fn examples(&self) -> Box<dyn Iterator<Item = &Path> + '_> {
        match self {
            Self::Term(Term::Like { photo, .. }) => Box::new([photo.as_path()].into_iter()),
            Self::Term(_) | Self::Filter(_) => Box::new(std::iter::empty()),
            Self::And(parts) | Self::Or(parts) => Box::new(parts.iter().flat_map(Self::examples)),
            Self::Not(inner) => inner.examples(),
        }
    }
}
