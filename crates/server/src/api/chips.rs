//! A query as the row of chips that a search bar shows.

use axum::extract::State;
use findspot_engine::{self as engine, Filter, Library, Part, Term, path_to_text};
use serde::Serialize;
use utoipa::ToSchema;

use super::input::Query;
use super::keywords::Cover;
use super::search::Asked;
use super::{Answer, AppState};

#[derive(Serialize, ToSchema)]
pub(super) struct Chips {
    chips: Vec<Chip>,
}

#[derive(Serialize, ToSchema)]
struct Chip {
    /// The operator before it. AND binds tighter than OR.
    join: Join,
    not: bool,
    kind: Kind,
    /// As a query, without its NOT.
    text: String,
    /// For people.
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    photo: Option<super::shapes::Photo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    r#box: Option<super::shapes::Bounds>,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Join {
    And,
    Or,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Text,
    Like,
    Cluster,
    Keyword,
    Filter,
    /// Anything in brackets.
    Group,
}

/// Parse a query, without searching.
#[utoipa::path(get, path = "/api/query", tag = "search", params(Asked),
    responses((status = OK, description = "Its parts in order", body = Chips)))]
pub(super) async fn parse(State(app): AppState, Query(Asked { q }): Query<Asked>) -> Answer<Chips> {
    app.answer(move |app| {
        let (library, mut chips) = (app.library(), Vec::new());
        let alternatives = match library.parse(&q)? {
            engine::Query::Or(parts) => parts,
            query => vec![query],
        };
        for alternative in alternatives {
            let first = if chips.is_empty() { Join::And } else { Join::Or };
            let needed = if let engine::Query::And(parts) = alternative { parts } else { vec![alternative] };
            let joins = [first].into_iter().chain(std::iter::repeat(Join::And));
            chips.extend(needed.iter().zip(joins).map(|(part, join)| chip(&library, part, join)));
        }
        Ok(Chips { chips })
    })
    .await
}

fn chip(library: &Library, query: &engine::Query, join: Join) -> Chip {
    use engine::Query::{Filter as Filtered, Not, Term as Sought};
    let (not, query) = if let Not(inner) = query { (true, &**inner) } else { (false, query) };
    // A term that stands for nothing still gets its chip, so that the user can remove it.
    let cover = if let Sought(term) = query { Cover::of(library, term) } else { None };
    let (kind, label) = match query {
        Sought(Term::Text(words)) => (Kind::Text, words.clone()),
        Sought(Term::Like { part: Part::Whole, .. }) => (Kind::Like, "this photo".into()),
        Sought(Term::Like { .. }) => (Kind::Like, "this thing".into()),
        Sought(Term::Cluster(id)) => (Kind::Cluster, format!("cluster {id}")),
        Sought(Term::Keyword(word)) => (Kind::Keyword, word.clone()),
        Filtered(Filter::In(folder)) => (Kind::Filter, format!("in {}", path_to_text(folder))),
        Filtered(Filter::Name(pattern)) => (Kind::Filter, format!("named {pattern}")),
        Filtered(Filter::After(date)) => (Kind::Filter, format!("from {date}")),
        Filtered(Filter::Before(date)) => (Kind::Filter, format!("before {date}")),
        group => (Kind::Group, group.to_string()),
    };
    let text = if matches!(kind, Kind::Group) { format!("({query})") } else { query.to_string() };
    let (photo, r#box) = cover.map(|cover| (cover.photo, cover.r#box)).unzip();
    Chip { join, not, kind, text, label, photo, r#box }
}
