//! Conditions on a photo's file.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rayon::prelude::*;
use wildmatch::WildMatch;

use crate::catalog::FileRecord;
use crate::recent::Recent;
use crate::space::Space;
use crate::timeline::date_of;
use crate::words::fold;
use crate::{Filter, Library, Result, path_to_text, paths};

/// A [`Filter`], ready to be put to many files.
#[derive(Debug)]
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

    /// For each of `files`, which are in the order of their paths.
    fn passed_by(&self, files: &[FileRecord]) -> Vec<bool> {
        match self {
            Self::In { folder, names } => {
                let siblings = files.par_chunk_by(|a, b| parent_bytes(a) == parent_bytes(b));
                let each = siblings.flat_map_iter(|siblings| {
                    let by_name = |parent| folded_parts(parent).windows(names.len()).any(|run| run == names);
                    let is_inside = siblings[0].path.parent().is_some_and(|parent| {
                        folder.as_ref().is_some_and(|folder| parent.starts_with(folder))
                            || (!names.is_empty() && by_name(parent))
                    });
                    siblings.iter().map(move |file| {
                        is_inside || folder.as_ref().is_some_and(|folder| folder.as_os_str() == file.path)
                    })
                });
                each.collect()
            }
            Self::Name(pattern) => {
                let name = |file: &FileRecord| fold(&path_to_text(file.path.file_name().unwrap_or_default()));
                files.par_iter().map(|file| pattern.matches(&name(file))).collect()
            }
            Self::Date { from, wanted, zone } => {
                let date = |file: &FileRecord| date_of(file.taken, file.modified_ns, zone).date();
                files.par_iter().map(|file| (date(file) >= *from) == *wanted).collect()
            }
        }
    }
}

/// Several times as fast as [`Path::parent`].
fn parent_bytes(file: &FileRecord) -> &[u8] {
    let bytes = paths::to_bytes(&file.path);
    &bytes[..bytes.iter().rposition(|&byte| std::path::is_separator(byte.into())).unwrap_or(0)]
}

/// The files of a searcher's photos, in the order of their paths.
pub(crate) struct Files {
    pub records: Vec<FileRecord>,
    /// The place and the id of each one's photo.
    pub photos: Vec<[u32; 2]>,
    /// A filter usually stays while the rest of a query changes.
    passed: Recent<String, Arc<Vec<bool>>, 16>,
}

impl Files {
    pub fn new(library: &Library, space: &Space) -> Result<Self> {
        let mut records = library.catalog().photo_files()?;
        records.retain(|file| space.place_of(file.photo).is_some());
        records.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let photo = |file: &FileRecord| Some([space.place_of(file.photo)? as u32, file.photo.0 as u32]);
        Ok(Self { photos: records.iter().filter_map(photo).collect(), records, passed: Recent::default() })
    }

    pub fn passing(&self, test: &FileTest) -> Result<Arc<Vec<bool>>> {
        self.passed.get_or(format!("{test:?}"), || Ok(Arc::new(test.passed_by(&self.records))))
    }
}

fn folded_parts(path: &Path) -> Vec<String> {
    path.iter().map(|part| fold(&path_to_text(part))).collect()
}
