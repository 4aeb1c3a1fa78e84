//! Hears of changes in the folders.

use std::path::PathBuf;
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::app::App;
use crate::background::Wake;

/// The system may refuse to watch. The regular scans find the same changes, only later.
pub(crate) struct Watch {
    watcher: Option<RecommendedWatcher>,
    watched: Vec<PathBuf>,
}

impl Watch {
    pub fn new(app: Arc<App>) -> Self {
        let library = app.library().folder().to_owned();
        let heed = move |event: notify::Result<Event>| {
            // The library may lie among the photos, and is written by the very work that this starts.
            let is_own = |event: &Event| {
                !event.need_rescan() && event.paths.iter().all(|path| path.starts_with(&library))
            };
            if !event.is_ok_and(|event| is_own(&event)) {
                app.wake(Wake::Files);
            }
        };
        let watcher = RecommendedWatcher::new(heed, Config::default().with_event_kinds(EventKindMask::CORE));
        Self { watcher: watcher.ok(), watched: Vec::new() }
    }

    /// A folder that is offline is taken up by a later call.
    pub fn follow(&mut self, folders: &[PathBuf]) {
        let Some(watcher) = &mut self.watcher else { return };
        for gone in self.watched.extract_if(.., |folder| !folders.contains(folder) || !folder.exists()) {
            let _ = watcher.unwatch(&gone);
        }
        for folder in folders.iter().filter(|folder| folder.exists()) {
            if !self.watched.contains(folder) {
                let _ = watcher.watch(folder, RecursiveMode::Recursive);
                self.watched.push(folder.clone());
            }
        }
    }
}
