//! Results to stdout, remarks to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::Path;

use serde::Serialize;

pub struct Output {
    pub stdout: BufWriter<Stdout>,
    pub json: bool,
    pub is_terminal: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { stdout: BufWriter::new(io::stdout()), json, is_terminal: io::stdout().is_terminal() }
    }

    /// One line: `value` under `--json`, and `text` otherwise.
    pub fn line(&mut self, value: &impl Serialize, text: impl Display) -> io::Result<()> {
        if self.json { writeln!(self.stdout, "{}", serde_json::to_string(value)?) } else { self.text(text) }
    }

    /// One line that `--json` leaves out.
    pub fn text(&mut self, text: impl Display) -> io::Result<()> {
        if self.json { Ok(()) } else { writeln!(self.stdout, "{}", printable(text)) }
    }

    /// A path exactly as the system has it, for another program to read.
    pub fn raw_path(&mut self, path: &Path, end: u8) -> io::Result<()> {
        self.stdout.write_all(path.as_os_str().as_encoded_bytes())?;
        self.stdout.write_all(&[end])
    }

    /// A line on stderr, after what has been printed so far.
    pub fn remark(&mut self, text: impl Display) -> io::Result<()> {
        self.stdout.flush()?;
        writeln!(io::stderr(), "{}", printable(text))
    }
}

/// With control characters spelled out, so that a file's name cannot steer the terminal.
pub fn printable(text: impl Display) -> String {
    let spell = |character: char| {
        if character.is_control() { character.escape_default().collect() } else { String::from(character) }
    };
    text.to_string().chars().map(spell).collect()
}

/// "1 photo", "2 photos".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
