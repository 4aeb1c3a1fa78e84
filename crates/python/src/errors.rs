//! The engine's errors as Python's exceptions.

use findspot_engine::{Error, VisionError};
use pyo3::exceptions::PyOSError;
use pyo3::{PyErr, import_exception};

import_exception!(findspot._errors, FindspotError);
import_exception!(findspot._errors, InputError);
import_exception!(findspot._errors, ModelError);
import_exception!(findspot._errors, NotFoundError);
import_exception!(findspot._errors, PhotoError);
import_exception!(findspot._errors, QueryError);

pub(crate) fn exception(error: Error) -> PyErr {
    use Error::*;
    let message = error.to_string();
    match error {
        // From its number, Python picks FileNotFoundError and the like.
        Io { path, cause } | Vision(VisionError::Io { path, cause }) => match cause.raw_os_error() {
            Some(number) if cfg!(unix) => {
                PyOSError::new_err((number, cause.kind().to_string(), path.into_os_string()))
            }
            _ => std::io::Error::new(cause.kind(), message).into(),
        },
        Syntax(_) | Vision(VisionError::NoText(_) | VisionError::TextTooLong { .. }) => {
            QueryError::new_err(message)
        }
        BadPhoto { .. } | Offline(_) => PhotoError::new_err(message),
        NoSuchPhoto(_)
        | NoSuchRegion { .. }
        | NoSuchCluster(_)
        | RetiredCluster(_)
        | NoSuchSearch(_)
        | NoSuchKeyword(_) => NotFoundError::new_err(message),
        Refused(_) | AmongPhotos(_) | WouldOverwritePhoto(_) | BadFile { .. } => InputError::new_err(message),
        Vision(_) => ModelError::new_err(message),
        _ => FindspotError::new_err(message),
    }
}
