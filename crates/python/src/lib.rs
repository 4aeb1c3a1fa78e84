//! `findspot._native`: the engine as `python/findspot` calls it. What users see, and its documentation, is there.
//!
//! Reports cross as the JSON that `--json` prints, and arrays as bytes.

mod errors;
mod extractor;
mod hits;
mod jobs;
mod library;
mod shards;

use std::ffi::OsString;

use pyo3::prelude::*;

#[pyfunction]
fn main(python: Python, arguments: Vec<OsString>, program: Vec<OsString>) -> u8 {
    python.detach(|| findspot::run(arguments, program))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        extractor::Extractor,
        hits::{Hit, pictures},
        library::Library,
        main,
        shards::{backlog, store_shard},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("reports have only text as keys")
}

/// One of the engine's choices, as its JSON spells it.
fn choice<T: serde::de::DeserializeOwned>(name: &str) -> PyResult<T> {
    serde_json::from_value(name.into()).map_err(|error| errors::InputError::new_err(error.to_string()))
}

fn features_named(name: &str) -> PyResult<findspot_engine::Features> {
    use findspot_engine::Features;
    let known = || Features::ALL.map(Features::name).join(", ");
    Features::named(name).ok_or_else(|| {
        errors::InputError::new_err(format!("the extractors are {}, and not {name:?}", known()))
    })
}
