//! Finds what has changed in a folder since it was last indexed.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::catalog::{KnownFile, Stamp};
use crate::{Skipped, file_cache};

/// Folders of thumbnails, snapshots and deleted files that systems and network drives leave among photos.
const LITTER: [&str; 13] = [
    "@eaDir",
    "@__thumb",
    "@Recycle",
    "@Recently-Snapshot",
    "@sharesnap",
    "#recycle",
    "#snapshot",
    "$RECYCLE.BIN",
    "RECYCLER",
    "System Volume Information",
    "Network Trash Folder",
    "lost+found",
    "__MACOSX",
];
/// The previews of Lightroom and of Apple's Photos, as the extension of a folder and a path inside it.
const PREVIEWS: [(&str, &str); 2] = [("lrdata", ""), ("photoslibrary", "resources")];

/// Where a walk does not go, and what may be offline.
pub(crate) struct Bounds {
    /// The library's own folder among them.
    pub excluded: Vec<PathBuf>,
    /// The library's folders, and the mount points and links in them.
    pub mounts: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Changes {
    /// New and changed files.
    pub to_read: Vec<(PathBuf, Stamp)>,
    pub unchanged_photos: usize,
    /// Each file that is no longer there, and whether it held a photo.
    pub gone: Vec<(PathBuf, bool)>,
    /// Places that could not be looked into. What was known of them is kept.
    pub closed: Vec<Skipped>,
    /// The mount points and links to folders that were met, or are offline.
    pub mounts: Vec<PathBuf>,
}

impl Changes {
    /// Compares `root` with the files `known` in it.
    pub fn add(&mut self, root: &Path, mut known: HashMap<PathBuf, KnownFile>, bounds: &Bounds) {
        let mut closed = self.offline_in(root, &known, bounds);
        let mut linked = HashSet::new();
        let wanted = |entry: &DirEntry| {
            let path = entry.path();
            if !entry.file_type().is_dir() {
                return entry.depth() == 0
                    || !(is_litter(entry) || bounds.excluded.iter().any(|left| left == path));
            }
            // A link to a folder above would lead back here, through everything else in it.
            let target = entry.path_is_symlink().then(|| path.canonicalize().ok()).flatten();
            let is_excluded = |path: &Path| bounds.excluded.iter().any(|left| path.starts_with(left));
            entry.depth() == 0
                || (!is_litter(entry)
                    && !is_excluded(path)
                    && target
                        .is_none_or(|to| !root.starts_with(&to) && !is_excluded(&to) && linked.insert(to)))
        };
        let (mut devices, offline) = (Vec::new(), closed.len());
        for entry in
            WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(wanted)
        {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) if metadata.is_file() => {
                    match (known.remove(entry.path()), stamp(&metadata)) {
                        (Some(file), now) if file.stamp.is_some_and(|before| before.still_holds(now)) => {
                            self.unchanged_photos += usize::from(file.is_photo);
                        }
                        (_, now) => self.to_read.push((entry.into_path(), now)),
                    }
                }
                Ok((metadata, entry)) if metadata.is_dir() => {
                    devices.truncate(entry.depth());
                    if devices
                        .last()
                        .is_some_and(|&above| above != device(&metadata) || entry.path_is_symlink())
                    {
                        self.mounts.push(entry.into_path());
                    }
                    devices.push(device(&metadata));
                }
                Ok(_) => {}
                // Other errors are a link to nothing, and a link back to a folder that is being walked.
                Err(error) => {
                    let cause = error.io_error().filter(|cause| cause.kind() != ErrorKind::NotFound);
                    let path = error.path().unwrap_or(root).to_owned();
                    closed.extend(cause.map(|cause| Skipped { path, cause: cause.to_string() }));
                }
            }
        }
        // A drive may have dropped out during the walk.
        if offline == 0 {
            closed.extend(self.offline_in(root, &known, bounds));
        }
        let places: HashSet<&Path> = closed.iter().map(|place| &*place.path).collect();
        let gone =
            known.into_iter().filter(|(path, _)| !path.ancestors().any(|place| places.contains(place)));
        self.gone.extend(gone.map(|(path, file)| (path, file.is_photo)));
        self.closed.append(&mut closed);
    }

    fn offline_in(
        &mut self,
        root: &Path,
        known: &HashMap<PathBuf, KnownFile>,
        bounds: &Bounds,
    ) -> Vec<Skipped> {
        let had_files = |mount: &Path| known.keys().any(|path| path.starts_with(mount));
        let inside = bounds.mounts.iter().filter(|mount| mount.starts_with(root));
        let offline: Vec<&PathBuf> = inside.filter(|mount| is_offline(mount) && had_files(mount)).collect();
        self.mounts.extend(offline.iter().map(|&mount| mount.clone()));
        let cause = "the folder is missing or empty, so its photos are kept as offline";
        offline.into_iter().map(|mount| Skipped { path: mount.clone(), cause: cause.into() }).collect()
    }
}

/// An unmounted drive leaves its folder missing, or without a file that anyone would see.
pub(crate) fn is_offline(folder: &Path) -> bool {
    let is_seen = |entry: &DirEntry| {
        entry.depth() == 0 || !(is_litter(entry) || entry.file_name().as_encoded_bytes().starts_with(b"."))
    };
    !WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_seen)
        .flatten()
        .any(|entry| !entry.file_type().is_dir() && (entry.depth() > 0 || entry.path().is_file()))
}

fn is_litter(entry: &DirEntry) -> bool {
    let (name, path) = (entry.file_name(), entry.path());
    if !entry.file_type().is_dir() {
        return name.as_encoded_bytes().starts_with(b"._");
    }
    let holds_previews = |&(extension, inside): &(&str, &str)| {
        let package = if inside.is_empty() { Some(path) } else { path.parent().filter(|_| name == inside) };
        package.and_then(Path::extension).is_some_and(|found| found == extension)
    };
    name.as_encoded_bytes().starts_with(b".")
        || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
        || PREVIEWS.iter().any(holds_previews)
        || path.join(file_cache::TAG_NAME).exists()
}

#[cfg(unix)]
fn device(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::dev(metadata)
}

/// Elsewhere a mount point is a link.
#[cfg(not(unix))]
fn device(_: &Metadata) -> u64 {
    0
}

pub(crate) fn stamp(metadata: &Metadata) -> Stamp {
    let modified = metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
    #[cfg(unix)]
    let changed_ns = {
        use std::os::unix::fs::MetadataExt;
        Some(metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()))
    };
    #[cfg(not(unix))]
    let changed_ns = None;
    Stamp {
        size: metadata.len() as i64,
        modified_ns: modified.map_or(0, |time| time.as_nanosecond() as i64),
        changed_ns,
    }
}
