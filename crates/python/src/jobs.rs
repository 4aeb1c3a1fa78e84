//! Runs the engine without the GIL, while Python's thread hears of progress and of Ctrl-C.

use std::cell::OnceCell;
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

thread_local! {
    /// The last word of each stage of this thread's job that Python has not heard yet.
    static UNHEARD: OnceCell<Arc<Mutex<Vec<News>>>> = const { OnceCell::new() };
}

/// Tells whoever [watches](watch) this thread's job.
pub(crate) fn show(stage: &'static str, unit: &'static str, done: usize, total: usize) {
    if let Some(unheard) = UNHEARD.with(|unheard| unheard.get().cloned()) {
        let mut unheard = locked(&unheard);
        unheard.pop_if(|last| last.0 == stage);
        unheard.push((stage, unit, done, total));
    }
}

pub(crate) fn show_indexing(event: &IndexEvent) {
    match *event {
        IndexEvent::Progress { done, total } => show("indexing", "file", done, total),
        IndexEvent::Arranging => show("arranging", "", 0, 0),
        IndexEvent::Scanned | IndexEvent::Skipped(_) => {}
    }
}

pub(crate) fn model_store(folder: Option<PathBuf>) -> PyResult<ModelStore> {
    let progress = Arc::new(|step| match step {
        ModelProgress::Downloading { done, total, .. } => {
            show("downloading the model", "B", done as usize, total as usize)
        }
        ModelProgress::Waiting | ModelProgress::Converting => show("preparing the model", "", 0, 0),
        ModelProgress::Done => {}
    });
    let usual = ModelStore::from_environment().map_err(|error| exception(error.into()))?;
    Ok(ModelStore { folder: folder.or(usual.folder.clone()), progress, ..usual })
}

/// For a job that may take long. After an exception, such as that of Ctrl-C, a job that takes no
/// `stop` goes on in the background; a library is sound wherever one ends.
pub(crate) fn watch<T: Send + 'static>(
    progress: &Bound<PyAny>,
    stop: Option<&AtomicBool>,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (python, (sender, outcome), unheard) = (progress.py(), mpsc::channel(), Arc::default());
    let told = Arc::clone(&unheard);
    let job = move || {
        UNHEARD.with(|unheard| drop(unheard.set(told)));
        job()
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || drop(sender.send(on_own_cores(job))))?;
    let outcome = Mutex::new(outcome);
    let wait = |patience| python.detach(|| locked(&outcome).recv_timeout(patience));
    loop {
        let (waited, news) = (wait(PULSE), std::mem::take(&mut *locked(&unheard)));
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
