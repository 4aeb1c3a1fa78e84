//! Reusable memory for floats.

use std::ops::{Deref, DerefMut};

use rten_simd::Isa;
use rten_simd::ops::BitOps;

const CACHE_LINE: usize = 64;

/// Asks for memory ahead of its use, where the processor could not guess it.
#[inline(always)]
pub(super) fn prefetch<I: Isa, T>(isa: I, values: &[T]) {
    for at in (0..size_of_val(values)).step_by(CACHE_LINE) {
        isa.u8().prefetch(values.as_ptr().cast::<u8>().wrapping_add(at));
    }
}

/// Floats that start on a cache line, so that no vector load or store straddles two.
#[derive(Default)]
pub(crate) struct Buffer {
    values: Vec<f32>,
    start: usize,
    length: usize,
}

impl Buffer {
    /// Sets the length. The contents are whatever was left.
    pub fn take(&mut self, length: usize) -> &mut [f32] {
        if self.values.len() < length + CACHE_LINE {
            self.values = vec![0.0; length + CACHE_LINE];
            self.start = self.values.as_ptr().align_offset(CACHE_LINE);
        }
        self.length = length;
        self
    }

    /// The same memory, as integers.
    pub fn take_words(&mut self, length: usize) -> &mut [i32] {
        bytemuck::cast_slice_mut(self.take(length))
    }
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[self.start..][..self.length]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..][..self.length]
    }
}
