//! What the driver of a Ray job needs.

use std::ffi::OsString;
use std::path::PathBuf;

use findspot_engine::{self as engine, Backlog};
use pyo3::prelude::*;

use crate::jobs::{brief, watch};

/// A path and a cause.
pub(crate) type Skipped = (OsString, String);

pub(crate) fn skipped(files: Vec<engine::Skipped>) -> Vec<Skipped> {
    files.into_iter().map(|file| (file.path.into(), file.cause)).collect()
}

type Paths = Vec<OsString>;

#[pyfunction]
pub(crate) fn backlog(
    folders: Vec<PathBuf>,
    shards: PathBuf,
    features: &str,
    progress: &Bound<PyAny>,
) -> PyResult<(Paths, Paths, usize, Vec<Skipped>)> {
    let (features, plain) =
        (crate::features_named(features)?, |paths: Vec<PathBuf>| paths.into_iter().map(Into::into).collect());
    let backlog = watch(progress, None, move || Backlog::new(&folders, &shards, features))?;
    Ok((plain(backlog.folders), plain(backlog.files), backlog.done, skipped(backlog.skipped)))
}

#[pyfunction]
pub(crate) fn store_shard(python: Python, shard: &[u8], shards: PathBuf) -> PyResult<()> {
    brief(python, || Backlog::store(shard, &shards))
}
