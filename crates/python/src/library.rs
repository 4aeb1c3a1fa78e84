//! A library, with the searcher that is current.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use findspot_engine::{
    self as engine, CocoOptions, Features, IndexEvent, IndexOptions, Judgement, Limit, ModelStore, Part,
    PhotoName, Query, Result, SearchOptions, Searcher, Shard, Term, Verdict, Via, Work, path_to_text,
};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::extractor::Image;
use crate::hits::{Hit, Results, results};
use crate::jobs::{brief, locked, model_store, show, show_indexing, watch};
use crate::shards::{Skipped, skipped};
use crate::{choice, json};

/// A search for more hits may take long enough to be interrupted.
const MOST_BRIEF_HITS: usize = 1000;

#[pyclass(frozen, module = "findspot._native")]
pub(crate) struct Library(Arc<Handle>);

struct Handle {
    folder: PathBuf,
    store: ModelStore,
    library: Mutex<engine::Library>,
    searcher: Mutex<Option<Arc<Searcher>>>,
}

impl Handle {
    /// Another process may have created it, or changed its extractor.
    fn library(&self) -> Result<engine::Library> {
        let library = locked(&self.library).clone();
        Ok(library.reopened()?.map_or(library, |reopened| self.adopt(reopened)))
    }

    fn adopt(&self, library: engine::Library) -> engine::Library {
        (*locked(&self.library), *locked(&self.searcher)) = (library.clone(), None);
        library
    }

    /// On disk, from now on.
    fn created(&self, features: Features) -> Result<engine::Library> {
        let library = self.library()?;
        if library.exists() && features == library.features() {
            return Ok(library);
        }
        Ok(self.adopt(engine::Library::create(&self.folder, Some(features), self.store.clone())?))
    }

    /// `None` unless it is at hand, and so is the model. A change of extractor is a revision too.
    fn ready_searcher(&self) -> Result<Option<Arc<Searcher>>> {
        let (library, held) =
            (locked(&self.library).clone(), self.searcher.try_lock().ok().and_then(|held| held.clone()));
        let revision = library.revision()?;
        Ok(held.filter(|searcher| searcher.revision() == revision && library.is_prepared()))
    }

    fn searcher(&self) -> Result<Arc<Searcher>> {
        let library = self.library()?;
        let (revision, mut held) = (library.revision()?, locked(&self.searcher));
        match held.as_ref().filter(|searcher| searcher.revision() == revision) {
            Some(searcher) => Ok(searcher.clone()),
            None => Ok(held.insert(Arc::new(library.searcher()?)).clone()),
        }
    }
}

#[derive(FromPyObject)]
enum Example {
    Hit(Py<Hit>),
    Image(Image),
}

/// Which hits to list: whether only matches, and how many at most.
fn limit((only_matches, most): (bool, Option<usize>)) -> Limit {
    (if only_matches { Limit::Matches } else { Limit::Top })(most.unwrap_or(usize::MAX))
}

impl Library {
    fn watch<T: Send + 'static>(
        &self,
        progress: &Bound<PyAny>,
        stop: Option<&AtomicBool>,
        job: impl FnOnce(&Handle) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let handle = self.0.clone();
        watch(progress, stop, move || job(&handle))
    }

    fn ask<T: Send>(
        &self,
        python: Python,
        job: impl FnOnce(engine::Library) -> Result<T> + Send,
    ) -> PyResult<T> {
        brief(python, || job(self.0.library()?))
    }
}

#[pymethods]
impl Library {
    #[new]
    fn new(python: Python, folder: Option<PathBuf>, model_dir: Option<PathBuf>) -> PyResult<Self> {
        let store = model_store(model_dir)?;
        let library = brief(python, || {
            engine::Library::open(&folder.map_or_else(engine::Library::default_folder, Ok)?, store.clone())
        })?;
        let folder = library.folder().to_owned();
        Ok(Self(Arc::new(Handle { folder, store, library: library.into(), searcher: Mutex::default() })))
    }

    fn folder(&self) -> OsString {
        self.0.folder.clone().into()
    }

