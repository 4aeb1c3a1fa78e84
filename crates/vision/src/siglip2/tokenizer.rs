//! Byte-pair encoding from sorted tables that map from disk, since parsing the published
//! tokenizer file takes longer than a whole search.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::Error;
use crate::model::{Array, Packed, PackedWriter};

/// How the vocabulary writes a space.
const SPACE: char = '▁';

#[derive(Deserialize)]
struct Published {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
    /// In the order in which they apply.
    merges: Vec<(String, String)>,
}

pub(super) fn pack(path: &Path, out: &mut PackedWriter) -> Result<(), Error> {
    let published = serde_json::from_slice::<Published>(&fs::read(path).map_err(Error::io(path))?);
    let Vocabulary { vocab, merges } =
        published.map_err(|error| Error::damaged_model(path, error.to_string()))?.model;
    let characters = vocab.iter().filter_map(|(token, &id)| Some([token.parse::<char>().ok()?.into(), id]));
    let mut characters: Vec<[u32; 2]> = characters.collect();
    characters.sort_unstable();
    // A byte without a token of its own is a character that has one.
    let bytes: Vec<u32> =
        (0..=255).map(|byte| vocab.get(&format!("<0x{byte:02X}>")).copied().unwrap_or(0)).collect();
    let merge = |((left, right), rank): (&(String, String), u32)| {
        [vocab[left], vocab[right], rank, vocab[&format!("{left}{right}")]]
    };
    let mut merges: Vec<[u32; 4]> = merges.iter().zip(0..).map(merge).collect();
    merges.sort_unstable();
    out.add("tokens.characters", &characters)?;
    out.add("tokens.bytes", &bytes)?;
    out.add("tokens.merges", &merges)
}

pub(super) struct Tokenizer {
    /// Code point and token.
    characters: Array<[u32; 2]>,
    /// Tokens for the UTF-8 of all other characters.
    bytes: Array<u32>,
    /// Left token, right token, rank and joined token.
    merges: Array<[u32; 4]>,
}

impl Tokenizer {
    pub fn map(packed: &Packed) -> Result<Self, Error> {
        Ok(Self {
            characters: packed.list("tokens.characters")?,
            bytes: packed.array("tokens.bytes", 256)?,
            merges: packed.list("tokens.merges")?,
        })
    }

    /// Control tokens such as `<eos>` are not recognised: a user's text stays text.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut tokens = Vec::new();
        for character in text.chars().map(|character| if character == ' ' { SPACE } else { character }) {
            match self.characters.binary_search_by_key(&character.into(), |entry| entry[0]) {
                Ok(at) => tokens.push(self.characters[at][1]),
                Err(_) => {
                    tokens.extend(character.to_string().bytes().map(|byte| self.bytes[usize::from(byte)]))
                }
            }
        }
        let merges: &[[u32; 4]] = &self.merges;
        let merge = |(at, pair): (usize, &[u32])| {
            let [_, _, rank, joined] = merges[merges.binary_search_by(|entry| entry[..2].cmp(pair)).ok()?];
            Some((rank, at, joined))
        };
        while let Some((_, at, joined)) = tokens.windows(2).enumerate().filter_map(merge).min() {
            tokens[at] = joined;
            tokens.remove(at + 1);
        }
        tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_by_rank_and_falls_back_to_bytes() {
        let published = serde_json::json!({"model": {
            "vocab": {"a": 1, "b": 2, "▁": 3, "ab": 4, "bb": 5, "▁a": 6, "abb": 7, "<0xC3>": 8, "<0xA9>": 9},
            "merges": [["b", "b"], ["a", "b"], ["▁", "a"], ["a", "bb"]],
        }});
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, published.to_string()).unwrap();
        let tokenizer = Tokenizer::map(&Packed::for_test(|out| pack(file.path(), out))).unwrap();
        let cases: [(&str, &[u32]); 6] = [
            ("", &[]),
            ("abb", &[7]),
            ("bbb", &[5, 2]),
            ("a ab", &[1, 3, 4]),
            (" abb", &[6, 5]),
            ("aé", &[1, 8, 9]),
        ];
        for (text, tokens) in cases {
            assert_eq!(tokenizer.encode(text), tokens, "{text:?}");
        }
    }
}
