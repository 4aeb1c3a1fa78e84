//! One file for each command.

mod check;
mod clusters;
mod eval;
mod folders;
mod index;
mod keyword;
mod learn;
mod listing;
mod manual;
mod refine;
mod regions;
mod search;
mod searches;
mod serve;
mod status;
mod transfer;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use findspot_engine::{Library, ModelStore};

use crate::arguments::{Arguments, Command};
use crate::output::Output;
use crate::progress::Progress;

pub enum Outcome {
    Done,
    NoMatch,
}

/// What every command may need.
struct Context {
    library: Option<PathBuf>,
    store: ModelStore,
    progress: Arc<Progress>,
    output: Output,
    program: Vec<OsString>,
}

impl Context {
    fn library_folder(&self) -> Result<PathBuf> {
        Ok(self.library.clone().map_or_else(Library::default_folder, Ok)?)
    }

    fn open_library(&self) -> Result<Library> {
        Ok(Library::open(&self.library_folder()?, self.store.clone())?)
    }
}

pub fn run(
    Arguments { command, library, model_dir, json }: Arguments,
    program: Vec<OsString>,
) -> Result<Outcome> {
    let progress = Arc::new(Progress::default());
    let shown = progress.clone();
    let store = ModelStore {
        folder: model_dir,
        progress: Arc::new(move |step| shown.model(step)),
        ..ModelStore::from_environment()?
    };
    let context = &mut Context { library, store, progress, output: Output::new(json), program };
    let outcome = match command {
        Command::Serve(arguments) => serve::run(arguments, context),
        Command::Index(arguments) => index::run(&arguments, context),
        Command::Search(arguments) => search::run(&arguments, context),
        Command::Regions(arguments) => regions::run(&arguments, context),
        Command::Clusters(arguments) => clusters::run(&arguments, context),
        Command::Keyword(arguments) => keyword::run(&arguments, context),
        Command::Learn(arguments) => learn::run(&arguments, context),
        Command::Refine(arguments) => refine::run(&arguments, context),
        Command::Searches { action } => searches::run(action, context),
        Command::Status(arguments) => status::run(&arguments, context),
        Command::Folders { action } => folders::run(action, context),
        Command::Check => check::run(context),
        Command::Export(arguments) => transfer::export(arguments, context),
        Command::Import(arguments) => transfer::import(arguments, context),
        Command::Eval(arguments) => eval::run(arguments, context),
        Command::Completions { shell } => manual::completions(shell, context),
        Command::Man { folder } => manual::man(folder.as_deref(), context),
    }?;
    context.output.stdout.flush()?;
    Ok(outcome)
}
