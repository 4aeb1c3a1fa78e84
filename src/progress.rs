//! Progress on stderr: a bar in a terminal, and a line now and then in a log.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use findspot_engine::{IndexEvent, ModelProgress};
use indicatif::{HumanBytes, HumanDuration, ProgressBar, ProgressStyle};

use crate::output::printable;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Shows one task at a time.
#[derive(Default)]
pub struct Progress(Mutex<Option<Task>>);

struct Task {
    name: String,
    bar: ProgressBar,
    logged: Instant,
}

impl Drop for Task {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Progress is never worth an error.
fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

impl Progress {
    pub fn model(&self, progress: ModelProgress) {
        match progress {
            ModelProgress::Waiting => self.start("waiting for another findspot to prepare the model"),
            ModelProgress::Converting => self.start("preparing the model, which is done once"),
            ModelProgress::Done => self.finish(),
            ModelProgress::Downloading { file, done, total } => {
                let bytes = |count: f64| HumanBytes(count as u64).to_string();
                let counts =
                    |rate| format!("{} of {}, {}/s", bytes(done as f64), bytes(total as f64), bytes(rate));
                self.advance(&format!("downloading {file}"), done, total, counts);
            }
        }
    }

    pub fn index(&self, event: IndexEvent) {
        match event {
            IndexEvent::Progress { done, total } => {
                self.advance("indexing", done as u64, total as u64, |rate| {
                    format!("{done} of {total}, {rate:.1} files/s")
                });
            }
            IndexEvent::Scanned => {}
            IndexEvent::Arranging => self.start("arranging the trees"),
            IndexEvent::Skipped(skipped) => {
                let line = format!("skipped {}: {}", skipped.path.display(), skipped.cause);
                self.with_task(|task| match task {
                    Some(task) => task.bar.suspend(|| say(&line)),
                    None => say(&line),
                });
            }
        }
    }

    /// Announces a task of unknown length, unless it is under way already.
    pub fn start(&self, name: &str) {
        self.with_task(|task| {
            if task.take_if(|task| task.name != name).is_some() || task.is_none() {
                say(name);
                *task = Some(Task { name: name.into(), bar: ProgressBar::hidden(), logged: Instant::now() });
            }
        });
    }

    pub fn finish(&self) {
        self.with_task(|task| *task = None);
    }

    /// For a task whose steps mean nothing to the user.
    pub fn share(&self, name: &str, done: usize, total: usize) {
        self.advance(name, done as u64, total as u64, |_| {
            format!("{}%", 100 * done as u128 / total.max(1) as u128)
        });
    }

    fn advance(&self, name: &str, done: u64, total: u64, counts: impl Fn(f64) -> String) {
        self.with_task(|task| {
            task.take_if(|task| task.name != name);
            let task = task.get_or_insert_with(|| {
                let style =
                    ProgressStyle::with_template("{prefix} {wide_bar} {msg}").expect("the template is valid");
                let bar = ProgressBar::new(total)
                    .with_style(style)
                    .with_prefix(name.to_owned())
                    .with_position(done);
                // What an earlier run did must not count towards the rate.
                bar.reset_eta();
                // The first line of a log comes as soon as there is a rate to tell.
                let logged = Instant::now()
                    .checked_sub(LOG_INTERVAL - Duration::from_secs(1))
                    .unwrap_or_else(Instant::now);
                Task { name: name.into(), bar, logged }
            });
            task.bar.set_position(done);
            let message = format!("{}, {} left", counts(task.bar.per_sec()), HumanDuration(task.bar.eta()));
            if task.bar.is_hidden() && task.logged.elapsed() >= LOG_INTERVAL {
                say(&format!("{name}: {message}"));
                task.logged = Instant::now();
            }
            task.bar.set_message(message);
        });
    }

    fn with_task(&self, work: impl FnOnce(&mut Option<Task>)) {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}
