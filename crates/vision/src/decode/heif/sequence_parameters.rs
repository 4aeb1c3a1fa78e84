//! The size that an HEVC stream declares, which decides what its decoder allocates (ITU-T H.265, 7.3.2.2).

use crate::decode::Size;

pub(super) fn coded_size(unit: &[u8]) -> Option<Size> {
    // A 3 after two zeros is only there to break the run.
    let bytes = unit.windows(3).filter(|three| three != &[0, 0, 3]).map(|three| three[2]);
    let mut bits = Bits(bytes.flat_map(|byte| (0..8).rev().map(move |bit| u32::from(byte >> bit & 1))));
    let sub_layers = bits.take(8)? >> 1 & 7;
    // The profile and the level, then which sub-layers have their own.
    bits.take(96)?;
    let flags = bits.take(if sub_layers > 0 { 16 } else { 0 })?;
    for layer in 0..sub_layers {
        bits.take([0, 8, 88, 96][(flags >> (14 - 2 * layer) & 3) as usize])?;
    }
    let (_id, chroma_format) = (bits.golomb()?, bits.golomb()?);
    bits.take(u32::from(chroma_format == 3))?;
    bits.golomb().zip(bits.golomb())
}

struct Bits<I>(I);

impl<I: Iterator<Item = u32>> Bits<I> {
    /// Keeps the last 32 of them.
    fn take(&mut self, count: u32) -> Option<u32> {
        (0..count).try_fold(0, |number, _| Some(number << 1 | self.0.next()?))
    }

    fn golomb(&mut self) -> Option<u32> {
        let zeros = self.0.position(|bit| bit == 1).filter(|&zeros| zeros < 32)? as u32;
        Some((1 << zeros) - 1 + self.take(zeros)?)
    }
}
