//! From a [`Query`] to text that parses back to it.

use std::fmt::{self, Display, Formatter};

use super::{Filter, Part, Query, Term};
use crate::{PhotoName, path_to_text};

fn quoted(text: impl Display) -> String {
    format!("\"{}\"", text.to_string().replace('"', "\"\""))
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => write!(out, "{}", quoted(text)),
            Self::Like { photo: id @ PhotoName::Id(_), part } => write!(out, "like:{id}{part}"),
            Self::Like { photo, part } => write!(out, "like:{}{part}", quoted(photo)),
            Self::Cluster(id) => write!(out, "cluster:{id}"),
            Self::Keyword(word) => write!(out, "keyword:{}", quoted(word)),
        }
    }
}

impl Display for Part {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Region(number) => write!(out, "#{number}"),
            Self::Box(rect) => write!(out, "@{}", rect.edges().map(|edge| edge.to_string()).join(",")),
        }
    }
}

impl Display for Query {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let inner = |query: &Self| match query {
            Self::And(_) | Self::Or(_) => format!("({query})"),
            _ => query.to_string(),
        };
        let joined = |parts: &[Self], operator| parts.iter().map(inner).collect::<Vec<_>>().join(operator);
        match self {
            Self::Term(term) => term.fmt(out),
            Self::Filter(Filter::In(folder)) => write!(out, "in:{}", quoted(path_to_text(folder))),
            Self::Filter(Filter::Name(pattern)) => write!(out, "name:{}", quoted(pattern)),
            Self::Filter(Filter::After(date)) => write!(out, "after:{date}"),
            Self::Filter(Filter::Before(date)) => write!(out, "before:{date}"),
            Self::And(parts) => out.write_str(&joined(parts, " AND ")),
            Self::Or(parts) => out.write_str(&joined(parts, " OR ")),
            Self::Not(query) => write!(out, "NOT {}", inner(query)),
        }
    }
}
