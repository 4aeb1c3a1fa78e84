//! What several routes answer with.

use findspot_engine::{self as engine, ContentId, Rect, Ring, path_to_text};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The start of a photo's content hash.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, pattern = "^[0-9a-f]{16}$")]
pub(super) struct Id(pub ContentId);

/// Left, top, right and bottom, in fractions of the upright photo.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Box, value_type = Vec<f32>)]
pub(super) struct Bounds(pub [f32; 4]);

impl From<Rect> for Bounds {
    fn from(rect: Rect) -> Self {
        Self(rect.into())
    }
}

/// Closed rings, each as x, y, x, y… in fractions of the upright photo, to be filled by the even-odd rule.
#[derive(Serialize, ToSchema)]
pub(super) struct Outline(Vec<Vec<f32>>);

impl From<Vec<Ring>> for Outline {
    fn from(rings: Vec<Ring>) -> Self {
        let rounded =
            |ring: &Ring| ring.as_flattened().iter().map(|value| (value * 1e3).round() / 1e3).collect();
        Self(rings.iter().map(rounded).collect())
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Photo {
    id: Id,
    /// Of one of its files.
    name: String,
    width: u32,
    height: u32,
    /// On the camera's clock, or else its file's.
    #[schema(example = "2024-05-31T12:00:00")]
    date: String,
}

impl From<engine::Photo> for Photo {
    fn from(engine::Photo { id, name, size: (width, height), date }: engine::Photo) -> Self {
        Self { id: Id(id), name, width, height, date: date.to_string() }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Hit {
    photo: Photo,
    path: String,
    /// From 0 to 1.
    score: f32,
    is_match: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<super::input::Verdict>, nullable = false)]
    judgement: Option<engine::Verdict>,
    /// Where it met each positive term.
    regions: Vec<HitRegion>,
    /// Near-copies, and shots of the same burst.
    #[schema(no_recursion)]
    stack: Vec<Hit>,
}

#[derive(Serialize, ToSchema)]
struct HitRegion {
    /// From 1.
    id: usize,
    r#box: Bounds,
    term: String,
    /// It, and the regions that meet the term nearly as well.
    extent: Extent,
}

#[derive(Serialize, ToSchema)]
struct Extent {
    regions: Vec<usize>,
    r#box: Bounds,
    /// Coarse; `/photos/{id}/outline` has a finer one.
    outline: Outline,
}

impl From<engine::Hit> for Hit {
    fn from(hit: engine::Hit) -> Self {
        let region = |engine::HitRegion { id, bounds, term, extent: regions }| {
            let mask = engine::Mask::union(regions.iter().map(|number| &hit.masks[number - 1]));
            let extent = Extent { regions, r#box: mask.bounds().into(), outline: mask.rings().into() };
            HitRegion { id, r#box: bounds.into(), term, extent }
        };
        Self {
            photo: hit.photo.into(),
            path: path_to_text(&hit.path),
            score: hit.score,
            is_match: hit.is_match,
            judgement: hit.judgement,
            regions: hit.regions.into_iter().map(region).collect(),
            stack: each(hit.stack),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Results {
    /// The best first, on past the matches. Yeses come first and noes last.
    hits: Vec<Hit>,
    offset: usize,
    has_more: bool,
    /// Photos that match, in stacks or not.
    matches: usize,
    /// Whether there may be more than that, which a search of a large library has not counted.
    more_matches: bool,
    /// Photos in the library.
    photos: usize,
    /// Photos that were compared with the query.
    searched: usize,
    /// Earlier searches whose judgements shaped this answer.
    recalled: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    search: Option<Search>,
}

impl Results {
    pub fn new(results: engine::Results, offset: usize, search: Option<Search>) -> Self {
        let engine::Results { hits, has_more, matches, more_matches, searched, photos, recalled } = results;
        // Tracing their outlines takes as long as finding them.
        Self {
            hits: hits.into_par_iter().map(Hit::from).collect(),
            offset,
            has_more,
            matches,
            more_matches,
            photos,
            searched,
            recalled,
            search,
        }
    }
}

/// A saved search.
#[derive(Serialize, ToSchema)]
pub(super) struct Search {
    id: i64,
    /// What the command line calls it.
    name: String,
    query: String,
    yes: usize,
    no: usize,
}

impl From<engine::SearchSummary> for Search {
    fn from(engine::SearchSummary { id, name, query, yes, no }: engine::SearchSummary) -> Self {
        Self { id, name, query, yes, no }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct List<T> {
    pub items: Vec<T>,
}

/// A stretch of a longer list.
#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    total: usize,
    items: Vec<T>,
}

impl<T> Page<T> {
    pub fn of<A>(all: Vec<A>, range: std::ops::Range<usize>, shape: impl FnMut(A) -> T) -> Self {
        Self {
            total: all.len(),
            items: all.into_iter().take(range.end).skip(range.start).map(shape).collect(),
        }
    }
}

pub(super) fn each<T>(items: Vec<impl Into<T>>) -> Vec<T> {
    items.into_iter().map(Into::into).collect()
}
