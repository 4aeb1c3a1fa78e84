//! Saved searches and their judgements.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use findspot_engine::{self as engine, Part, PhotoName, Rect, SavedSearch, SearchOptions};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::input::{self, Body, Paging, Path, Query};
use super::keywords::{Keyword, Word};
use super::search::{Listing, Way};
use super::shapes::{Bounds, Id, List, Page, Results, Search, each};
use super::{Answer, AppState};
use crate::app::App;
use crate::background::Wake;
use crate::failure::{Code, Failure};

const MAX_ROUND: usize = 1000;
/// Each takes a pass of the model.
const MAX_BOXES: usize = 50;

/// The saved searches.
#[utoipa::path(get, path = "/api/searches", tag = "feedback",
    responses((status = OK, description = "The newest first", body = inline(List<Search>))))]
pub(super) async fn list_searches(State(app): AppState) -> Answer<List<Search>> {
    app.answer(|app| Ok(List { items: each(app.library().searches()?) })).await
}

#[derive(Deserialize, ToSchema)]
pub(super) struct NewSearch {
    #[schema(max_length = 4096)]
    query: String,
    /// One is made up if none is given. An earlier search of this name is kept as NAME~1 if it has judgements.
    #[schema(min_length = 1, max_length = 100)]
    name: Option<String>,
    #[serde(flatten)]
    way: Way,
}

/// Save a search, so that its hits can be judged.
#[utoipa::path(post, path = "/api/searches", tag = "feedback", request_body = NewSearch,
    responses((status = CREATED, description = "The search", body = Search)))]
pub(super) async fn save_search(
    State(app): AppState,
    Body(new): Body<NewSearch>,
) -> Result<(StatusCode, Json<Search>), Failure> {
    let search = app.answer(move |app| {
        let (query, searcher) = (app.library().parse(&new.query)?, app.searcher()?);
        let (search, _) = searcher.save(new.name.as_deref(), &query, &new.way.options())?;
        Ok(app.library().search_numbered(search.id())?.into())
    });
    Ok((StatusCode::CREATED, search.await?))
}

/// One saved search.
#[utoipa::path(get, path = "/api/searches/{id}", tag = "feedback", params(("id" = i64, Path)),
    responses((status = OK, description = "The search", body = Search)))]
pub(super) async fn saved_search(State(app): AppState, Path(id): Path<i64>) -> Answer<Search> {
    app.answer(move |app| Ok(app.library().search_numbered(id)?.into())).await
}

/// Forget a saved search and all that it taught. Keywords made from it stay.
#[utoipa::path(delete, path = "/api/searches/{id}", tag = "feedback", params(("id" = i64, Path)),
    responses((status = NO_CONTENT, description = "It is gone")))]
pub(super) async fn remove_search(State(app): AppState, Path(id): Path<i64>) -> Result<StatusCode, Failure> {
    let removal = app.answer(move |app| {
        app.library().remove_search(id)?;
        app.wake(Wake::Log);
        Ok(())
    });
    removal.await.map(|_| StatusCode::NO_CONTENT)
}

/// The hits after `change`, which is not begun unless they can be listed.
fn hits_after(
    app: &App,
    id: i64,
    (paging, listing): (Paging, Listing),
    change: impl FnOnce(&SavedSearch) -> engine::Result<()>,
) -> Result<Results, Failure> {
    let searcher = app.searcher()?;
    let mut search = searcher.saved(id)?;
    let options @ SearchOptions { offset, .. } = listing.options(&paging, search.options)?;
    search.options = options;
    change(&search)?;
    Ok(Results::new(search.results()?, offset, Some(app.library().search_numbered(id)?.into())))
}

/// The hits of a saved search, under all its judgements.
#[utoipa::path(get, path = "/api/searches/{id}/hits", tag = "feedback", params(("id" = i64, Path), Paging, Listing),
    responses((status = OK, description = "The hits", body = Results)))]
