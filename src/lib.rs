//! The command line: arguments and printing only.

mod arguments;
mod commands;
mod inline;
mod output;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

use crate::arguments::Arguments;
use crate::commands::Outcome;

/// Runs the command that `arguments` give after the program's name, and returns its exit status.
/// `program` starts this command line again, for work in the background.
pub fn run(arguments: impl IntoIterator<Item = OsString>, program: Vec<OsString>) -> u8 {
    match commands::run(Arguments::parse_from(arguments), program) {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::NoMatch) => 1,
        // Whoever reads the output has seen enough.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            for line in format!("findspot: {error:#}").lines() {
                let _ = writeln!(io::stderr(), "{}", output::printable(line));
            }
            2
        }
    }
}
