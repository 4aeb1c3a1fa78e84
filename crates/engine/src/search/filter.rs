//! Conditions on a photo's file.

use std::path::{Component, Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use wildmatch::WildMatch;

use crate::catalog::FileRecord;
use crate::timeline::date_of;
use crate::words::fold;
use crate::{Filter, path_to_text};

/// A [`Filter`], ready to be put to many files.
pub(crate) enum FileTest {
    /// Below the folder on disk, if there is one, or below any run of folders with these names.
    In {
        folder: Option<PathBuf>,
        names: Vec<String>,
    },
    Name(WildMatch),
    Date {
        from: Date,
        wanted: bool,
        zone: TimeZone,
    },
}

impl FileTest {
    /// Under `is_confined`, no path is looked up on disk.
    pub fn new(filter: &Filter, is_confined: bool) -> Self {
        let date = |from, wanted| Self::Date { from, wanted, zone: TimeZone::system() };
        match filter {
            Filter::In(path) => {
                let on_disk = || path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
                let folder = if is_confined { Some(path.clone()) } else { on_disk() };
                let by_name = path.components().all(|part| matches!(part, Component::Normal(_)));
                Self::In { folder, names: if by_name { folded_parts(path) } else { Vec::new() } }
            }
            Filter::Name(pattern) if pattern.contains(['*', '?']) => {
                Self::Name(WildMatch::new(&fold(pattern)))
            }
            Filter::Name(part) => Self::Name(WildMatch::new(&format!("*{}*", fold(part)))),
            Filter::After(from) => date(*from, true),
            Filter::Before(from) => date(*from, false),
        }
    }

    pub fn passes(&self, file: &FileRecord) -> bool {
        match self {
            Self::In { folder, names } => {
                let by_name = |parent| folded_parts(parent).windows(names.len()).any(|run| run == names);
                folder.as_ref().is_some_and(|folder| file.path.starts_with(folder))
                    || (!names.is_empty() && file.path.parent().is_some_and(by_name))
            }
            Self::Name(pattern) => {
                pattern.matches(&fold(&path_to_text(file.path.file_name().unwrap_or_default())))
            }
            Self::Date { from, wanted, zone } => {
                (date_of(file.taken, file.modified_ns, zone).date() >= *from) == *wanted
            }
        }
    }
}

fn folded_parts(path: &Path) -> Vec<String> {
    path.iter().map(|part| fold(&path_to_text(part))).collect()
}
