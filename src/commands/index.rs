use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use findspot_engine::Library;

use super::{Context, Outcome};
use crate::arguments::Index;
use crate::output::counted;

/// A slip of the keyboard should leave no library behind.
pub(super) fn check_folders(library: &Path, folders: &[PathBuf]) -> Result<()> {
    match folders.iter().find(|folder| !folder.exists() && !library.exists()) {
        Some(missing) => bail!("{}: there is no such folder", missing.display()),
        None => Ok(()),
    }
}

pub(super) fn run(arguments: &Index, context: &mut Context) -> Result<Outcome> {
    let started = Instant::now();
    let folder = context.library_folder()?;
    check_folders(&folder, &arguments.folders)?;
    if !folder.exists() && arguments.folders.is_empty() {
        bail!("name a folder of photos: findspot index DIR");
    }
    let library = Library::create(&folder, arguments.features, context.store.clone())?;
    let report = library.index(&arguments.folders, &mut |event| context.progress.index(event))?;
    context.progress.finish();
    let mut summary =
        format!("added {} in {:.1} s", counted(report.added, "photo"), started.elapsed().as_secs_f32());
    let others = [
        (report.copies, "copied or moved"),
        (report.unchanged, "unchanged"),
        (report.removed, "removed"),
        (report.skipped, "skipped"),
    ];
    summary.extend(
        others.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!(", {count} {state}")),
    );
    context.output.line(&report, summary)?;
    Ok(Outcome::Done)
}
