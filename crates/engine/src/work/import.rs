//! Merges files of work into a library.

use std::path::{Path, PathBuf};

use base64::Engine;

use super::WorkReport;
use super::format::{Entry, Record, Search, VERSION};
use crate::catalog::{Catalog, SearchId, StoredTerm};
use crate::feedback::Subject;
use crate::search::Plan;
use crate::words::checked_name;
use crate::{Error, Library, Query, Result, Term, Verdict};

const MAX_BYTES: u64 = 1 << 30;

/// A file of work that has been read, and found sound.
pub struct Work {
    path: PathBuf,
    /// Each with its line.
    records: Vec<(usize, Record)>,
}

impl Work {
    /// Reads what [`Library::export_work`] wrote.
    pub fn read(path: &Path) -> Result<Self> {
        let bad = |cause: String| Error::BadFile { path: path.to_owned(), cause };
        if path.metadata().map_err(Error::io(path))?.len() > MAX_BYTES {
            return Err(bad(format!("a file of work has at most {} GiB", MAX_BYTES >> 30)));
        }
        let text = crate::words::read_text(path)?;
        let (mut stream, mut records) =
            (serde_json::Deserializer::from_str(&text).into_iter::<Record>(), Vec::new());
        let (mut line, mut counted) = (1, 0);
        loop {
            let start = text.len() - text[stream.byte_offset()..].trim_start().len();
            (line, counted) = (line + text[counted..start].matches('\n').count(), start);
            match (stream.next(), records.is_empty()) {
                (None, false) => return Ok(Self { path: path.to_owned(), records }),
                (Some(Ok(Record::FindspotWork { version })), _) if version > VERSION => {
                    return Err(bad(format!("it has version {version}, and needs a newer findspot")));
                }
                (Some(Ok(record @ Record::FindspotWork { .. })), _) | (Some(Ok(record)), false) => {
                    records.push((line, record))
                }
                (Some(Err(error)), false) if error.is_eof() => {
                    return Err(bad(format!("line {line}: the file ends early; it may be half copied")));
                }
                (Some(Err(error)), false) => return Err(bad(format!("line {line}: {error}"))),
                (_, true) => {
                    let header =
                        serde_json::to_string(&Record::FindspotWork { version: VERSION }).unwrap_or_default();
                    return Err(bad(format!("expected the first line of `findspot export work`: {header}")));
                }
            }
        }
    }
}

impl Library {
    /// Adds what is new in `files`: all of it, or on an error none. What the library holds stays.
    pub fn import_work(&self, files: &[Work]) -> Result<WorkReport> {
        let mut report = WorkReport::default();
        {
            let catalog = self.catalog();
            catalog.write(|| {
                for Work { path, records } in files {
                    for (line, record) in records {
                        merge(&catalog, record, &mut report).map_err(|error| match error {
                            Error::Refused(_) | Error::Syntax(_) => {
                                Error::BadFile { path: path.clone(), cause: format!("line {line}: {error}") }
                            }
                            other => other,
                        })?;
                    }
                }
                catalog.remove_unused_examples()
            })?;
        }
        self.describe_pending_work().map(|()| report)
    }
}

fn merge(catalog: &Catalog, record: &Record, report: &mut WorkReport) -> Result<()> {
    match record {
        Record::FindspotWork { .. } => Ok(()),
        Record::Copy { photo, jpeg } => {
            let jpeg = base64::prelude::BASE64_STANDARD.decode(jpeg);
            let jpeg = jpeg.map_err(|_| Error::Refused("the copy is not in base64".into()))?;
            catalog.add_copies(&[(photo.0, jpeg)])
        }
        Record::Keyword { word, examples } => {
            let word = checked_name(word, "keyword")?;
            let own = catalog.keyword_record(&word)?;
            let new: Vec<_> = (examples.iter())
                .filter(|new| {
                    !own.iter()
                        .any(|own| own == *new || (own.photo == new.photo && own.verdict != new.verdict))
                })
                .collect();
            report.keywords += usize::from(!new.is_empty());
            new.iter().try_for_each(|new| catalog.add_keyword_example(&word, &new.undescribed(), new.verdict))
        }
        Record::Search(search) => {
            let id = home_of(catalog, search, report)?;
            if search.is_named {
                catalog.mark_named(id)?;
            }
            let is_sound = |entry: &Entry| {
                entry.bearing.chars().all(|letter| "yn-".contains(letter))
                    && entry.bearing.len() == entry.verdict.map_or(0, |_| search.terms.len())
            };
            if !search.judgements.iter().all(is_sound) {
                return Err(Error::Refused("a judgement's bearing has a y, n or - for each term".into()));
            }
            let own = catalog.search_record(id.0)?.judgements;
            let new: Vec<&Entry> = search.judgements.iter().filter(|entry| is_news(entry, &own)).collect();
            report.judgements += new.len();
            new.chunk_by(|a, b| a.round == b.round).try_for_each(|round| catalog.log_records(id, round))
        }
    }
}

/// Of two judgements on a photo the later counts, and of two in the same second the library's own.
fn is_news(entry: &Entry, own: &[Entry]) -> bool {
    own.iter().all(|own| own.photo != entry.photo || own.made.as_second() < entry.made.as_second())
}

/// The search with this name and these terms, which is made if there is none. If the name is that
/// of another search, this one goes by `NAME~1`.
fn home_of(catalog: &Catalog, search: &Search, report: &mut WorkReport) -> Result<SearchId> {
    let (base, plan) = (
        checked_name(search.name.trim_end_matches(is_suffix), "search's name"),
        Plan::new(&Query::parse(&search.query)?),
    );
    base.or_else(|_| checked_name(&search.name, "search's name"))?;
    let fits = |(term, stored): (&Term, &super::format::SearchTerm)| {
        term.to_string() == stored.term && (matches!(term, Term::Text(_)) <= stored.examples.is_empty())
    };
    if plan.terms.len() != search.terms.len() || !plan.terms.iter().zip(&search.terms).all(fits) {
        return Err(Error::Refused("the search's terms are not those of its query".into()));
    }
    let (mut name, mut number) = (crate::words::tidy(&search.name), 0);
    while let Some(namesake) = catalog.search_named(&name)? {
        let own = catalog.search_record(namesake.0)?;
        let is_same = |(own, new): (&super::format::SearchTerm, &super::format::SearchTerm)| {
            own.examples.iter().all(|example| new.examples.contains(example))
                && new.examples.iter().all(|example| own.examples.contains(example))
        };
        if own.query == search.query && own.terms.iter().zip(&search.terms).all(is_same) {
            return Ok(namesake);
        }
        number += 1;
        name = format!("{}~{number}", crate::words::tidy(&search.name));
    }
    let id = catalog.add_search(&name, &search.query, &search.options)?;
    for (place, (term, stored)) in plan.terms.iter().zip(&search.terms).enumerate() {
        let examples: Vec<(_, Verdict)> =
            stored.examples.iter().map(|new| (new.undescribed(), new.verdict)).collect();
        catalog.add_term(&StoredTerm::new(id, &plan, place, Subject::of(term, &examples)), &[], &examples)?;
    }
    report.searches += 1;
    Ok(id)
}

/// A displaced search's name may be longer than a user can type by these.
fn is_suffix(character: char) -> bool {
    character == '~' || character.is_ascii_digit()
}

impl super::format::Example {
    fn undescribed(&self) -> crate::specimen::Specimen {
        crate::specimen::Specimen::undescribed(self.photo.0, self.part.clone())
    }
}
