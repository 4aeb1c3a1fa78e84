//! Comparing what users type.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// The same string for any letter case and any Unicode spelling of `text`.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkd().default_case_fold().nfkc().collect() }
}

/// With single spaces between words and none around them.
pub(crate) fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
