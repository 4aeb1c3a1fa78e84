//! The web app's files, which `web/` builds into `bundle/`.

use axum::http::{Method, Uri, header};
use axum::response::{IntoResponse, Response};

use crate::failure::{Code, Failure};

/// For what is named by its content.
pub(crate) const IMMUTABLE: &str = "private, max-age=31536000, immutable";

#[derive(rust_embed::Embed)]
#[folder = "bundle"]
struct Bundle;

/// The page finds its view from the path, so a path that is no file gets the page.
pub(crate) async fn file(method: Method, uri: Uri) -> Result<Response, Failure> {
    let path = uri.path().trim_start_matches('/');
    let is_asset = path.starts_with("assets/");
    let name = Bundle::iter().find(|name| name == path).or((!is_asset).then_some("index.html".into()));
    let is_for_page = matches!(method, Method::GET | Method::HEAD) && !crate::api::holds(uri.path());
    let file = name.filter(|_| is_for_page).and_then(|name| Bundle::get(&name));
    let file = file
        .ok_or_else(|| Failure::new(Code::NotFound, "there is no such path; /api/openapi.json lists them"))?;
    let caching = if is_asset { IMMUTABLE } else { "no-cache" };
    Ok(([(header::CONTENT_TYPE, file.metadata.mimetype()), (header::CACHE_CONTROL, caching)], file.data)
        .into_response())
}
