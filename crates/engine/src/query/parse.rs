//! From text to a [`Query`].
//!
//! ```text
//! any  = all ("OR" all)*
//! all  = one ("AND"? one)*
//! one  = "NOT" one | "(" any ")" | prefix ":" value | quoted | word+
//! ```

use std::fmt;
use std::path::Path;

use super::reference::{self, split_part};
use super::{Filter, Part, Query, Term};

pub(super) const MAX_CHARACTERS: usize = 4096;
pub(super) const MAX_DEPTH: usize = 32;
pub(super) const MAX_TERMS: usize = 32;

const PREFIXES: [&str; 7] = ["like:", "cluster:", "keyword:", "in:", "name:", "after:", "before:"];
const OPERATORS: [&str; 3] = ["AND", "OR", "NOT"];

/// A query that cannot be read.
#[derive(Debug, PartialEq, thiserror::Error)]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The query's text.
    pub query: String,
    /// The characters before the fault.
    pub place: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const CONTEXT: usize = 50;
        let shown = self.query.chars().map(|character| if character.is_control() { ' ' } else { character });
        let before: String =
            shown.clone().take(self.place).skip(self.place.saturating_sub(CONTEXT)).collect();
        let after: String = shown.skip(self.place).take(CONTEXT).collect();
        let indent = " ".repeat(unicode_width::UnicodeWidthStr::width(before.as_str()));
        write!(out, "{} (at character {})\n  {before}{after}\n  {indent}^", self.message, self.place + 1)
    }
}

type Parsed<T> = Result<T, SyntaxError>;

impl Query {
    /// Reads a query. An unquoted path may hold spaces and brackets if it names something on disk.
    pub fn parse(text: &str) -> Parsed<Self> {
        Self::parse_with(text, &Path::exists)
    }

    /// Reads a query, asking `exists` which paths there are.
    pub fn parse_with(text: &str, exists: &dyn Fn(&Path) -> bool) -> Parsed<Self> {
        let mut parser = Parser { text, rest: text, exists, terms: 0 };
        if let Some((at, _)) = text.char_indices().nth(MAX_CHARACTERS) {
            return parser.fail(&text[at..], format!("a query has at most {MAX_CHARACTERS} characters"));
        }
        let query = parser.any(0)?;
        if parser.rest.is_empty() { Ok(query) } else { parser.fail(parser.rest, "this ) closes no (") }
    }
}

struct Parser<'a> {
    text: &'a str,
    /// What has not been read yet.
    rest: &'a str,
    exists: &'a dyn Fn(&Path) -> bool,
    terms: usize,
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, '(' | ')')
}

fn first_word(text: &str) -> &str {
    text.split(ends_word).next().unwrap_or_default()
}

fn prefix_of(text: &str) -> Option<&'static str> {
    PREFIXES
        .into_iter()
        .find(|prefix| text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)))
}

