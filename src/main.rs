//! The `findspot` binary. The Python package runs the same command line.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    findspot::run(env::args_os(), env::current_exe().into_iter().map(Into::into).collect()).into()
}
