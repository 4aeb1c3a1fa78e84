//! Finds what has changed in a folder since it was last indexed.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::catalog::Stamp;
use crate::{Skipped, paths};

/// Folders of thumbnails and deleted files that network drives and Windows leave among photos.
const LITTER: [&str; 7] =
    ["@eaDir", "#recycle", "#snapshot", "@Recycle", "$RECYCLE.BIN", "System Volume Information", "__MACOSX"];

#[derive(Default)]
pub(super) struct Changes {
    /// New and changed files.
    pub to_read: Vec<(PathBuf, Stamp)>,
    pub unchanged_photos: usize,
    /// Each file that is no longer there, and whether it held a photo.
    pub gone: Vec<(PathBuf, bool)>,
    /// Places that could not be looked into. What was known of them is kept.
    pub closed: Vec<Skipped>,
}

impl Changes {
    /// Compares `root` with the files `known` in it, staying out of the folder `library`.
    pub fn add(&mut self, root: &Path, mut known: HashMap<PathBuf, (Option<Stamp>, bool)>, library: &Path) {
        if !root.is_file() && paths::is_offline(root) && !known.is_empty() {
            let cause = "the folder is missing or empty, so its photos are kept as offline".into();
            return self.closed.push(Skipped { path: root.to_owned(), cause });
        }
        let wanted = |entry: &DirEntry| entry.path() != library && (entry.depth() == 0 || !is_litter(entry));
        for entry in
            WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(wanted)
        {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() => match (known.remove(&path), stamp(&metadata)) {
                    (Some((Some(before), is_photo)), now) if before == now => {
                        self.unchanged_photos += usize::from(is_photo)
                    }
                    (_, now) => self.to_read.push((path, now)),
                },
                Ok(_) => {}
                // The other kind of error is a link back to a folder that is being walked anyway.
                Err(error) => self.closed.extend(error.io_error().map(|cause| Skipped {
                    path: error.path().unwrap_or(root).to_owned(),
                    cause: cause.to_string(),
                })),
            }
        }
        let closed: std::collections::HashSet<&Path> = self.closed.iter().map(|place| &*place.path).collect();
        let gone =
            known.into_iter().filter(|(path, _)| !path.ancestors().any(|place| closed.contains(place)));
        self.gone.extend(gone.map(|(path, (_, is_photo))| (path, is_photo)));
    }
}

fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let hidden: &[u8] = if entry.file_type().is_dir() { b"." } else { b"._" };
    name.as_encoded_bytes().starts_with(hidden)
        || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
}

fn stamp(metadata: &Metadata) -> Stamp {
    let modified = metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
    Stamp { size: metadata.len() as i64, modified_ns: modified.map_or(0, |time| time.as_nanosecond() as i64) }
}
