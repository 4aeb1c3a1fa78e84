//! The HTTP API and the web app. A [`Server`] serves one library, and keeps it up to date behind the page.
//!
//! ```no_run
//! use findspot_engine::ModelStore;
//! use findspot_server::{Server, Settings};
//!
//! let settings = Settings { folders: vec!["Pictures".into()], ..Settings::default() };
//! let server = Server::bind("my-library".as_ref(), ModelStore::from_environment()?, settings)?;
//! println!("{}", server.url());
//! server.run(|_| ())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
mod api;
mod app;
mod background;
mod failure;
mod guard;
mod page;
mod watch;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use axum::serve::ListenerExt;
use findspot_engine::{Features, IndexEvent, Library, ModelStore};

use crate::activity::Tracker;
use crate::app::App;
use crate::background::{Background, Wake};
use crate::guard::Guard;

/// Tried in turn when no port is asked for.
const USUAL_PORTS: std::ops::Range<u16> = 7468..7488;

/// What to serve, and to whom.
pub struct Settings {
    /// Added to the library's folders.
    pub folders: Vec<PathBuf>,
    /// For a new library.
    pub features: Option<Features>,
    /// Any but a loopback address needs a token.
    pub host: IpAddr,
    /// Zero for any that is free.
    pub port: Option<u16>,
    /// Generated if one is needed and none is given.
    pub token: Option<String>,
    /// The most that thumbnails take on disk.
    pub thumbnail_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let host = Ipv4Addr::LOCALHOST.into();
        Self {
            folders: Vec::new(),
            features: None,
            host,
            port: None,
            token: None,
            thumbnail_bytes: 1_000_000_000,
        }
    }
}

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each case is")]
pub enum Error {
    #[error(transparent)]
    Library(#[from] findspot_engine::Error),
    #[error("cannot listen at {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("a token has at least {} characters: ASCII letters, digits and - . _ ~", guard::MIN_TOKEN)]
    WeakToken,
    #[error(transparent)]
    System(#[from] io::Error),
}

/// A server that listens, and answers once it [runs](Self::run).
pub struct Server {
    listener: TcpListener,
    guard: Guard,
    app: Arc<App>,
    wakes: mpsc::Receiver<Wake>,
}

impl Server {
    /// Opens or creates the library in `folder`.
    pub fn bind(folder: &Path, store: ModelStore, settings: Settings) -> Result<Self, Error> {
        let listen = |port| {
            let address = SocketAddr::new(settings.host, port);
            TcpListener::bind(address).map_err(|cause| Error::Listen { address, cause })
        };
        let listener = match settings.port {
            Some(port) => listen(port)?,
            None => {
                USUAL_PORTS.into_iter().find_map(|port| listen(port).ok()).map_or_else(|| listen(0), Ok)?
            }
        };
        let guard = Guard::new(listener.local_addr()?, settings.token)?;
        let activity = Arc::new(Tracker::default());
        let (tracker, shown) = (activity.clone(), store.progress.clone());
        let progress = Arc::new(move |step| {
            tracker.model(step);
            shown(step);
        });
        let library = Library::create(folder, settings.features, ModelStore { progress, ..store })?;
        library.add_folders(&settings.folders)?;
        let (waker, wakes) = mpsc::channel();
        let app = Arc::new(App::new(library, activity, waker, settings.thumbnail_bytes));
        Ok(Self { listener, guard, app, wakes })
    }

    /// Where to open the page. It holds the token, if there is one.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Serves until the process ends. `report` hears of the indexing, and gets `None` when a run is over.
    pub fn run(self, report: impl Fn(Option<IndexEvent>) + Send + Sync + 'static) -> Result<(), Error> {
        Background::start(self.app.clone(), self.wakes, Box::new(report))?;
        let router = api::router().fallback(page::file).with_state(self.app);
        let router = router.layer(axum::middleware::from_fn_with_state(Arc::new(self.guard), guard::admit));
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
        })
    }
}

/// What these locks guard stays sound if a holder panics.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
