//! The state of the library.

use axum::extract::State;
use axum::http::StatusCode;
use findspot_engine::{Searcher, path_to_text};
use serde::Serialize;
use utoipa::ToSchema;

use super::input::{Paging, Query};
use super::shapes::Page;
use super::{Answer, AppState};
use crate::activity::Progress;
use crate::background::Wake;

#[derive(Serialize, ToSchema)]
pub(super) struct Activity {
    #[serde(flatten)]
    progress: Progress,
    photos: usize,
    /// Changes whenever the photos or the trees do.
    revision: i64,
    /// Whether the library's extractor can search by words.
    reads_text: bool,
}

/// What goes on behind the page. Cheap enough to poll.
#[utoipa::path(get, path = "/api/activity", tag = "library", responses((status = OK, description = "Now", body = Activity)))]
pub(super) async fn activity(State(app): AppState) -> Answer<Activity> {
    app.answer(|app| {
        // In this order, so that a client that sees the work end also sees all that it did.
        let (progress, library) = (app.activity.progress(), app.library());
        let held =
            app.if_any_photos(|searcher: &Searcher| Ok(Some((searcher.photo_count(), searcher.revision()))))?;
        let (photos, revision) = held.unwrap_or((0, library.revision()?));
        Ok(Activity { progress, photos, revision, reads_text: library.features().vocabulary().is_some() })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Status {
    /// Its folder.
    library: String,
    /// Its extractor.
    features: &'static str,
    /// Distinct contents.
    photos: usize,
    files: usize,
    regions: usize,
    /// Photos whose every file lies in an offline folder.
    offline: usize,
    /// Images that could not be read.
    skipped: usize,
    /// On disk, without thumbnails.
    bytes: u64,
    folders: Vec<Folder>,
    excluded: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Folder {
    path: String,
    offline: bool,
}

/// What the library holds.
#[utoipa::path(get, path = "/api/status", tag = "library", responses((status = OK, description = "Counts", body = Status)))]
pub(super) async fn status(State(app): AppState) -> Answer<Status> {
    app.answer(|app| {
        let status = app.library().status()?;
        let folders = status
            .folders
            .iter()
            .map(|folder| Folder { path: path_to_text(&folder.path), offline: folder.offline });
        Ok(Status {
            library: path_to_text(&status.library),
            features: status.features,
            photos: status.photos,
            files: status.files,
            regions: status.regions,
            offline: status.offline,
            skipped: status.skipped,
            bytes: status.bytes,
            folders: folders.collect(),
            excluded: status.excluded.iter().map(path_to_text).collect(),
        })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Skipped {
    path: String,
    cause: String,
}

/// The images that could not be read.
#[utoipa::path(get, path = "/api/skipped", tag = "library", params(Paging),
    responses((status = OK, description = "By path", body = inline(Page<Skipped>))))]
pub(super) async fn skipped(State(app): AppState, Query(paging): Query<Paging>) -> Answer<Page<Skipped>> {
    app.answer(move |app| {
        let shape =
            |file: findspot_engine::Skipped| Skipped { path: path_to_text(&file.path), cause: file.cause };
        Ok(Page::of(app.library().skipped()?, paging.range()?, shape))
    })
    .await
}

/// Look for changes in the folders now.
#[utoipa::path(post, path = "/api/rescan", tag = "library", responses((status = NO_CONTENT, description = "It will start shortly")))]
pub(super) async fn rescan(State(app): AppState) -> StatusCode {
    app.wake(Wake::Files);
    StatusCode::NO_CONTENT
}
