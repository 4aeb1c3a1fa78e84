//! Searching.

use axum::extract::State;
use findspot_engine::{Limit, SearchOptions};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::input::{self, Paging, Query};
use super::shapes::Results;
use super::{Answer, AppState};
use crate::failure::Failure;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Asked {
    /// In the query language. A photo is `like:id:ID`, with `#3` for a region or `@0.1,0.2,0.5,0.9` for a box.
    #[param(example = "bicycle AND NOT person", max_length = 4096)]
    pub q: String,
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub(super) struct Way {
    /// Keeps the judgements of other searches out of this one.
    #[serde(default)]
    #[param(required = false)]
    no_memory: bool,
    #[serde(default)]
    #[param(value_type = Option<input::Via>)]
    #[schema(value_type = input::Via, required = false)]
    via: findspot_engine::Via,
}

impl Way {
    pub fn options(&self) -> SearchOptions {
        SearchOptions { no_memory: self.no_memory, via: self.via, ..SearchOptions::default() }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Listing {
    /// Folds near-copies and bursts into stacks, which is what offset and limit then count.
    #[param(default = true)]
    stack: Option<bool>,
    /// Leaves out the photos that a saved search has judged.
    unjudged: Option<bool>,
}

impl Listing {
    pub fn options(&self, paging: &Paging, way: SearchOptions) -> Result<SearchOptions, Failure> {
        let (range, stacked, only_unjudged) =
            (paging.range()?, self.stack != Some(false), self.unjudged == Some(true));
        Ok(SearchOptions {
            limit: Limit::Top(range.len()),
            offset: range.start,
            stacked,
            with_extents: true,
            only_unjudged,
            ..way
        })
    }
}

/// Rank the library's photos.
#[utoipa::path(get, path = "/api/search", tag = "search", params(Asked, Paging, Way, Listing),
    responses((status = OK, description = "The hits", body = Results)))]
pub(super) async fn search(
    State(app): AppState,
    Query(Asked { q }): Query<Asked>,
    Query(paging): Query<Paging>,
    Query(way): Query<Way>,
    Query(listing): Query<Listing>,
) -> Answer<Results> {
    let options = listing.options(&paging, way.options())?;
    app.answer(move |app| {
        let query = app.library().parse(&q)?;
        Ok(Results::new(app.searcher()?.search(&query, &options)?, options.offset, None))
    })
    .await
}
