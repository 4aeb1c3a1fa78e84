//! Comparing what users type.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// The same string for any letter case and any Unicode spelling of `text`.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkd().default_case_fold().nfkc().collect() }
}

/// UTF-8, unless a byte order mark says UTF-16.
pub(crate) fn read_text(path: &std::path::Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::BadFile {
            path: path.to_owned(),
            cause: "the text is not UTF-8; save it as that".into(),
        }),
    }
}

/// With single spaces between words and none around them.
pub(crate) fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The tidy form of a name that the user gives to a `thing`.
pub(crate) fn checked_name(name: &str, thing: &str) -> Result<String> {
    const MAX_CHARACTERS: usize = 100;
    let name = tidy(name);
    if !(1..=MAX_CHARACTERS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(Error::Refused(format!("a {thing} has from 1 to {MAX_CHARACTERS} printable characters")));
    }
    Ok(name)
}
