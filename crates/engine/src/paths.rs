//! Paths in the catalog, in queries and in JSON.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use serde::Serializer;
use serde::ser::SerializeMap;

/// A stray byte, from 0x80 up, is written as this private character plus its value.
const STRAY: u32 = 0x10_ff00;

/// Names need not be UTF-8, so the catalog holds their bytes.
pub(crate) fn to_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub(crate) fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

/// A path or an argument as text that queries and judgements take back, even if it is not UTF-8.
pub fn path_to_text(path: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in path.as_ref().as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().flat_map(|&byte| char::from_u32(STRAY + u32::from(byte))));
    }
    text
}

/// The reverse of [`path_to_text`].
pub(crate) fn from_text(text: &str) -> PathBuf {
    let mut bytes = Vec::new();
    for character in text.chars() {
        match u32::from(character).checked_sub(STRAY) {
            Some(byte @ 0x80..) => bytes.push(byte as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    from_bytes(bytes)
}

/// Whether it is spelled as the catalog spells paths.
pub(crate) fn is_plain(path: &Path) -> bool {
    path.is_absolute()
        && path.components().all(|part| part != Component::ParentDir)
        && !to_bytes(path).contains(&0)
}

/// Those that lie inside no other, in order.
pub(crate) fn outermost(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

/// Whether it is one of `folders`, or lies below one.
pub(crate) fn is_within(folders: &HashSet<PathBuf>, path: &Path) -> bool {
    !folders.is_empty() && path.ancestors().any(|above| folders.contains(above))
}

pub(crate) fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path_to_text(path))
}

pub(crate) fn serialize_all<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(path_to_text))
}

/// For a flattened field: `path`, and for a name that is not UTF-8 also its bytes as `path_base64`.
pub(crate) fn serialize_exactly<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_map(None)?;
    fields.serialize_entry("path", &path_to_text(path))?;
    if path.to_str().is_none() {
        fields.serialize_entry("path_base64", &base64::prelude::BASE64_STANDARD.encode(to_bytes(path)))?;
    }
    fields.end()
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn any_name_survives_being_text() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let path = super::from_bytes((0..rng.usize(..9)).map(|_| rng.u8(..)).collect());
            assert_eq!(super::from_text(&super::path_to_text(&path)).as_os_str(), path.as_os_str());
        }
    }
}
