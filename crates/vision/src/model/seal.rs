//! Tells whether a converted model is still what was written.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::store::sha256;

/// Kept beside the model. Hashing takes a good part of a second, so it waits for the file's time to change.
#[derive(Serialize, Deserialize)]
struct Seal {
    sha256: String,
    modified: SystemTime,
}

fn seal_of(model: &Path) -> io::Result<Seal> {
    let mut file = File::open(model)?;
    Ok(Seal { modified: file.metadata()?.modified()?, sha256: sha256(&mut file)? })
}

fn store(model: &Path, seal: &Seal) -> io::Result<()> {
    let draft = tempfile::NamedTempFile::new_in(model.parent().unwrap_or(model))?;
    serde_json::to_writer(&draft, seal)?;
    draft.as_file().set_permissions(model.metadata()?.permissions())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(model.with_extension("seal")).map(drop)?)
}

pub(super) fn seal(model: &Path) -> io::Result<()> {
    store(model, &seal_of(model)?)
}

/// Under `in_full` the file is hashed whatever its time. A model without a seal gets one.
pub(super) fn is_intact(model: &Path, in_full: bool) -> io::Result<bool> {
    let old: Option<Seal> = match fs::read(model.with_extension("seal")) {
        Ok(text) => Some(serde_json::from_slice(&text)?),
        Err(_) => None,
    };
    let modified = model.metadata()?.modified()?;
    if !in_full && old.as_ref().is_some_and(|old| old.modified == modified) {
        return Ok(true);
    }
    let new = seal_of(model)?;
    let is_intact = old.is_none_or(|old| old.sha256 == new.sha256);
    // The cache may be read-only.
    let _ = is_intact.then(|| store(model, &new));
    Ok(is_intact)
}
