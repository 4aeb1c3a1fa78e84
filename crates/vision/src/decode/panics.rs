//! Turns a decoder's panic into one file's error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::{DecodeError, Result};

thread_local! {
    static DECODING: Cell<bool> = const { Cell::new(false) };
    static PLACE: Cell<String> = const { Cell::new(String::new()) };
}

pub(super) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    contain_panics(work).unwrap_or_else(|place| Err(DecodeError::DecoderFailed(place)))
}

/// A panic in `work` prints nothing, and gives the place where it happened. Panics anywhere else
/// reach the hook that was there before.
pub fn contain_panics<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location() {
            Some(place) if DECODING.get() => {
                // The crate, the file and the line say enough.
                let path = place.file().rsplit_once("/src/");
                let (folder, file) = path.unwrap_or(("", place.file()));
                let package = folder.rsplit('/').next().unwrap_or(folder);
                PLACE.set(format!("{package}/{file}:{}", place.line()));
            }
            _ => report(panic),
        }));
    });
    let outer = DECODING.replace(true);
    // Whatever `work` changes is its own, and is dropped with it.
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    DECODING.set(outer);
    outcome.map_err(|_| PLACE.take())
}