    /// `None` while there is no library on disk.
    fn features(&self, python: Python) -> PyResult<Option<&'static str>> {
        self.ask(python, |library| Ok(library.exists().then(|| library.features().name())))
    }

    fn status(&self, progress: &Bound<PyAny>) -> PyResult<String> {
        self.watch(progress, None, |handle| Ok(json(&handle.library()?.status()?)))
    }

    fn skipped(&self, python: Python) -> PyResult<Vec<Skipped>> {
        self.ask(python, |library| library.skipped().map(skipped))
    }

    fn index(
        &self,
        folders: Vec<PathBuf>,
        features: &str,
        progress: &Bound<PyAny>,
    ) -> PyResult<(String, Vec<Skipped>)> {
        let (features, options) = (crate::features_named(features)?, Arc::new(IndexOptions::default()));
        self.watch(progress, Some(&options.clone().stop), move |handle| {
            let (library, mut unread) = (handle.library()?, Vec::new());
            // A slip of the keyboard should leave no library behind.
            if !library.exists() {
                folders.first().ok_or_else(|| engine::Error::Refused("name a folder of photos".into()))?;
                for path in &folders {
                    path.metadata().map_err(|cause| engine::Error::Io { path: path.clone(), cause })?;
                }
            }
            let report = handle.created(features)?.index_with(&folders, &options, &mut |event| {
                show_indexing(&event);
                unread.extend(if let IndexEvent::Skipped(file) = event { Some(file) } else { None });
            })?;
            Ok((json(&report), skipped(unread)))
        })
    }

    fn learn(&self, progress: &Bound<PyAny>) -> PyResult<String> {
        self.watch(progress, None, |handle| {
            show("learning", "", 0, 0);
            Ok(json(&handle.library()?.learn(None)?))
        })
    }

    /// The term for a photo, or for a part of it.
    fn like(
        &self,
        python: Python,
        photo: Example,
        region: Option<usize>,
        bounds: Option<[f32; 4]>,
    ) -> PyResult<String> {
        let bounds = bounds.map(crate::extractor::rect).transpose()?;
        let part = region.map(Part::Region).or(bounds.map(Part::Box)).unwrap_or(Part::Whole);
        let photo = self.ask(python, |library| match photo {
            Example::Hit(hit) => Ok(PhotoName::Id(hit.get().0.photo.id)),
            Example::Image(Image::Path(path)) => {
                Ok(PhotoName::Path(std::path::absolute(&path).unwrap_or(path)))
            }
            Example::Image(_) if !library.exists() => {
                Err(engine::Error::EmptyLibrary(library.folder().to_owned()))
            }
            Example::Image(Image::Bytes(bytes)) => Ok(PhotoName::Id(library.upload(bytes.to_vec())?.id)),
        })?;
        Ok(Term::Like { photo, part }.to_string())
    }

    fn search(
        &self,
        query: OsString,
        extent: (bool, Option<usize>),
        via: &str,
        no_memory: bool,
        save: Option<String>,
        progress: &Bound<PyAny>,
    ) -> PyResult<Results> {
        let options =
            SearchOptions { limit: limit(extent), via: choice(via)?, no_memory, ..SearchOptions::default() };
        let query = Query::parse(&path_to_text(query)).map_err(|error| exception(error.into()))?;
        let search = move |searcher: &Searcher| {
            match &save {
                Some(name) => searcher.save(Some(name), &query, &options)?.0.results(),
                None => searcher.search(&query, &options),
            }
            .map(results)
        };
        let is_brief = options.via == Via::Auto && extent.1.is_some_and(|most| most <= MOST_BRIEF_HITS);
        let at_once = || self.0.ready_searcher()?.map(|searcher| search(&searcher)).transpose();
        if is_brief && let Some(found) = brief(progress.py(), at_once)? {
            return Ok(found);
        }
        self.watch(progress, None, move |handle| {
            // This loads a model only if it is on disk.
            drop(handle.library()?.confined().prepare());
            search(&*handle.searcher()?)
        })
    }

    fn refine(
        &self,
        name: String,
        judgements: Vec<(PathBuf, Option<bool>)>,
        undo: bool,
        extent: (bool, Option<usize>),
        only_unjudged: bool,
        progress: &Bound<PyAny>,
    ) -> PyResult<Results> {
        let judgement = |(typed, is_yes): &(PathBuf, Option<bool>)| {
            let (photo, part) = Part::split_from(typed)?;
            Ok(Judgement { photo, part, verdict: is_yes.map(Verdict::of) })
        };
        self.watch(progress, None, move |handle| {
            let judgements: Vec<Judgement> = judgements.iter().map(judgement).collect::<Result<_>>()?;
            let (library, searcher) = (handle.library()?, handle.searcher()?);
            let mut search = searcher.saved(library.search_named(&name)?)?;
            search.options = SearchOptions { limit: limit(extent), only_unjudged, ..search.options };
            if undo {
                search.undo()?;
            } else if !judgements.is_empty() {
                search.judge(&judgements)?;
            }
            let found = search.results().map(results);
            // Nobody waits for this, and if it fails the next round tries again.
            drop(std::thread::Builder::new().spawn(move || library.learn_if_due()));
            found
        })
    }

    fn keyword_from(&self, name: String, word: String, progress: &Bound<PyAny>) -> PyResult<String> {
        self.watch(progress, None, move |handle| {
            Ok(json(&handle.searcher()?.saved(handle.library()?.search_named(&name)?)?.make_keyword(&word)?))
        })
    }

    fn searches(&self, python: Python) -> PyResult<String> {
        self.ask(python, |library| Ok(json(&library.searches()?)))
    }

    fn remove_search(&self, python: Python, name: &str) -> PyResult<()> {
        self.ask(python, |library| library.remove_search(library.search_named(name)?))
    }

    fn add_keyword(&self, word: String, terms: Vec<OsString>, progress: &Bound<PyAny>) -> PyResult<String> {
        self.watch(progress, None, move |handle| {
            let terms: Vec<Query> =
                terms.iter().map(|term| Query::parse(&path_to_text(term))).collect::<Result<_, _>>()?;
            Ok(json(&handle.library()?.add_keyword(&word, &terms)?))
        })
    }

    fn keywords(&self, python: Python) -> PyResult<String> {
        self.ask(python, |library| Ok(json(&library.keywords()?)))
    }

    fn rename_keyword(&self, python: Python, old: &str, new: &str) -> PyResult<()> {
        self.ask(python, |library| library.rename_keyword(old, new))
    }

    fn remove_keyword(&self, python: Python, word: &str) -> PyResult<()> {
        self.ask(python, |library| library.remove_keyword(word))
    }

    fn clusters(
        &self,
        parent: Option<u32>,
        shelf: &str,
        most: Option<usize>,
        progress: &Bound<PyAny>,
    ) -> PyResult<Vec<(String, Hit)>> {
        let (shelf, most) = (choice(shelf)?, most.unwrap_or(usize::MAX));
        self.watch(progress, None, move |handle| {
            let searcher = handle.searcher()?;
            let clusters =
                parent.map_or_else(|| searcher.clusters(shelf, most), |parent| searcher.children(parent))?;
            Ok(clusters
                .into_iter()
                .take(most)
                .map(|cluster| (json(&cluster), Hit(cluster.representative)))
                .collect())
        })
    }

    fn members(&self, cluster: u32, most: Option<usize>, progress: &Bound<PyAny>) -> PyResult<Vec<Hit>> {
        self.watch(progress, None, move |handle| {
            Ok(handle
                .searcher()?
                .members(cluster, 0, most.unwrap_or(usize::MAX))?
                .into_iter()
                .map(Hit)
                .collect())
        })
    }

    fn export_regions(&self, out: PathBuf, progress: &Bound<PyAny>) -> PyResult<String> {
        self.watch(progress, None, move |handle| {
            let told = &mut |done, total| show("exporting", "file", done, total);
            Ok(json(&handle.library()?.export_regions(&out, told)?))
        })
    }

    fn import_regions(
        &self,
        paths: Vec<PathBuf>,
        features: Option<&str>,
        progress: &Bound<PyAny>,
    ) -> PyResult<String> {
        let (features, stop) =
            (features.map(crate::features_named).transpose()?, Arc::new(AtomicBool::new(false)));
        self.watch(progress, Some(&stop.clone()), move |handle| {
            let shards = Shard::all_in(&paths)?;
            let library = match features.filter(|_| !handle.library().is_ok_and(|library| library.exists())) {
                Some(features) => handle.created(features)?,
                None => {
                    handle.adopt(engine::Library::create_for(&shards, &handle.folder, handle.store.clone())?)
                }
            };
            let report = library.import_regions(&shards, &stop, &mut |event| {
                if let IndexEvent::Progress { done, total } = event {
                    show("importing", "row", done, total);
                }
            });
            Ok(json(&report?))
        })
    }

    fn arrange(&self, progress: &Bound<PyAny>) -> PyResult<()> {
        self.watch(progress, None, |handle| {
            show_indexing(&IndexEvent::Arranging);
            handle.library()?.arrange(&mut |_| ())
        })
    }

    fn export_coco(
        &self,
        out: PathBuf,
        queries: Vec<OsString>,
        searches: Vec<String>,
        root: Option<PathBuf>,
        progress: &Bound<PyAny>,
    ) -> PyResult<String> {
        let options = CocoOptions {
            queries: queries.iter().map(path_to_text).collect(),
            searches,
            root,
            ..CocoOptions::default()
        };
        self.watch(progress, None, move |handle| {
            let told = &mut |done, total| show("outlining", "hit", done, total);
            Ok(json(&handle.searcher()?.export_coco(&out, &options, told)?))
        })
    }

    fn export_work(&self, python: Python, out: PathBuf) -> PyResult<String> {
        self.ask(python, |library| Ok(json(&library.write_file(&out, |file| library.export_work(file))?)))
    }

    fn import_work(&self, files: Vec<PathBuf>, features: &str, progress: &Bound<PyAny>) -> PyResult<String> {
        let features = crate::features_named(features)?;
        self.watch(progress, None, move |handle| {
            let files: Vec<Work> = files.iter().map(|path| Work::read(path)).collect::<Result<_>>()?;
            Ok(json(&handle.created(features)?.import_work(&files)?))
        })
    }
}
