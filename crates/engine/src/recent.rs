//! Results that are dear to work out, and often asked for again at once.

use std::hash::Hash;
use std::num::NonZero;
use std::sync::Mutex;

use lru::LruCache;

use crate::locked;

pub(crate) struct Recent<K, V, const MOST: usize>(Mutex<LruCache<K, V>>);

impl<K: Hash + Eq, V, const MOST: usize> Default for Recent<K, V, MOST> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(const { NonZero::new(MOST).unwrap() })))
    }
}

impl<K: Hash + Eq, V: Clone, const MOST: usize> Recent<K, V, MOST> {
    pub fn holds(&self, key: &K) -> bool {
        locked(&self.0).contains(key)
    }

    pub fn put(&self, key: K, value: V) {
        locked(&self.0).put(key, value);
    }

    /// Other threads go on while `make` runs. Failures are not kept.
    pub fn get_or<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(known) = locked(&self.0).get(&key) {
            return Ok(known.clone());
        }
        make().inspect(|made| self.put(key, made.clone()))
    }
}
