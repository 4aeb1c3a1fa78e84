//! What a search takes and gives.

use std::path::PathBuf;

use findspot_vision::{Mask, Rect};
use serde::{Deserialize, Serialize};

use crate::{Learner, Photo, Verdict, paths};

/// Where a list of hits ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// Where matches end, and after this many at most.
    Matches(usize),
    /// After this many, matches or not.
    Top(usize),
}

impl Default for Limit {
    fn default() -> Self {
        Self::Matches(30)
    }
}

/// The way to the hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Via {
    /// The best way for this library. In a large one, only the photos that its codes single out are scored.
    #[default]
    Auto,
    /// Every photo, by the calibrated scores of all terms.
    Exact,
    /// The microclusters around each term, by the same scores.
    Buckets,
    /// Each term stands for the photos with a region in its nearest cluster.
    RegionTree,
    /// The cluster of photos that is nearest to the query.
    ImageTree,
}

/// How to search. A saved search keeps these, but for which hits to list.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SearchOptions {
    /// Where the hits end.
    #[serde(skip)]
    pub limit: Limit,
    /// The hits to pass over before the first that is listed.
    #[serde(skip)]
    pub offset: usize,
    /// Folds near-copies and bursts, so that each counts as one hit.
    #[serde(skip)]
    pub stacked: bool,
    /// Works out the [extent](HitRegion::extent) of each hit.
    #[serde(skip)]
    pub with_extents: bool,
    /// Leaves out the photos that this search has judged.
    #[serde(skip)]
    pub only_unjudged: bool,
    /// Keeps the judgements of other searches out of this one.
    pub no_memory: bool,
    /// What learns from judgements.
    pub learner: Learner,
    /// Which photos are searched, and how they are ranked.
    pub via: Via,
}

/// The answer to a query.
#[derive(Debug)]
pub struct Results {
    /// The best first.
    pub hits: Vec<Hit>,
    /// Whether more follow within the limit's kind: more matches, or more photos.
    pub has_more: bool,
    /// Photos that match, listed or not. Through a tree, all that it leads to.
    pub matches: usize,
    /// Whether `matches` counts only those among the photos searched, and there may be more.
    pub more_matches: bool,
    /// Photos that were compared with the query.
    pub searched: usize,
    /// Photos in the library.
    pub photos: usize,
    /// Earlier searches whose judgements shaped this answer.
    pub recalled: usize,
}

/// A photo that a search found.
#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    /// The photo's file, as an absolute path.
    #[serde(flatten, serialize_with = "paths::serialize_exactly")]
    pub path: PathBuf,
    /// Its id, size and date.
    #[serde(rename = "id", serialize_with = "id_of")]
    pub photo: Photo,
    /// From 0 to 1. A match has at least 0.5.
    pub score: f32,
    /// Whether it lies before the place where matches end.
    #[serde(skip)]
    pub is_match: bool,
    /// The region that met each positive term, in the query's order.
    pub regions: Vec<HitRegion>,
    /// What this search was told of the photo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Verdict>,
    /// Other files with the same content.
    #[serde(serialize_with = "paths::serialize_all", skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<PathBuf>,
    /// All of the photo's regions, which its outlines depend on.
    #[serde(skip)]
    pub masks: Vec<Mask>,
    /// The hits that are folded under it.
    #[serde(skip)]
    pub stack: Vec<Hit>,
}

fn id_of<S: serde::Serializer>(photo: &Photo, serializer: S) -> Result<S::Ok, S::Error> {
    photo.id.serialize(serializer)
}

/// Where a photo met a term.
#[derive(Clone, Debug, Serialize)]
pub struct HitRegion {
    /// The region's number in its photo, from one.
    pub id: usize,
    /// The box around it.
    #[serde(rename = "box")]
    pub bounds: Rect,
    /// Its number, and if that was asked for, those of the regions that meet the term nearly as well:
    /// a thing often spans several.
    #[serde(skip)]
    pub extent: Vec<usize>,
    /// The term, as a query.
    pub term: String,
}
