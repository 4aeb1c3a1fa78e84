//! A temporary folder with photos and a library, and the binary to run in it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use image::{Rgb, RgbImage};
use serde_json::Value;

pub type Colour = [u8; 3];

pub const RED: Colour = [215, 25, 25];
pub const BLUE: Colour = [25, 40, 215];
pub const YELLOW: Colour = [225, 215, 25];
const GROUNDS: [Colour; 3] = [[30, 130, 40], [128, 128, 128], [15, 15, 15]];

/// Boxes inside the left and the right thing of a [`scene`].
pub const LEFT: &str = "@0.1,0.3,0.4,0.7";
pub const RIGHT: &str = "@0.6,0.3,0.9,0.7";

/// Up to two coloured slabs on a plain ground. Each seed gives another file.
pub fn scene(seed: u64, left: Option<Colour>, right: Option<Colour>) -> RgbImage {
    let mut rng = fastrand::Rng::with_seed(seed);
    let top = 20 + 4 * rng.u32(..3);
    RgbImage::from_fn(160, 120, |x, y| {
        let thing = if (12..68).contains(&x) { left } else { right.filter(|_| (92..148).contains(&x)) };
        let colour = thing.filter(|_| (top..top + 68).contains(&y)).unwrap_or(GROUNDS[seed as usize % 3]);
        let grain = rng.u8(..6);
        Rgb(colour.map(|value| value + grain))
    })
}

pub struct Sandbox {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

pub struct Run {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    /// Indexed: six photos each of `red`, `blue`, `both` and `yellow`, named like `red-0.png`.
    pub fn with_library() -> Self {
        let sandbox = Self::new();
        sandbox.paint_kinds("photos", 0..6);
        sandbox.index("photos");
        sandbox
    }

    /// The same, with the keyword "Red", and the search "Blue" with two yeses and a no.
    pub fn with_work() -> Self {
        let sandbox = Self::with_library();
        sandbox.json(&["keyword", "add", "Red", &format!("like:photos/red-0.png{LEFT}")]);
        sandbox.json(&["search", &format!("like:photos/blue-0.png{RIGHT}"), "--save", "Blue"]);
        let yeses = ["photos/blue-1.png".into(), format!("photos/both-2.png{RIGHT}")];
        sandbox.json(&["refine", "blue", "--yes", &yeses[0], &yeses[1], "--no", "photos/red-2.png#1"]);
        sandbox
    }

    pub fn paint_kinds(&self, folder: &str, numbers: std::ops::Range<u64>) {
        let kinds = [
            ("red", Some(RED), None),
            ("blue", None, Some(BLUE)),
            ("both", Some(RED), Some(BLUE)),
            ("yellow", Some(YELLOW), None),
        ];
        for (name, left, right) in kinds {
            numbers
                .clone()
                .for_each(|at| self.save(format!("{folder}/{name}-{at}.png"), &scene(at, left, right)));
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn save(&self, name: impl AsRef<Path>, photo: &RgbImage) {
        self.write(&name, []);
        photo.save(self.path(name)).unwrap();
    }

    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_findspot"));
        command.args(arguments).current_dir(&self.root).env("FINDSPOT_LIBRARY", self.path("library"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The lines that a successful run prints under `--json`.
    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let run = self.run(&[&["--json"], arguments].concat());
        assert_eq!(run.code, 0, "{arguments:?}: {}", run.stderr);
        run.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn index(&self, folder: &str) -> Value {
        self.json(&["index", "--features", "correlogram", folder]).remove(0)
    }

    pub fn status(&self) -> Value {
        self.json(&["status"]).remove(0)
    }

    /// The file stems of a search's hits, best first.
    pub fn found(&self, arguments: &[&str]) -> Vec<String> {
        self.stems(&[&["search"], arguments].concat())
    }

    /// The file stems of the photos that a command lists.
    pub fn stems(&self, arguments: &[&str]) -> Vec<String> {
        let run = self.run(arguments);
        assert_eq!(run.code, i32::from(run.stdout.is_empty()), "{arguments:?}: {}", run.stderr);
        run.text()
            .lines()
            .map(|path| Path::new(path).file_stem().unwrap().to_string_lossy().into_owned())
            .collect()
    }

    /// The kinds of photo among a search's hits, each with its count, such as `both:6 red:6`.
    pub fn kinds(&self, arguments: &[&str]) -> String {
        let mut counts = std::collections::BTreeMap::<String, usize>::new();
        self.found(arguments)
            .iter()
            .for_each(|name| *counts.entry(name.split('-').next().unwrap().into()).or_default() += 1);
        counts.iter().map(|(kind, count)| format!("{kind}:{count}")).collect::<Vec<_>>().join(" ")
    }

    /// Checks that a run ends with status 2 and says `message`.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str], message: &str) {
        let run = self.run(arguments);
        assert!(run.code == 2 && run.stderr.contains(message), "{arguments:?}: {} {}", run.code, run.stderr);
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.stdout).unwrap()
    }
}
