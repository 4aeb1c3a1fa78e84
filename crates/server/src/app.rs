//! What all requests share.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use findspot_engine::{Error, Library, Searcher};
use tokio::sync::Semaphore;

use crate::activity::{Task, Tracker};
use crate::background::Wake;
use crate::failure::Failure;
use crate::locked;

/// Indexing changes a library every second. A searcher then serves this many times as long as it took to make.
const SEARCHER_LIFE: u32 = 30;

pub(crate) struct App {
    library: Mutex<Library>,
    /// With the time until which it serves while the server indexes.
    searcher: Mutex<Option<(Arc<Searcher>, Instant)>>,
    pub activity: Arc<Tracker>,
    waker: mpsc::Sender<Wake>,
    pub thumbnail_bytes: u64,
    lanes: [Arc<Semaphore>; 2],
}

/// Requests wait their turn in one of these, so that a page of pictures cannot hold up a search.
/// One that is abandoned while it waits costs nothing.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    Answers,
    Pictures,
}

impl App {
    pub fn new(
        library: Library,
        activity: Arc<Tracker>,
        waker: mpsc::Sender<Wake>,
        thumbnail_bytes: u64,
    ) -> Self {
        let lanes = [4, 2].map(|each| Arc::new(Semaphore::new(each * rayon::current_num_threads())));
        Self {
            library: Mutex::new(library),
            searcher: Mutex::default(),
            activity,
            waker,
            thumbnail_bytes,
            lanes,
        }
    }

    /// For requests.
    pub fn library(&self) -> Library {
        locked(&self.library).confined()
    }

    /// For indexing.
    pub fn unconfined_library(&self) -> Library {
        locked(&self.library).clone()
    }

    /// Follows a change of extractor that another process has made.
    pub fn keep_current(&self) -> Result<(), Error> {
        if let Some(library) = self.unconfined_library().reopened()? {
            *locked(&self.library) = library;
            *locked(&self.searcher) = None;
        }
        Ok(())
    }

    /// Up to date with every change that any process has committed, but for the latest of a run of its own.
    pub fn searcher(&self) -> Result<Arc<Searcher>, Error> {
        let (library, mut held) = (self.library(), locked(&self.searcher));
        let (revision, now) = (library.revision()?, Instant::now());
        let is_indexing = self.activity.progress().state == Task::Indexing;
        match &*held {
            Some((searcher, end)) if searcher.revision() == revision || (is_indexing && now < *end) => {
                Ok(searcher.clone())
            }
            _ => {
                let searcher = Arc::new(library.searcher()?);
                Ok(held.insert((searcher, now + SEARCHER_LIFE * now.elapsed())).0.clone())
            }
        }
    }

    /// The default for a library without photos.
    pub fn if_any_photos<T: Default>(
        &self,
        ask: impl FnOnce(&Searcher) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self.searcher() {
            Err(Error::EmptyLibrary(_)) => Ok(T::default()),
            searcher => ask(&*searcher?),
        }
    }

    pub fn wake(&self, reason: Wake) {
        let _ = self.waker.send(reason);
    }

    /// Does `work` off the threads that serve the sockets.
    pub async fn run<T: Send + 'static>(
        self: Arc<Self>,
        lane: Lane,
        work: impl FnOnce(&Self) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = self.lanes[lane as usize].clone().acquire_owned().await.map_err(Failure::internal)?;
        let work = move || {
            let _turn = turn;
            self.keep_current()?;
            work(&self)
        };
        tokio::task::spawn_blocking(work).await.map_err(Failure::internal)?
    }

    /// [`run`](Self::run), for an answer in JSON.
    pub async fn answer<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Failure> + Send + 'static,
    ) -> Result<axum::Json<T>, Failure> {
        self.run(Lane::Answers, work).await.map(axum::Json)
    }
}
