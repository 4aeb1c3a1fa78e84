//! An int8 transformer encoder for CPUs. `docs/model.md` explains the arithmetic.

mod attention;
mod buffer;
mod encoder;
mod exp;
mod kernel;
mod linear;
mod norm;
mod quantize;
mod sparse;

pub(crate) use attention::HEAD_WIDTH;
pub(crate) use buffer::Buffer;
pub(crate) use encoder::{Encoder, Mlp, Workspace};
pub use kernel::Kernel;
pub(crate) use kernel::{COLUMN_STEP, Strided};
pub(crate) use linear::{Finish, Linear};
pub(crate) use norm::LayerNorm;
pub(crate) use quantize::{Activations, Bits};
pub(crate) use sparse::Sparse;

#[cfg(test)]
pub(crate) fn random_values(rng: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

/// The length of the error as a share of the length of the right answer.
#[cfg(test)]
pub(crate) fn relative_error(got: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(got.len(), expected.len());
    let error: f32 = got.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (error / expected.iter().map(|b| b * b).sum::<f32>()).sqrt()
}
