//! Photos, their regions and their pictures.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderName, header};
use axum::response::IntoResponse;
use findspot_engine::{MAX_UPLOAD_BYTES, PhotoName, path_to_text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::input::{self, Paging, Path, Query};
use super::shapes::{Bounds, Id, List, Outline, Photo, each};
use super::{Answer, AppState};
use crate::app::Lane;
use crate::failure::{Code, Failure};
use crate::page::IMMUTABLE;

/// A file's bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes bodies")]
pub(super) struct File(Vec<u8>);

#[derive(Default, Serialize, ToSchema)]
pub(super) struct Photos {
    total: usize,
    /// Offsets hold for one revision.
    revision: i64,
    items: Vec<Photo>,
}

/// The library's photos.
#[utoipa::path(get, path = "/api/photos", tag = "photos", params(Paging),
    responses((status = OK, description = "The newest first", body = Photos)))]
pub(super) async fn list_photos(State(app): AppState, Query(paging): Query<Paging>) -> Answer<Photos> {
    let range = paging.range()?;
    app.answer(move |app| {
        let photos = app.if_any_photos(|searcher| {
            let items = each(searcher.photos(range.start, range.len())?);
            Ok(Some(Photos { total: searcher.photo_count(), revision: searcher.revision(), items }))
        })?;
        Ok(photos.unwrap_or(Photos { revision: app.library().revision()?, ..Photos::default() }))
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Month {
    #[schema(example = "2024-05")]
    month: String,
    count: usize,
}

/// How many photos each month has.
#[utoipa::path(get, path = "/api/timeline", tag = "photos",
    responses((status = OK, description = "The newest first", body = inline(List<Month>))))]
pub(super) async fn timeline(State(app): AppState) -> Answer<List<Month>> {
    app.answer(|app| {
        let shape = |((year, month), count)| Month { month: format!("{year:04}-{month:02}"), count };
        Ok(List { items: app.if_any_photos(|searcher| searcher.months())?.into_iter().map(shape).collect() })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct PhotoDetails {
    #[serde(flatten)]
    photo: Photo,
    /// Its files; none for an upload.
    paths: Vec<String>,
    /// Whether none of them can be reached now.
    offline: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    bytes: Option<u64>,
}

/// One photo, of the library or uploaded.
#[utoipa::path(get, path = "/api/photos/{id}", tag = "photos", params(("id" = Id, Path)),
    responses((status = OK, description = "The photo", body = PhotoDetails)))]
pub(super) async fn photo(State(app): AppState, Path(Id(id)): Path<Id>) -> Answer<PhotoDetails> {
    app.answer(move |app| {
        let (photo, paths) = (app.library().photo(id)?.into(), app.library().paths_of(id)?);
        let bytes = paths.iter().find_map(|path| path.metadata().ok()).map(|file| file.len());
        let offline = bytes.is_none() && !paths.is_empty();
        Ok(PhotoDetails { photo, paths: paths.iter().map(path_to_text).collect(), offline, bytes })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Region {
    /// From 1.
    id: usize,
    r#box: Bounds,
    /// The share of the photo that it covers.
    area: f32,
    outline: Outline,
}

/// A photo's regions, with outlines that follow its edges.
#[utoipa::path(get, path = "/api/photos/{id}/regions", tag = "photos", params(("id" = Id, Path)),
    responses((status = OK, description = "The largest first", body = inline(List<Region>))))]
pub(super) async fn regions(State(app): AppState, Path(Id(id)): Path<Id>) -> Answer<List<Region>> {
    let outlines = app.run(Lane::Pictures, move |app| {
        let masks = app.library().regions(&PhotoName::Id(id))?;
        let each: Vec<Vec<usize>> = (1..=masks.len()).map(|number| vec![number]).collect();
        Ok(masks.into_iter().zip(app.library().outlines(&PhotoName::Id(id), &each)?))
    });
    let regions = outlines.await?.zip(1..).map(|((mask, rings), id)| Region {
        id,
        r#box: mask.bounds().into(),
        area: mask.area(),
        outline: rings.into(),
    });
    Ok(Json(List { items: regions.collect() }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Group {
    /// Their numbers, between commas.
    #[param(pattern = "^[0-9]{1,3}(,[0-9]{1,3}){0,254}$", example = "1,3")]
    regions: String,
}

/// One outline around several of a photo's regions.
#[utoipa::path(get, path = "/api/photos/{id}/outline", tag = "photos", params(("id" = Id, Path), Group),
    responses((status = OK, description = "It follows the photo's edges", body = Outline)))]
pub(super) async fn outline(
    State(app): AppState,
    Path(Id(id)): Path<Id>,
    Query(group): Query<Group>,
) -> Answer<Outline> {
    let numbers = group.regions.split(',').take(255).map(str::parse).collect::<Result<_, _>>();
    let numbers = numbers.map_err(|_| Failure::new(Code::Invalid, "expected numbers between commas"))?;
    let outlines =
        app.run(Lane::Pictures, move |app| Ok(app.library().outlines(&PhotoName::Id(id), &[numbers])?));
    Ok(Json(outlines.await?.concat().into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Sizing {
    #[serde(default)]
    #[param(value_type = Option<input::Size>)]
    size: findspot_engine::Size,
}

/// A photo of any format as an upright sRGB JPEG.
#[utoipa::path(get, path = "/api/photos/{id}/image", tag = "photos", params(("id" = Id, Path), Sizing),
    responses((status = OK, description = "The picture", content_type = "image/jpeg", body = File)))]
pub(super) async fn image(
    State(app): AppState,
    Path(Id(id)): Path<Id>,
    Query(Sizing { size }): Query<Sizing>,
) -> Result<impl IntoResponse, Failure> {
    let jpeg = app
        .run(Lane::Pictures, move |app| Ok(app.library().thumbnail(id, size, app.thumbnail_bytes)?))
        .await?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, IMMUTABLE)], jpeg))
}

/// Has a browser save the answer under `name`, whatever characters that holds.
pub(super) fn attachment(name: &str) -> (HeaderName, String) {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    (
        header::CONTENT_DISPOSITION,
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, RESERVED)),
    )
}

/// A photo's file as it is.
#[utoipa::path(get, path = "/api/photos/{id}/original", tag = "photos", params(("id" = Id, Path)),
    responses((status = OK, description = "The file", content_type = "image/*", body = File)))]
pub(super) async fn original(
    State(app): AppState,
    Path(Id(id)): Path<Id>,
) -> Result<impl IntoResponse, Failure> {
    let file = app.run(Lane::Pictures, move |app| Ok(app.library().original(id)?)).await?;
    let name = attachment(&path_to_text(file.path.file_name().unwrap_or_default()));
    Ok(([(header::CONTENT_TYPE, file.media_type.to_owned()), name], file.bytes))
}

/// Bring a photo from outside, of up to 100 MiB. It is not added to the library, but its id works as any other does.
#[utoipa::path(post, path = "/api/uploads", tag = "photos",
    request_body(content_type = "application/octet-stream", content = File),
    responses((status = OK, description = "The photo", body = Photo)))]
pub(super) async fn upload(State(app): AppState, request: Request) -> Answer<Photo> {
    let length =
        request.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if length > Some(MAX_UPLOAD_BYTES) {
        return Err(Failure::new(Code::TooLarge, super::body_limits()));
    }
    let bytes = Bytes::from_request(request, &()).await?;
    app.run(Lane::Pictures, move |app| Ok(Json(app.library().upload(bytes.into())?.into()))).await
}
