//! Writes the user's work as text.

use std::io::{self, Write};

use base64::Engine;

use super::WorkReport;
use super::format::{Hash, Record, VERSION};
use crate::{Error, Library, Result};

impl Library {
    /// Writes every keyword, saved search and judgement as JSON Lines, with a small copy of each example's photo.
    pub fn export_work(&self, out: &mut dyn Write) -> Result<WorkReport> {
        self.copy_all_examples()?;
        let (catalog, mut report) = (self.catalog(), WorkReport::default());
        let mut write = |record: Record| {
            let line = serde_json::to_writer(&mut *out, &record).map_err(io::Error::from);
            line.and_then(|()| out.write_all(b"\n")).map_err(Error::io("the export".as_ref()))
        };
        catalog.read(|| {
            write(Record::FindspotWork { version: VERSION })?;
            for keyword in catalog.keywords()? {
                report.keywords += 1;
                write(Record::Keyword {
                    examples: catalog.keyword_record(&keyword.word)?,
                    word: keyword.word,
                })?;
            }
            for search in catalog.searches(None)?.iter().rev() {
                let search = catalog.search_record(search.id)?;
                (report.searches, report.judgements) =
                    (report.searches + 1, report.judgements + search.judgements.len());
                write(Record::Search(search))?;
            }
            catalog.for_each_copy(|hash, jpeg| {
                write(Record::Copy { photo: Hash(hash), jpeg: base64::prelude::BASE64_STANDARD.encode(jpeg) })
            })
        })?;
        Ok(report)
    }
}
