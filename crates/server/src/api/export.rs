//! Every match as a file.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use findspot_engine::{CocoOptions, Hit, Limit, SearchOptions, Verdict, path_to_text};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::AppState;
use super::input::Query;
use super::photos::attachment;
use super::search::Way;
use crate::app::Lane;
use crate::failure::{Code, Failure};

const COLUMNS: [&str; 13] =
    ["rank", "path", "name", "id", "score", "judgement", "date", "width", "height", "x0", "y0", "x1", "y1"];
/// Without it, spreadsheets guess at the encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `list` has a path on each line, and `list0` ends each with a NUL, which is safe for any name.
/// `coco` is JSON with the outlines, as `findspot export coco` writes it.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    #[default]
    Csv,
    List,
    List0,
    Coco,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// A query, unless `search` is given.
    #[param(max_length = 4096)]
    q: Option<String>,
    /// A saved search.
    search: Option<i64>,
    format: Option<Format>,
}

/// Every match of a query or of a saved search.
#[utoipa::path(get, path = "/api/export", tag = "search", params(Wanted, Way),
    responses((status = OK, description = "The best first", content((String = "text/csv"), (String = "text/plain"), (Object = "application/json")))))]
pub(super) async fn export(
    State(app): AppState,
    Query(wanted): Query<Wanted>,
    Query(way): Query<Way>,
) -> Result<impl IntoResponse, Failure> {
    let (limit, format) = (Limit::Matches(usize::MAX), wanted.format.unwrap_or_default());
    if wanted.search.is_none() && wanted.q.is_none() {
        return Err(Failure::new(Code::Invalid, "give q or search"));
    }
    let file = app.run(Lane::Answers, move |app| {
        let searcher = app.searcher()?;
        let hits = || match (wanted.search, &wanted.q) {
            (Some(id), _) => {
                let mut search = searcher.saved(id)?;
                search.options.limit = limit;
                search.results()
            }
            (None, q) => {
                let query = app.library().parse(q.as_deref().unwrap_or_default())?;
                searcher.search(&query, &SearchOptions { limit, ..way.options() })
            }
        };
        match format {
            Format::Csv => table(&hits()?.hits).map_err(Failure::internal),
            Format::List => Ok(list(&hits()?.hits, b'\n')),
            Format::List0 => Ok(list(&hits()?.hits, 0)),
            Format::Coco => {
                let mut options = CocoOptions { way: way.options(), ..CocoOptions::default() };
                match wanted.search {
                    Some(id) => options.searches.push(app.library().search_numbered(id)?.name),
                    None => options.queries.extend(wanted.q),
                }
                serde_json::to_vec(&searcher.coco(&options, &mut |_, _| ())?).map_err(Failure::internal)
            }
        }
    });
    let (kind, name) = match format {
        Format::Csv => ("text/csv; charset=utf-8", "matches.csv"),
        Format::List | Format::List0 => ("text/plain; charset=utf-8", "matches.txt"),
        Format::Coco => ("application/json", "matches.json"),
    };
    Ok(([(header::CONTENT_TYPE, kind.to_owned()), attachment(name)], file.await?))
}

fn list(hits: &[Hit], end: u8) -> Vec<u8> {
    hits.iter().flat_map(|hit| hit.path.as_os_str().as_encoded_bytes().iter().copied().chain([end])).collect()
}

fn table(hits: &[Hit]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut writer = csv::WriterBuilder::new();
    writer.quote_style(csv::QuoteStyle::NonNumeric).terminator(csv::Terminator::CRLF);
    let mut table = writer.from_writer(Vec::from(BYTE_ORDER_MARK));
    table.write_record(COLUMNS)?;
    for (hit, rank) in hits.iter().zip(1..) {
        let (photo, name) = (&hit.photo, hit.path.file_name().unwrap_or_default());
        let judgement = hit.judgement.map(|verdict| if verdict == Verdict::Yes { "yes" } else { "no" });
        let edges: Option<[f32; 4]> = hit.regions.first().map(|region| region.bounds.into());
        table.serialize((
            rank,
            inert(path_to_text(&hit.path)),
            inert(path_to_text(name)),
            // Bare, some ids would be taken for numbers.
            format!("id:{}", photo.id),
            format!("{:.3}", hit.score),
            judgement,
            photo.date.strftime("%F %T").to_string(),
            photo.size,
            [0, 1, 2, 3].map(|edge| edges.map(|edges| edges[edge])),
        ))?;
    }
    Ok(table.into_inner()?)
}

/// Text that a spreadsheet would run as a formula gets an apostrophe before it.
fn inert(text: String) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || text.starts_with(['\t', '\r', '\n']) { format!("'{text}") } else { text }
}
