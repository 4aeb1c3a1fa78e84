//! Where models are found and kept.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::download::download;
use super::{Packed, PackedWriter, seal};
use crate::{Error, setting};

/// A published model, pinned.
pub(crate) struct Model {
    pub repository: &'static str,
    pub revision: &'static str,
    pub files: &'static [SourceFile],
    /// Changes whenever `convert` writes something else.
    pub packed_name: &'static str,
    /// Takes the paths of `files`.
    pub convert: fn(&[PathBuf], &mut PackedWriter) -> Result<(), Error>,
}

pub(crate) struct SourceFile {
    pub name: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

impl SourceFile {
    pub(super) fn is_at(&self, path: &Path) -> io::Result<bool> {
        let mut file = File::open(path)?;
        Ok(file.metadata()?.len() == self.size && sha256(&mut file)? == self.sha256)
    }
}

/// In hex.
pub(super) fn sha256(file: &mut File) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 20]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A step on the way to a usable model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelProgress {
    /// Another process is preparing the same model.
    Waiting,
    /// Part of a file has arrived.
    Downloading {
        /// The file's name.
        file: &'static str,
        /// Bytes so far, including those of earlier attempts.
        done: u64,
        /// The file's size.
        total: u64,
    },
    /// The files are being checked and converted.
    Converting,
    /// The model is ready.
    Done,
}

/// Finds, downloads and converts models.
#[derive(Clone)]
pub struct ModelStore {
    /// Holds converted models.
    pub cache: PathBuf,
    /// A Hugging Face hub cache: searched first, and where downloads go.
    pub hub_cache: PathBuf,
    /// A folder of model files to use in place of the hub.
    pub folder: Option<PathBuf>,
    /// The hub's address.
    pub endpoint: String,
    /// Forbids downloads.
    pub offline: bool,
    /// Forbids downloading and converting alike, for callers that cannot wait.
    pub only_if_ready: bool,
    /// Has a converted model hashed in full before use, even if it seems untouched.
    pub distrusts_cache: bool,
    /// Called only when a model is not ready yet.
    pub progress: Arc<dyn Fn(ModelProgress) + Send + Sync>,
}

impl ModelStore {
    /// Reads `FINDSPOT_CACHE`, `FINDSPOT_MODEL_DIR` and Hugging Face's usual variables.
    pub fn from_environment() -> Result<Self, Error> {
        let path = |name| setting(name).map(PathBuf::from);
        let text = |name| setting(name).map(|value| value.to_string_lossy().into_owned());
        let cache = path("FINDSPOT_CACHE").or_else(|| Some(dirs::cache_dir()?.join("findspot")));
        let cache = cache.ok_or(Error::NoCacheFolder)?;
        let hub_home = path("HF_HOME").or_else(|| {
            let caches = path("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
            Some(caches?.join("huggingface"))
        });
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
        Ok(Self {
            hub_cache: path("HF_HUB_CACHE").unwrap_or_else(|| hub_home.unwrap_or(cache.clone()).join("hub")),
            cache,
            folder: path("FINDSPOT_MODEL_DIR"),
            endpoint: text("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()),
            offline: text("HF_HUB_OFFLINE").is_some_and(is_true),
            only_if_ready: false,
            distrusts_cache: false,
            progress: Arc::new(|_| ()),
        })
    }

    /// Hands the converted model to `map`, preparing it first if it is missing or unusable.
    pub(crate) fn load<T>(
        &self,
        model: &Model,
        map: impl Fn(&Packed) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let path = self.cache.join(model.packed_name);
        let open = || match seal::is_intact(&path, self.distrusts_cache).map_err(Error::io(&path))? {
            true => map(&Packed::open(&path)?),
            false => Err(Error::damaged_model(&path, "it has changed since it was written")),
        };
        match open() {
            Ok(mapped) => return Ok(mapped),
            Err(_) if self.only_if_ready => return Err(Error::ModelNotReady),
            Err(_) => {}
        }
        let _lock = self.lock(&path)?;
        let mapped = open().or_else(|_| self.prepare(model, &path).and_then(|()| open()));
        (self.progress)(ModelProgress::Done);
        mapped
    }

    fn lock(&self, packed: &Path) -> Result<File, Error> {
        fs::create_dir_all(&self.cache).map_err(Error::io(&self.cache))?;
        let path = packed.with_extension("lock");
        let lock = File::create(&path).map_err(Error::io(&path))?;
        if lock.try_lock().is_err() {
            (self.progress)(ModelProgress::Waiting);
            lock.lock().map_err(Error::io(&path))?;
        }
        Ok(lock)
    }

    fn prepare(&self, model: &Model, path: &Path) -> Result<(), Error> {
        let sources = model.files.iter().map(|file| self.source(model, file));
        let sources: Vec<PathBuf> = sources.collect::<Result<_, _>>()?;
        (self.progress)(ModelProgress::Converting);
        let mut writer = PackedWriter::create(path)?;
        (model.convert)(&sources, &mut writer)?;
        writer.finish()?;
        seal::seal(path).map_err(Error::io(path))
    }

    /// The path of a copy of `file` that has the right hash.
    fn source(&self, model: &Model, file: &SourceFile) -> Result<PathBuf, Error> {
        let unavailable = |cause: String| Error::ModelUnavailable {
            cause,
            files: model.files.iter().map(|file| file.name).collect(),
            page: format!("https://huggingface.co/{}/tree/{}", model.repository, model.revision),
        };
        if let Some(folder) = &self.folder {
            (self.progress)(ModelProgress::Converting);
            let path = folder.join(file.name);
            return match file.is_at(&path) {
                Ok(true) => Ok(path),
                Ok(false) => {
                    Err(unavailable(format!("{} does not have the SHA-256 {}", path.display(), file.sha256)))
                }
                Err(error) => Err(unavailable(format!("{}: {error}", path.display()))),
            };
        }
        let home = self.hub_cache.join(format!("models--{}", model.repository.replace('/', "--")));
        let path = home.join("snapshots").join(model.revision).join(file.name);
        for candidate in [path.clone(), home.join("blobs").join(file.sha256)] {
            if candidate.exists() {
                (self.progress)(ModelProgress::Converting);
                if file.is_at(&candidate).map_err(Error::io(&candidate))? {
                    return Ok(candidate);
                }
            }
        }
        if self.offline {
            return Err(unavailable(format!(
                "{} is not on this machine, and HF_HUB_OFFLINE is set",
                file.name
            )));
        }
        // A mirror may hold only the newest revision; the hash decides either way.
        let hub = self.endpoint.trim_end_matches('/');
        let urls = [model.revision, "main"]
            .map(|at| format!("{hub}/{}/resolve/{at}/{}", model.repository, file.name));
        let report =
            |done| (self.progress)(ModelProgress::Downloading { file: file.name, done, total: file.size });
        download(&urls, file, &path, &report).map_err(|error| {
            unavailable(format!(
                "downloading {} from {hub} failed: {error}\nCheck the connection and run the command again; \
                 the download resumes. HF_ENDPOINT names a mirror.",
                file.name
            ))
        })?;
        Ok(path)
    }
}

#[cfg(test)]
#[path = "store_tests.rs"]
mod tests;
