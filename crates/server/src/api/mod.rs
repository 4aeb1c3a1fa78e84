//! The routes under `/api`, one file for each kind of thing. None holds search logic.

mod chips;
mod clusters;
mod export;
mod input;
mod keywords;
mod library;
mod photos;
mod search;
mod searches;
mod shapes;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Json, Router};
use findspot_engine::MAX_UPLOAD_BYTES;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;
use crate::failure::{Code, Failure};

const MAX_JSON_BYTES: usize = 1 << 20;

type AppState = axum::extract::State<Arc<App>>;
type Answer<T> = Result<Json<T>, Failure>;

#[derive(OpenApi)]
#[openapi(
    info(title = "findspot", description = "Search a library of photos by region, box, text and keyword."),
    components(schemas(Failure, shapes::Id, input::Size, input::Via, input::Shelf, export::Format))
)]
struct Description;

pub(crate) fn holds(path: &str) -> bool {
    path == "/api" || path.starts_with("/api/")
}

pub(crate) fn body_limits() -> String {
    format!(
        "an upload has at most {} MiB, and any other body {} MiB",
        MAX_UPLOAD_BYTES >> 20,
        MAX_JSON_BYTES >> 20
    )
}

pub(crate) fn router() -> Router<Arc<App>> {
    let (router, description) = routes();
    router.route("/api/openapi.json", get(async move || Json(description))).method_not_allowed_fallback(
        async || Failure::new(Code::WrongMethod, "this path does not take that method"),
    )
}

fn routes() -> (Router<Arc<App>>, openapi::OpenApi) {
    let uploads =
        OpenApiRouter::new().routes(routes!(photos::upload)).layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES));
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(library::activity))
        .routes(routes!(library::status))
        .routes(routes!(library::skipped))
        .routes(routes!(library::rescan))
        .routes(routes!(photos::list_photos))
        .routes(routes!(photos::timeline))
        .routes(routes!(photos::photo))
        .routes(routes!(photos::regions))
        .routes(routes!(photos::outline))
        .routes(routes!(photos::image))
        .routes(routes!(photos::original))
        .routes(routes!(chips::parse))
        .routes(routes!(search::search))
        .routes(routes!(export::export))
        .routes(routes!(searches::list_searches, searches::save_search))
        .routes(routes!(searches::saved_search, searches::remove_search))
        .routes(routes!(searches::hits))
        .routes(routes!(searches::list_judgements, searches::judge))
        .routes(routes!(searches::undo))
        .routes(routes!(searches::make_keyword))
        .routes(routes!(
            keywords::list_keywords,
            keywords::add_keyword,
            keywords::rename_keyword,
            keywords::remove_keyword
        ))
        .routes(routes!(clusters::list_clusters))
        .routes(routes!(clusters::cluster))
        .routes(routes!(clusters::members))
        .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
        .merge(uploads)
        .split_for_parts();
    complete(&mut description);
    (router, description)
}

/// Adds what holds for every operation.
fn complete(description: &mut openapi::OpenApi) {
    let failure = ResponseBuilder::new()
        .description("The request cannot be met")
        .content("application/json", Content::new(Some(Ref::from_schema_name("Failure"))))
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("4XX".into(), failure.clone().into());
        }
    }
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description.security =
        Some(vec![SecurityRequirement::default(), SecurityRequirement::new("token", [""; 0])]);
    description.info.license = None;
    description.info.contact = None;
}

#[cfg(test)]
mod tests {
    /// The page's types are generated from that file.
    #[test]
    fn the_committed_description_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json");
        let current = super::routes().1.to_pretty_json().unwrap() + "\n";
        if std::env::var_os("UPDATE_OPENAPI").is_some() {
            std::fs::write(path, &current).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == current, "run this test with UPDATE_OPENAPI=1");
    }
}
