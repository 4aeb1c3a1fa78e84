//! Indexes and learns behind the page.

use std::collections::HashSet;
use std::io;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use findspot_engine::{Error, IndexEvent, IndexOptions, Skipped};

use crate::activity::Task;
use crate::app::App;
use crate::watch::Watch;

/// Work starts once nothing has happened for the first time, or after the second at the latest.
const QUIET: [Duration; 2] = [Duration::from_millis(400), Duration::from_secs(5)];
/// Network drives send no events, so the folders are also scanned this often...
const SCAN_INTERVAL: Duration = Duration::from_secs(60);
/// ...unless that would take more than this share of the time.
const SCAN_SHARE: f64 = 0.01;
/// A long run starts afresh for a change once it has lasted this long, and this many times its scan.
const INTERRUPTIBLE: (Duration, u32) = (Duration::from_secs(15), 20);

/// Why there may be work.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wake {
    Files,
    Log,
}

type Report = Box<dyn Fn(Option<IndexEvent>) + Send + Sync>;

pub(crate) struct Background {
    app: Arc<App>,
    wakes: mpsc::Receiver<Wake>,
    report: Report,
    watch: Watch,
    /// An offline folder is met by every scan, and worth one report.
    reported: HashSet<Skipped>,
    /// How long the last walk of the folders took.
    scan_time: Duration,
}

impl Background {
    /// On threads of its own, which give way to requests.
    pub fn start(app: Arc<App>, wakes: mpsc::Receiver<Wake>, report: Report) -> io::Result<()> {
        let threads = rayon::ThreadPoolBuilder::new()
            .start_handler(|_| give_way())
            .build()
            .map_err(io::Error::other)?;
        let background = Self {
            watch: Watch::new(app.clone()),
            app,
            wakes,
            report,
            reported: HashSet::new(),
            scan_time: Duration::ZERO,
        };
        std::thread::Builder::new().spawn(move || threads.install(|| background.run())).map(drop)
    }

    fn run(mut self) {
        let (mut wake, mut next_scan) = (Wake::Files, Instant::now());
        loop {
            let outcome = self.app.keep_current().and_then(|()| match wake {
                Wake::Files => self.index(),
                Wake::Log => self.app.unconfined_library().learn_if_due(),
            });
            (self.report)(None);
            self.app.searcher().iter().for_each(|searcher| searcher.warm());
            if wake == Wake::Files {
                next_scan = Instant::now() + SCAN_INTERVAL.max(self.scan_time.div_f64(SCAN_SHARE));
                self.app.activity.begin(Task::Idle);
            }
            if let Err(error) = outcome {
                self.app.activity.fail(error.to_string());
            }
            wake = self.wait(next_scan);
        }
    }

    fn wait(&self, next_scan: Instant) -> Wake {
        let patience = next_scan.checked_duration_since(Instant::now());
        let Some(mut wake) = patience.and_then(|patience| self.wakes.recv_timeout(patience).ok()) else {
            return Wake::Files;
        };
        let first = Instant::now();
        while let Some(next) =
            (first.elapsed() < QUIET[1]).then(|| self.wakes.recv_timeout(QUIET[0]).ok()).flatten()
        {
            wake = if next == Wake::Files { next } else { wake };
        }
        wake
    }

    fn index(&mut self) -> Result<(), Error> {
        let (library, activity) = (self.app.unconfined_library(), &self.app.activity);
        let folders = library.folders()?;
        if folders.is_empty() {
            return Ok(());
        }
        activity.begin(Task::Scanning);
        self.watch.follow(&folders);
        let mut earlier = 0;
        loop {
            let options = IndexOptions {
                thumbnail_bytes: self.app.thumbnail_bytes,
                codes_early: true,
                ..IndexOptions::default()
            };
            let (started, mut scan_time, mut read) = (Instant::now(), None, 0);
            library.index_with(&[], &options, &mut |event| {
                match event {
                    IndexEvent::Scanned => scan_time = Some(started.elapsed()),
                    IndexEvent::Progress { done, total } => {
                        read = done as u64;
                        activity.advance(Task::Indexing, earlier + read, earlier + total as u64);
                        let patience = INTERRUPTIBLE.0.max(INTERRUPTIBLE.1 * scan_time.unwrap_or_default());
                        if started.elapsed() > patience
                            && self.wakes.try_iter().filter(|&wake| wake == Wake::Files).count() > 0
                        {
                            options.stop.store(true, Ordering::Relaxed);
                        }
                    }
                    IndexEvent::Arranging => activity.begin(Task::Arranging),
                    IndexEvent::Skipped(ref skipped) if !self.reported.insert(skipped.clone()) => return,
                    IndexEvent::Skipped(_) => {}
                }
                (self.report)(Some(event));
            })?;
            (self.scan_time, earlier) = (scan_time.unwrap_or_default(), earlier + read);
            if !options.stop.into_inner() {
                return library.prepare();
            }
        }
    }
}

/// Lowers the priority of this thread, and of those that it starts, where the system has one for each thread.
fn give_way() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 15);
}
