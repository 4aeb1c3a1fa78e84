//! Reads a safetensors file piece by piece, since mapping all of it would count as memory used.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use safetensors::tensor::{Dtype, Metadata};

use crate::Error;

pub(crate) struct Checkpoint {
    file: File,
    path: PathBuf,
    metadata: Metadata,
    data_start: u64,
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || -> io::Result<Self> {
            let mut file = File::open(path)?;
            let mut length = [0; 8];
            file.read_exact(&mut length)?;
            let length = u64::from_le_bytes(length);
            let metadata = serde_json::from_reader(io::BufReader::new((&file).take(length)))?;
            Ok(Self { file, path: path.to_owned(), metadata, data_start: 8 + length })
        };
        open().map_err(Error::io(path))
    }

    pub fn tensor(&self, name: &str) -> Result<Vec<f32>, Error> {
        self.part(name, 0..usize::MAX)
    }

    /// The values of a tensor that lie within `range`.
    pub fn part(&self, name: &str, range: Range<usize>) -> Result<Vec<f32>, Error> {
        let info = self.metadata.info(name).filter(|info| info.dtype == Dtype::F32);
        let info = info.ok_or_else(|| Error::damaged_model(&self.path, format!("it lacks {name}")))?;
        let (start, end) = info.data_offsets;
        let mut values = vec![0f32; range.end.min((end - start) / 4).saturating_sub(range.start)];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(self.data_start + (start + range.start * 4) as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
            .map_err(Error::io(&self.path))?;
        Ok(values)
    }
}