pub(super) async fn hits(
    State(app): AppState,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
    Query(listing): Query<Listing>,
) -> Answer<Results> {
    app.answer(move |app| hits_after(app, id, (paging, listing), |_| Ok(()))).await
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Judgement {
    photo: Id,
    /// Null withdraws an earlier one.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(value_type = Option<input::Verdict>, required)]
    judgement: Option<engine::Verdict>,
    /// Where the thing is, or what was mistaken for it: a region's number, or else a box.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1)]
    region: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#box: Option<Bounds>,
}

impl TryFrom<Judgement> for engine::Judgement {
    type Error = Failure;

    fn try_from(judgement: Judgement) -> Result<Self, Failure> {
        let part = match (judgement.region, judgement.r#box.map(|Bounds(edges)| Rect::new(edges))) {
            (None, None) => Part::Whole,
            (Some(number), None) => Part::Region(number),
            (None, Some(Some(rect))) => Part::Box(rect),
            _ => {
                return Err(Failure::new(
                    Code::Invalid,
                    "give a region, or a box within 0 to 1 that has an area",
                ));
            }
        };
        Ok(Self { photo: PhotoName::Id(judgement.photo.0), part, verdict: judgement.judgement })
    }
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Round {
    /// Of which 50 may have a box.
    #[schema(min_items = 1, max_items = 1000)]
    judgements: Vec<Judgement>,
}

/// Log one round of judgements: all of them, or on an error none. They are on disk before the answer is sent.
#[utoipa::path(post, path = "/api/searches/{id}/judgements", tag = "feedback",
    params(("id" = i64, Path), Paging, Listing), request_body = Round,
    responses((status = OK, description = "The new hits", body = Results)))]
pub(super) async fn judge(
    State(app): AppState,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
    Query(listing): Query<Listing>,
    Body(Round { judgements }): Body<Round>,
) -> Answer<Results> {
    let boxes = judgements.iter().filter(|judgement| judgement.r#box.is_some()).count();
    if !(1..=MAX_ROUND).contains(&judgements.len()) || boxes > MAX_BOXES {
        let message =
            format!("a round has from 1 to {MAX_ROUND} judgements, of which {MAX_BOXES} may have a box");
        return Err(Failure::new(Code::Invalid, message));
    }
    let round: Vec<engine::Judgement> =
        judgements.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
    app.answer(move |app| {
        hits_after(app, id, (paging, listing), |search| search.judge(&round)).inspect(|_| app.wake(Wake::Log))
    })
    .await
}

/// The judgements that stand. One on a region is listed with that region's box.
#[utoipa::path(get, path = "/api/searches/{id}/judgements", tag = "feedback", params(("id" = i64, Path), Paging),
    responses((status = OK, description = "The oldest first", body = inline(Page<Judgement>))))]
pub(super) async fn list_judgements(
    State(app): AppState,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
) -> Answer<Page<Judgement>> {
    app.answer(move |app| {
        let shape = |(photo, engine::Judgement { part, verdict, .. })| {
            let r#box = if let Part::Box(rect) = part { Some(rect.into()) } else { None };
            Judgement { photo: Id(photo), judgement: verdict, region: None, r#box }
        };
        Ok(Page::of(app.library().judgements(id)?, paging.range()?, shape))
    })
    .await
}

/// Take back the last round.
#[utoipa::path(post, path = "/api/searches/{id}/undo", tag = "feedback", params(("id" = i64, Path), Paging, Listing),
    responses((status = OK, description = "The new hits", body = Results)))]
pub(super) async fn undo(
    State(app): AppState,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
    Query(listing): Query<Listing>,
) -> Answer<Results> {
    app.answer(move |app| hits_after(app, id, (paging, listing), |search| search.undo().map(drop))).await
}

/// Add what a search has been taught to a keyword, new or not.
#[utoipa::path(post, path = "/api/searches/{id}/keyword", tag = "feedback", params(("id" = i64, Path)), request_body = Word,
    responses((status = OK, description = "The keyword", body = Keyword)))]
pub(super) async fn make_keyword(
    State(app): AppState,
    Path(id): Path<i64>,
    Body(Word { word }): Body<Word>,
) -> Answer<Keyword> {
    app.answer(move |app| Ok(Keyword::new(&app.library(), app.searcher()?.saved(id)?.make_keyword(&word)?)))
        .await
}
