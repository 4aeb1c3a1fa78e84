//! Runs the engine without the GIL, while Python's thread hears of progress and of Ctrl-C.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use findspot_engine::{IndexEvent, ModelProgress, ModelStore, Result};
use pyo3::prelude::*;

use crate::errors::{FindspotError, exception};

const PULSE: Duration = Duration::from_millis(50);
/// A job that has been told to stop gets this long to commit what it has.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stage, a unit, and how many of how many are done.
type News = (&'static str, &'static str, usize, usize);

/// The last word of each stage of a job that Python has not heard yet.
#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<Mutex<Vec<News>>>);

impl Meter {
    pub fn show(&self, stage: &'static str, unit: &'static str, done: usize, total: usize) {
        let mut unheard = locked(&self.0);
        unheard.pop_if(|last| last.0 == stage);
        unheard.push((stage, unit, done, total));
    }

    pub fn index(&self, event: &IndexEvent) {
        match *event {
            IndexEvent::Progress { done, total } => self.show("indexing", "file", done, total),
            IndexEvent::Arranging => self.show("arranging", "", 0, 0),
            IndexEvent::Scanned | IndexEvent::Skipped(_) => {}
        }
    }

    /// One that reports here.
    pub fn store(&self, folder: Option<PathBuf>) -> PyResult<ModelStore> {
        let meter = self.clone();
        let progress = Arc::new(move |step| match step {
            ModelProgress::Downloading { done, total, .. } => {
                meter.show("downloading the model", "B", done as usize, total as usize)
            }
            ModelProgress::Waiting | ModelProgress::Converting => meter.show("preparing the model", "", 0, 0),
            ModelProgress::Done => {}
        });
        let usual = ModelStore::from_environment().map_err(|error| exception(error.into()))?;
        Ok(ModelStore { folder: folder.or(usual.folder.clone()), progress, ..usual })
    }

    /// For a job that may take long. After an exception, such as that of Ctrl-C, a job that takes no
    /// `stop` goes on in the background; a library is sound wherever one ends.
    pub fn watch<T: Send + 'static>(
        &self,
        progress: &Bound<PyAny>,
        stop: Option<&AtomicBool>,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (python, (sender, outcome)) = (progress.py(), mpsc::channel());
        locked(&self.0).clear();
        std::thread::Builder::new()
            .stack_size(8 << 20)
            .spawn(move || drop(sender.send(on_own_cores(job))))?;
        let outcome = Mutex::new(outcome);
        let wait = |patience| python.detach(|| locked(&outcome).recv_timeout(patience));
        loop {
            let waited = wait(PULSE);
            let news = std::mem::take(&mut *locked(&self.0));
            let heard = python
                .check_signals()
                .and_then(|()| news.into_iter().try_for_each(|news| progress.call1(news).map(drop)));
            if let (Err(_), Some(stop)) = (&heard, stop) {
                stop.store(true, Ordering::Relaxed);
                drop(wait(GRACE));
            }
            match heard.map(|()| waited)? {
                Ok(outcome) => return outcome.map_err(exception),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(FindspotError::new_err("findspot has met a bug of its own"));
                }
            }
        }
    }
}

/// For a job that is over in a moment, which a thread of its own would slow.
pub(crate) fn brief<T: Send>(python: Python, job: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    python.detach(|| on_own_cores(job)).map_err(exception)
}

/// A forked process, such as a worker of PyTorch's data loader, has rayon's pool but none of its threads.
fn on_own_cores<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    match FIRST_PROCESS.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed) {
        Err(first) if first != process => match rayon::ThreadPoolBuilder::new().build() {
            Ok(pool) => pool.install(job),
            Err(error) => panic!("no thread can be started: {error}"),
        },
        _ => job(),
    }
}
