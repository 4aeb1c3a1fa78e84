//! Reading one photo from disk.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use findspot_vision::{DecodeError, MAX_FILE_BYTES, Photo};

use crate::{Error, Result};

/// The BLAKE3 of a file, which is a photo's identity.
pub(crate) type ContentHash = [u8; 32];

/// The start of a hash, which is enough to tell apart the photos of one library.
pub(crate) fn key_of(hash: &ContentHash) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|at| hash[at]))
}

/// An image that has not been decoded.
pub struct PhotoFile {
    /// Or a name for it in messages.
    pub path: PathBuf,
    /// All of the file.
    pub bytes: Vec<u8>,
}

impl PhotoFile {
    /// It refuses what is too large, or no plain file.
    pub fn read(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(Error::io(path))?;
        // Reading a pipe or a device might never end.
        if !metadata.is_file() {
            return Err(Error::io(path)(io::Error::other("not a file")));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Error::BadPhoto { path: path.to_owned(), cause: DecodeError::FileTooLarge });
        }
        Ok(Self { path: path.to_owned(), bytes: fs::read(path).map_err(Error::io(path))? })
    }

    pub(crate) fn hash(&self) -> ContentHash {
        blake3::hash(&self.bytes).into()
    }

    /// It may be reduced towards `short_side`.
    pub fn decode(&self, short_side: u32) -> Result<Photo> {
        findspot_vision::decode(&self.bytes, &self.path, short_side)
            .map_err(|cause| Error::BadPhoto { path: self.path.to_owned(), cause })
    }
}
