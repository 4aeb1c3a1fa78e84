//! Asks for memory that will soon be read.

/// Asks for all of `bytes`.
#[inline(always)]
pub fn prefetch(bytes: &[u8]) {
    every(64, bytes);
}

/// Has the processor look up the pages of scattered `stretches`. In this tight loop it does many at
/// once, and amid other work one after another, at a quarter of a microsecond each.
#[inline]
pub fn prefetch_pages<'a>(stretches: impl IntoIterator<Item = &'a [u8]>) {
    stretches.into_iter().for_each(|bytes| every(4096, bytes));
}

#[inline(always)]
fn every(step: usize, bytes: &[u8]) {
    let mut at = 0;
    while at < bytes.len() {
        line(&bytes[at]);
        at += step;
    }
    bytes.last().into_iter().for_each(line);
}

#[inline(always)]
fn line(_byte: &u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_byte).cast());
    }
}
