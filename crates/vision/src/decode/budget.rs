//! A counting semaphore of bytes.

use std::sync::{Condvar, Mutex};

const UNPOISONED: &str = "nothing panics under this lock";

/// Bytes that threads share: each reserves what it is about to use, and waits until that much is free.
pub struct MemoryBudget {
    total: u64,
    free: Mutex<u64>,
    returned: Condvar,
    /// Held while waiting, so that small requests cannot keep overtaking a large one.
    turn: Mutex<()>,
}

/// Part of a [`MemoryBudget`], given back when dropped.
#[must_use]
pub struct Reservation<'a> {
    budget: &'a MemoryBudget,
    bytes: u64,
}

impl MemoryBudget {
    /// A budget with all of its `bytes` free.
    pub const fn new(bytes: u64) -> Self {
        Self { total: bytes, free: Mutex::new(bytes), returned: Condvar::new(), turn: Mutex::new(()) }
    }

    /// Waits until `bytes` are free; a request above the total takes all of it. A thread that asks
    /// again while it holds a reservation of the same budget may wait for ever.
    pub fn reserve(&self, bytes: u64) -> Reservation<'_> {
        let bytes = bytes.min(self.total);
        let _turn = self.turn.lock().expect(UNPOISONED);
        let free = self.free.lock().expect(UNPOISONED);
        *self.returned.wait_while(free, |free| *free < bytes).expect(UNPOISONED) -= bytes;
        Reservation { budget: self, bytes }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.budget.free.lock().expect(UNPOISONED) += self.bytes;
        self.budget.returned.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn threads_never_hold_more_than_the_total_and_all_get_their_turn() {
        let (budget, held) = (&MemoryBudget::new(100), &AtomicU64::new(0));
        std::thread::scope(|scope| {
            for request in [1, 30, 45, 60, 100, 5000] {
                scope.spawn(move || {
                    for _ in 0..50 {
                        let (_reservation, share) = (budget.reserve(request), request.min(100));
                        assert!(held.fetch_add(share, SeqCst) + share <= 100);
                        std::thread::yield_now();
                        held.fetch_sub(share, SeqCst);
                    }
                });
            }
        });
        assert_eq!(*budget.free.lock().unwrap(), 100);
    }
}
