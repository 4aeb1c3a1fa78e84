//! The inner loops of the int8 matrix product, one for each instruction set.
//!
//! All kernels read the same weights and give the same integers.
//!
//! - Weights lie in panels of [`PANEL`] outputs: `[panel][depth / 4][PANEL][4]`.
//! - Activations lie in strips of a kernel's rows: `[strip][depth / BLOCK][rows][BLOCK]`.

#[cfg(target_arch = "aarch64")]
mod arm;
mod dot;
mod pairs;
#[cfg_attr(not(any(test, target_arch = "x86_64")), expect(dead_code))]
pub(super) mod winograd;
#[cfg(target_arch = "x86_64")]
mod x86;

use self::pairs::SmallProducts;
pub(crate) use self::pairs::{COLUMN_STEP, Strided};
use crate::Error;

/// Outputs in one panel of weights.
pub(super) const PANEL: usize = 16;
/// Inputs that the AVX2 kernel sums in 16 bits before it widens.
pub(super) const BLOCK: usize = 64;
/// The most sums in any kernel's tile.
pub(super) const MAX_TILE: usize = 14 * 32;
/// What kernels with unsigned activations add to each of them.
pub(super) const ZERO_POINT: i32 = 128;

/// One strip of activations against one kernel's width of weights.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub activations: *const u8,
    pub weights: *const i8,
    /// For each block, what cancels the zero point in each 16-bit lane: `[block][PANEL][2]`.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub block_starts: *const i16,
    /// For each output, what cancels the zero point over the whole depth.
    pub starts: *const i32,
    /// For each row, what a [paired](Kernel::paired) kernel adds to its sums.
    pub row_starts: *const i32,
    pub blocks: usize,
    /// Weights that a later tile needs. Only prefetched, so it may point anywhere.
    pub upcoming: *const i8,
    /// Receives `rows × columns` sums.
    pub sums: *mut i32,
}

/// An int8 matrix kernel that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    name: &'static str,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// Whether activations are signed, for each block of every three.
    pub(super) signed: [bool; 3],
    /// Whether it multiplies as in [`winograd`].
    pub(super) paired: bool,
    /// A faster kernel for layers of seven bits. Its rows divide this one's.
    pub(super) for_seven_bits: Option<&'static Kernel>,
    /// Bytes of upcoming weights that the kernel asks for in each block.
    pub(super) prefetch: usize,
    /// # Safety
    /// Each pointer of the tile must be valid for this kernel's rows and columns.
    pub(super) multiply: unsafe fn(Tile),
    small: &'static SmallProducts,
}

impl Kernel {
    /// Every kernel that this processor can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let mut kernels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        kernels.extend(x86::available());
        #[cfg(target_arch = "aarch64")]
        kernels.extend(arm::available());
        kernels.push(dot::PORTABLE);
        kernels
    }

    /// The kernel named by `FINDSPOT_KERNEL`, or else the fastest.
    pub fn chosen() -> Result<Self, Error> {
        let kernels = Self::available();
        let Some(wanted) = crate::setting("FINDSPOT_KERNEL") else {
            return Ok(kernels[0]);
        };
        let found = kernels.iter().find(|kernel| wanted == kernel.name);
        found.copied().ok_or_else(|| Error::UnknownKernel {
            wanted: wanted.to_string_lossy().into_owned(),
            available: kernels.iter().map(|kernel| kernel.name).collect(),
        })
    }

    /// The name that `FINDSPOT_KERNEL` takes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The portable kernel in the shape and signedness of each processor-specific one, so that
    /// every machine tests the layouts that other machines use.
    #[cfg(test)]
    pub(super) fn under_test() -> Vec<Self> {
        [Self::available(), dot::stand_ins()].concat()
    }
}
