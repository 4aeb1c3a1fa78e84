//! The limits on a photo's size, and the memory that all decoders share.

use super::{DecodeError, MemoryBudget, Reservation, Result, Size, area};

pub(super) const MAX_PIXELS: u64 = 1_000_000_000;
/// What the photos being decoded may hold together, and so what one may hold alone.
pub(super) const MAX_BYTES: u64 = 2 << 30;

static BUDGET: MemoryBudget = MemoryBudget::new(MAX_BYTES);

/// Comes before any arithmetic on a size that a header claims.
pub(super) fn check(size: Size) -> Result<()> {
    match area(size) {
        0 => Err(DecodeError::damaged("it has no pixels")),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(DecodeError::TooManyPixels),
    }
}

/// Each reader calls this once, before it allocates, with the most that its photo will hold.
pub(super) fn reserve(bytes: u64) -> Result<Reservation<'static>> {
    if bytes > MAX_BYTES {
        return Err(DecodeError::TooManyPixels);
    }
    let reservation = BUDGET.reserve(bytes);
    // An allocation that fails inside a decoder aborts the process. This one touches no page.
    let mut trial = Vec::<u8>::new();
    trial.try_reserve_exact(bytes as usize).or(Err(DecodeError::OutOfMemory(bytes)))?;
    std::hint::black_box(trial);
    Ok(reservation)
}
