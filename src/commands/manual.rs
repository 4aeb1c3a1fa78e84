//! `completions` and `man`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Context, Outcome};
use crate::arguments::Arguments;

pub(super) fn completions(shell: Shell, context: &mut Context) -> Result<Outcome> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "findspot", &mut script);
    context.output.stdout.write_all(&script)?;
    Ok(Outcome::Done)
}

pub(super) fn man(folder: Option<&Path>, context: &mut Context) -> Result<Outcome> {
    match folder {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
            .with_context(|| folder.display().to_string())?,
        None => clap_mangen::Man::new(Arguments::command().disable_help_subcommand(true))
            .render(&mut context.output.stdout)?,
    }
    Ok(Outcome::Done)
}
