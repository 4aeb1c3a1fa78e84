//! Large buffers, kept from one call for the next.

use std::sync::{Mutex, PoisonError};

/// Holds as many values as there have been calls at once.
#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    pub fn lend<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut value = idle().pop().unwrap_or_default();
        let result = work(&mut value);
        idle().push(value);
        result
    }
}
