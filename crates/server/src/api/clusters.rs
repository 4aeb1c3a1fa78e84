//! The trees, the semantic clusters and the outlier groups.

use axum::extract::State;
use findspot_engine::{self as engine, Error};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::input::{self, Paging, Path, Query};
use super::shapes::{Hit, List, each};
use super::{Answer, AppState};

#[derive(Serialize, ToSchema)]
pub(super) struct Cluster {
    /// What `cluster:` takes.
    id: u32,
    #[schema(value_type = input::Shelf)]
    shelf: engine::Shelf,
    /// Its regions, or in the photo tree its photos.
    size: usize,
    photos: usize,
    children: usize,
    /// Words that fit it, the best first, if the extractor reads text.
    names: Vec<&'static str>,
    /// For a semantic cluster, the term that it was learnt from.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    term: Option<String>,
    representative: Hit,
}

impl From<engine::Cluster> for Cluster {
    fn from(cluster: engine::Cluster) -> Self {
        let engine::Cluster { id, shelf, size, photos, children, names, term, representative, .. } = cluster;
        Self { id, shelf, size, photos, children, names, term, representative: representative.into() }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Shelved {
    #[param(value_type = Option<input::Shelf>)]
    shelf: Option<engine::Shelf>,
}

/// The clusters of a family, by default the region tree. For a tree, those at its top.
#[utoipa::path(get, path = "/api/clusters", tag = "clusters", params(Shelved, Paging),
    responses((status = OK, description = "The largest first, or the most unusual", body = inline(List<Cluster>))))]
pub(super) async fn list_clusters(
    State(app): AppState,
    Query(Shelved { shelf }): Query<Shelved>,
    Query(paging): Query<Paging>,
) -> Answer<List<Cluster>> {
    let (shelf, range) = (shelf.unwrap_or(engine::Shelf::Regions), paging.range()?);
    app.answer(move |app| {
        let clusters = app.if_any_photos(|searcher| searcher.clusters(shelf, range.end))?;
        Ok(List { items: clusters.into_iter().skip(range.start).map(Into::into).collect() })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Family {
    cluster: Cluster,
    /// From the top down.
    ancestors: Vec<Cluster>,
    /// The largest first.
    children: Vec<Cluster>,
}

/// One cluster, with those above and below it.
#[utoipa::path(get, path = "/api/clusters/{id}", tag = "clusters", params(("id" = u32, Path)),
    responses((status = OK, description = "The cluster", body = Family)))]
pub(super) async fn cluster(State(app): AppState, Path(id): Path<u32>) -> Answer<Family> {
    app.answer(move |app| {
        let searcher = app.searcher()?;
        let mut ancestors: Vec<Cluster> = each(searcher.lineage(id)?);
        let cluster = ancestors.pop().ok_or(Error::RetiredCluster(id))?;
        Ok(Family { cluster, ancestors, children: each(searcher.children(id)?) })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Members {
    hits: Vec<Hit>,
    has_more: bool,
}

/// The photos with a member in a cluster.
#[utoipa::path(get, path = "/api/clusters/{id}/members", tag = "clusters", params(("id" = u32, Path), Paging),
    responses((status = OK, description = "The most typical first", body = Members)))]
pub(super) async fn members(
    State(app): AppState,
    Path(id): Path<u32>,
    Query(paging): Query<Paging>,
) -> Answer<Members> {
    let range = paging.range()?;
    app.answer(move |app| {
        let mut hits = app.searcher()?.members(id, range.start, range.len() + 1)?;
        let has_more = hits.len() > range.len();
        hits.truncate(range.len());
        Ok(Members { hits: each(hits), has_more })
    })
    .await
}
