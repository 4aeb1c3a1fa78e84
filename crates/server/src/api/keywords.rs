//! Keywords. A word may hold any character, so it never goes into a path.

use axum::extract::State;
use axum::http::StatusCode;
use findspot_engine::{self as engine, Library, Term};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::input::{Body, Query};
use super::shapes::{Bounds, List, Photo};
use super::{Answer, AppState};
use crate::failure::Failure;

#[derive(Serialize, ToSchema)]
pub(super) struct Keyword {
    word: String,
    /// As a query.
    term: String,
    examples: usize,
    counterexamples: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    cover: Option<Cover>,
}

impl Keyword {
    pub fn new(
        library: &Library,
        engine::Keyword { word, examples, counterexamples }: engine::Keyword,
    ) -> Self {
        let term = Term::Keyword(word.clone());
        Self { word, term: term.to_string(), examples, counterexamples, cover: Cover::of(library, &term) }
    }
}

/// One example.
#[derive(Serialize, ToSchema)]
pub(super) struct Cover {
    pub photo: Photo,
    pub r#box: Bounds,
}

impl Cover {
    pub fn of(library: &Library, term: &Term) -> Option<Self> {
        let (id, bounds) = library.cover(term).ok()??;
        Some(Self { photo: library.photo(id).ok()?.into(), r#box: bounds.into() })
    }
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub(super) struct Word {
    #[schema(min_length = 1, max_length = 100)]
    pub word: String,
}

/// The keywords.
#[utoipa::path(get, path = "/api/keywords", tag = "keywords",
    responses((status = OK, description = "In alphabetical order", body = inline(List<Keyword>))))]
pub(super) async fn list_keywords(State(app): AppState) -> Answer<List<Keyword>> {
    app.answer(|app| {
        let library = app.library();
        Ok(List {
            items: library.keywords()?.into_iter().map(|keyword| Keyword::new(&library, keyword)).collect(),
        })
    })
    .await
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Definition {
    #[schema(min_length = 1, max_length = 100)]
    word: String,
    /// Its examples, as `like:`, `cluster:` and `keyword:` terms.
    #[schema(max_length = 4096)]
    query: String,
}

/// Define a word, or give it more examples.
#[utoipa::path(post, path = "/api/keywords", tag = "keywords", request_body = Definition,
    responses((status = OK, description = "The keyword", body = Keyword)))]
pub(super) async fn add_keyword(
    State(app): AppState,
    Body(Definition { word, query }): Body<Definition>,
) -> Answer<Keyword> {
    app.answer(move |app| {
        let library = app.library();
        Ok(Keyword::new(&library, library.add_keyword(&word, &[library.parse(&query)?])?))
    })
    .await
}

/// Change a keyword's word to the one in the body.
#[utoipa::path(patch, path = "/api/keywords", tag = "keywords", params(Word), request_body = Word,
    responses((status = NO_CONTENT, description = "It is renamed")))]
pub(super) async fn rename_keyword(
    State(app): AppState,
    Query(old): Query<Word>,
    Body(new): Body<Word>,
) -> Result<StatusCode, Failure> {
    app.answer(move |app| Ok(app.library().rename_keyword(&old.word, &new.word)?))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

/// Forget a keyword.
#[utoipa::path(delete, path = "/api/keywords", tag = "keywords", params(Word),
    responses((status = NO_CONTENT, description = "It is gone")))]
pub(super) async fn remove_keyword(
    State(app): AppState,
    Query(Word { word }): Query<Word>,
) -> Result<StatusCode, Failure> {
    app.answer(move |app| Ok(app.library().remove_keyword(&word)?)).await.map(|_| StatusCode::NO_CONTENT)
}
