//! The ways to name a photo.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::photo_file::{ContentHash, key_of};

/// The start of a photo's content hash, written as 16 hex digits. It is the same in every library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentId(pub(crate) u64);

/// A photo as a term or a judgement names it.
#[derive(Clone, Debug, PartialEq)]
pub enum PhotoName {
    /// A file, in the library or not.
    Path(PathBuf),
    /// A photo of the library, or an upload.
    Id(ContentId),
}

impl ContentId {
    pub(crate) fn of(hash: &ContentHash) -> Self {
        Self(key_of(hash))
    }
}

impl Display for ContentId {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

impl FromStr for ContentId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_hex = text.len() == 16 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        u64::from_str_radix(text, 16)
            .ok()
            .filter(|_| is_hex)
            .map(Self)
            .ok_or("a photo's id has 16 hex digits")
    }
}

impl Serialize for ContentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ContentId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl PhotoName {
    /// The file, if it is named by one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }
}

impl From<PathBuf> for PhotoName {
    fn from(path: PathBuf) -> Self {
        Self::Path(path)
    }
}

impl Display for PhotoName {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Path(path) => out.write_str(&crate::path_to_text(path)),
            Self::Id(id) => write!(out, "id:{id}"),
        }
    }
}

impl Serialize for PhotoName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
