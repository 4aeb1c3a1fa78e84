//! The records of a file of work. `docs/work.md` is its manual.

use findspot_vision::{Mask, Rect};
use serde::{Deserialize, Serialize};

use crate::photo_file::ContentHash;
use crate::{SearchOptions, Verdict};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(crate) enum Record {
    FindspotWork { version: u32 },
    Keyword { word: String, examples: Vec<Example> },
    Search(Search),
    Copy { photo: Hash, jpeg: String },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Search {
    pub name: String,
    pub query: String,
    pub options: SearchOptions,
    pub is_named: bool,
    pub terms: Vec<SearchTerm>,
    pub judgements: Vec<Entry>,
}

#[derive(Serialize, Deserialize, PartialEq)]
pub(crate) struct SearchTerm {
    pub term: String,
    pub examples: Vec<Example>,
}

#[derive(Serialize, Deserialize, PartialEq)]
pub(crate) struct Example {
    pub photo: Hash,
    pub part: Geometry,
    pub verdict: Verdict,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub photo: Hash,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Geometry>,
    // Left out, it would withdraw a judgement.
    #[serde(deserialize_with = "Option::deserialize")]
    pub verdict: Option<Verdict>,
    pub bearing: String,
    pub round: i64,
    pub made: jiff::Timestamp,
}

/// Where an example lies in its photo. The catalog holds the same JSON.
#[derive(Clone, Serialize, Deserialize, PartialEq)]
#[serde(try_from = "RawGeometry", into = "RawGeometry")]
pub(crate) struct Geometry {
    pub bounds: Rect,
    /// Set for a region.
    pub mask: Option<Mask>,
}

#[derive(Serialize, Deserialize)]
struct RawGeometry {
    r#box: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    mask: Option<Vec<u8>>,
}

impl From<Geometry> for RawGeometry {
    fn from(Geometry { bounds, mask }: Geometry) -> Self {
        Self { r#box: bounds.edges(), mask: mask.map(|mask| mask.as_bytes().to_vec()) }
    }
}

impl TryFrom<RawGeometry> for Geometry {
    type Error = &'static str;

    fn try_from(raw: RawGeometry) -> Result<Self, Self::Error> {
        let mask = |bytes: Vec<u8>| Mask::take_from(&mut &bytes[..]).ok_or("a mask is cut short");
        let bounds =
            Rect::new(raw.r#box).ok_or("a box is four fractions from 0 to 1, with x0 < x1 and y0 < y1")?;
        Ok(Self { bounds, mask: raw.mask.map(mask).transpose()? })
    }
}

/// A photo's content hash, in hex.
#[derive(Clone, Copy, Serialize, Deserialize, PartialEq)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Hash(pub ContentHash);

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        blake3::Hash::from(hash.0).to_string()
    }
}

impl TryFrom<String> for Hash {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        blake3::Hash::from_hex(hex).map(|hash| Self(hash.into())).or(Err("a photo is named by 64 hex digits"))
    }
}
