//! Connections to one catalog, so that threads need not wait for each other to read.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::{Catalog, Common};
use crate::locked;

pub(crate) struct Pool {
    /// `None` for a library that does not exist yet, for which any empty catalog stands in.
    folder: Option<PathBuf>,
    idle: Mutex<Vec<Catalog>>,
    returned: Condvar,
    common: Arc<Common>,
}

/// A connection until it is dropped.
pub(crate) struct Lease<'a> {
    pool: &'a Pool,
    catalog: Option<Catalog>,
}

impl Pool {
    pub fn new(first: Catalog, folder: Option<PathBuf>) -> Self {
        Self { folder, common: first.1.clone(), idle: Mutex::new(vec![first]), returned: Condvar::new() }
    }

    pub fn is_stored(&self) -> bool {
        self.folder.is_some()
    }

    pub fn lease(&self) -> Lease<'_> {
        let idle = locked(&self.idle).pop();
        let reopen = |folder: &PathBuf| Catalog::reopen(folder, self.common.clone());
        let another = || self.folder.as_ref().map_or_else(Catalog::empty, reopen).ok();
        let awaited = || {
            let idle = self.returned.wait_while(locked(&self.idle), |idle| idle.is_empty());
            idle.unwrap_or_else(PoisonError::into_inner).pop()
        };
        Lease { pool: self, catalog: idle.or_else(another).or_else(awaited) }
    }
}

impl Deref for Lease<'_> {
    type Target = Catalog;

    fn deref(&self) -> &Catalog {
        self.catalog.as_ref().expect("only dropping takes the connection")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        locked(&self.pool.idle).extend(self.catalog.take());
        self.pool.returned.notify_one();
    }
}