/// Phones and word processors turn straight quotes into curly ones.
fn closing_quote(text: &str) -> Option<char> {
    match text.chars().next()? {
        '"' => Some('"'),
        '“' => Some('”'),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// `from` is the end of the text, starting at the fault.
    fn fail<T>(&self, from: &str, message: impl Into<String>) -> Parsed<T> {
        let place = self.text[..self.text.len() - from.len()].chars().count();
        Err(SyntaxError { message: message.into(), query: self.text.to_owned(), place })
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        taken
    }

    fn peek_word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        first_word(self.rest)
    }

    fn take_operator(&mut self, operator: &str) -> bool {
        self.peek_word() == operator && !self.take(operator.len()).is_empty()
    }

    fn any(&mut self, depth: usize) -> Parsed<Query> {
        let mut parts = vec![self.all(depth)?];
        while self.take_operator("OR") {
            parts.push(self.all(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Query::Or(parts) })
    }

    fn all(&mut self, depth: usize) -> Parsed<Query> {
        let mut parts = vec![self.one(depth)?];
        while self.peek_word() != "OR" && !self.rest.is_empty() && !self.rest.starts_with(')') {
            self.take_operator("AND");
            parts.push(self.one(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Query::And(parts) })
    }

    fn one(&mut self, depth: usize) -> Parsed<Query> {
        let word = self.peek_word();
        let start = self.rest;
        if depth > MAX_DEPTH {
            return self.fail(start, format!("brackets and NOT nest at most {MAX_DEPTH} deep"));
        }
        if self.take_operator("NOT") {
            return Ok(Query::Not(Box::new(self.one(depth + 1)?)));
        }
        if let Some(inside) = start.strip_prefix('(') {
            self.rest = inside;
            let query = self.any(depth + 1)?;
            let Some(after) = self.rest.strip_prefix(')') else {
                return self.fail(start, "this ( is never closed");
            };
            self.rest = after;
            return Ok(query);
        }
        if word.is_empty() || OPERATORS.contains(&word) {
            return self.fail(start, "expected something to look for");
        }
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return self.fail(start, format!("a query has at most {MAX_TERMS} terms and filters"));
        }
        match prefix_of(start) {
            Some(prefix) => self.prefixed(prefix),
            None => Ok(Query::Term(Term::Text(self.quoted()?.unwrap_or_else(|| self.words())))),
        }
    }

    fn words(&mut self) -> String {
        let mut words = Vec::new();
        loop {
            let word = self.peek_word();
            if word.is_empty()
                || OPERATORS.contains(&word)
                || prefix_of(word).is_some()
                || closing_quote(word).is_some()
            {
                return words.join(" ");
            }
            words.push(self.take(word.len()));
        }
    }

    /// The text between quotes, if a quote comes next. A doubled closing quote stands for itself.
    fn quoted(&mut self) -> Parsed<Option<String>> {
        let start = self.rest;
        let Some(quote) = closing_quote(start) else { return Ok(None) };
        let mut content = String::new();
        self.take(quote.len_utf8());
        loop {
            let Some((before, after)) = self.rest.split_once(quote) else {
                return self.fail(start, "this quote is never closed");
            };
            content.push_str(before);
            self.rest = after;
            if !after.starts_with(quote) {
                break;
            }
            content.push_str(self.take(quote.len_utf8()));
        }
        if content.trim().is_empty() {
            self.fail(start, "there is nothing between these quotes")
        } else {
            Ok(Some(content))
        }
    }

    fn prefixed(&mut self, prefix: &str) -> Parsed<Query> {
        self.take(prefix.len());
        let start = self.rest;
        if first_word(start).is_empty() {
            return self.fail(start, format!("expected a value right after {prefix}"));
        }
        let quoted = self.quoted()?;
        if prefix == "like:" {
            return self.example(quoted);
        }
        let exists = self.exists;
        let value = match quoted {
            Some(value) => value,
            None if prefix == "in:" => {
                self.take_path(|text| exists(&reference::expand_home(text))).to_owned()
            }
            None => self.take(first_word(start).len()).to_owned(),
        };
        let date = || reference::date(&value).ok_or("expected a date such as 2024, 2024-05 or 2024-05-31");
        let query = match prefix {
            "cluster:" => {
                value.parse().map(|id| Query::Term(Term::Cluster(id))).or(Err("expected a cluster's number"))
            }
            "keyword:" => Ok(Query::Term(Term::Keyword(value))),
            "in:" => Ok(Query::Filter(Filter::In(reference::expand_home(&value)))),
            "name:" => Ok(Query::Filter(Filter::Name(value))),
            "after:" => date().map(|date| Query::Filter(Filter::After(date))),
            _ => date().map(|date| Query::Filter(Filter::Before(date))),
        };
        query.or_else(|message| self.fail(start, message))
    }

    /// The longest run of words that `names_something`, or else one word. A shell removes the
    /// quotes from `like:"My trip/a.jpg"`, and the user should not have to know.
    fn take_path(&mut self, names_something: impl Fn(&str) -> bool) -> &'a str {
        let rest = self.rest;
        let ends = rest.rmatch_indices(ends_word).map(|(at, _)| at);
        let end = [rest.len()].into_iter().chain(ends).find(|&end| names_something(&rest[..end]));
        self.take(end.unwrap_or(first_word(rest).len()))
    }

    fn example(&mut self, quoted: Option<String>) -> Parsed<Query> {
        let exists = self.exists;
        let exists = |text: &str| exists(&reference::expand_home(text));
        let (photo, suffix) = match quoted {
            Some(path) => (reference::expand_home(&path).into(), self.take(first_word(self.rest).len())),
            None => {
                let text = self.take_path(|text| exists(text) || exists(split_part(text).0));
                let (path, suffix) = if exists(text) { (text, "") } else { split_part(text) };
                (reference::photo(path, self.exists), suffix)
            }
        };
        let part: Result<Part, &str> = reference::part(suffix);
        let at_suffix = &self.text[self.text.len() - self.rest.len() - suffix.len()..];
        part.map(|part| Query::Term(Term::Like { photo, part }))
            .or_else(|message| self.fail(at_suffix, message))
    }
}
