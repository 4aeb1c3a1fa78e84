//! A stack of pre-norm transformer layers.

use std::ops::Range;

use rayon::prelude::*;

use super::attention::Attention;
use super::sparse::{Active, Sparse};
use super::{Activations, Buffer, Finish, Kernel, LayerNorm, Linear};
use crate::model::Packed;
use crate::{Cores, Error};

/// Fewer tokens than this do not repay a thread's own pass over the weights.
const MIN_TOKENS_PER_THREAD: usize = 24;

/// The buffers of one thread.
#[derive(Default)]
pub(crate) struct Scratch {
    pub activations: Activations,
    active: Active,
    attention: Attention,
    narrow: Buffer,
    wide: Buffer,
}

/// The buffers of one pass, kept for the next so that a pass allocates nothing.
#[derive(Default)]
pub(crate) struct Workspace {
    projected: Buffer,
    threads: Vec<Scratch>,
}

impl Workspace {
    fn grow(&mut self, threads: usize) {
        self.threads.resize_with(threads.max(self.threads.len()), Scratch::default);
    }

    pub fn scratch(&mut self) -> &mut Scratch {
        self.grow(1);
        &mut self.threads[0]
    }
}

/// A residual feed-forward block with its norm.
pub(crate) struct Mlp {
    up: Linear,
    down: Down,
    width: usize,
}

enum Down {
    Dense(Linear),
    Sparse(Sparse),
}

impl Mlp {
    pub fn map(packed: &Packed, name: &str, width: usize, kernel: Kernel) -> Result<Self, Error> {
        let norm = LayerNorm::map(packed, &format!("{name}.norm"), width)?;
        let down = format!("{name}.down");
        let down = match Sparse::map(packed, &down, 4 * width, width) {
            Ok(sparse) => Down::Sparse(sparse),
            Err(_) => Down::Dense(Linear::map(packed, &down, 4 * width, width, kernel)?),
        };
        Ok(Self {
            up: Linear::map(packed, &format!("{name}.up"), width, 4 * width, kernel)?.after(norm),
            down,
            width,
        })
    }

    pub fn apply(&self, tokens: &mut [f32], scratch: &mut Scratch) {
        let Scratch { activations, active, wide, .. } = scratch;
        let wide = wide.take(tokens.len() / self.width * self.up.outputs());
        match &self.down {
            Down::Dense(down) => {
                self.up.apply(tokens, wide, Finish::Gelu, activations);
                down.apply(wide, tokens, Finish::Add, activations);
            }
            Down::Sparse(down) => {
                self.up.apply(tokens, wide, Finish::Store, activations);
                down.add(wide, tokens, active);
            }
        }
    }
}

struct Layer {
    /// Queries, keys and values together.
    project: Linear,
    merge: Linear,
    mlp: Mlp,
}

pub(crate) struct Encoder {
    layers: Vec<Layer>,
    kernel: Kernel,
    width: usize,
    sequence: Option<usize>,
}

impl Encoder {
    /// Takes several sequences of this many tokens at once, which saves reading the weights for each.
    pub fn in_sequences_of(self, length: usize) -> Self {
        Self { sequence: Some(length), ..self }
    }

    pub fn map(
        packed: &Packed,
        name: &str,
        layers: usize,
        width: usize,
        kernel: Kernel,
    ) -> Result<Self, Error> {
        let layer = |index| {
            let name = format!("{name}.{index}");
            let norm = LayerNorm::map(packed, &format!("{name}.norm"), width)?;
            Ok(Layer {
                project: Linear::map(packed, &format!("{name}.project"), width, 3 * width, kernel)?
                    .after(norm),
                merge: Linear::map(packed, &format!("{name}.merge"), width, width, kernel)?,
                mlp: Mlp::map(packed, &format!("{name}.mlp"), width, kernel)?,
            })
        };
        Ok(Self {
            layers: (0..layers).map(layer).collect::<Result<_, Error>>()?,
            kernel,
            width,
            sequence: None,
        })
    }

    /// Replaces the contents of `looks` with `tokens` as a layer's feed-forward block would see them.
    pub fn looks(&self, layer: usize, tokens: &[f32], looks: &mut Buffer) {
        self.layers[layer].mlp.up.weigh(tokens, looks);
    }

    /// Runs some layers over `tokens` in place. With `sizes`, each token stands for that many equal
    /// ones. The result does not depend on `cores`.
    pub fn apply(
        &self,
        layers: Range<usize>,
        tokens: &mut [f32],
        sizes: Option<&[f32]>,
        workspace: &mut Workspace,
        cores: Cores,
    ) {
        let (width, count) = (self.width, tokens.len() / self.width);
        let share = count.div_ceil(cores.count()).max(MIN_TOKENS_PER_THREAD);
        let share = share.next_multiple_of(self.kernel.rows);
        workspace.grow(count.div_ceil(share));
        let Workspace { projected, threads } = workspace;
        let projected = projected.take(3 * tokens.len());
        for layer in &self.layers[layers] {
            let shares = tokens.chunks(share * width).zip(projected.chunks_mut(3 * share * width));
            run_each(shares.zip(threads.iter_mut()), |((tokens, projected), scratch)| {
                layer.project.apply(tokens, projected, Finish::Store, &mut scratch.activations);
            });
            let shares = tokens.chunks_mut(share * width).enumerate();
            run_each(shares.zip(threads.iter_mut()), |((part, tokens), scratch)| {
                let attended = scratch.narrow.take(tokens.len());
                let (length, mut first, mut rest) =
                    (self.sequence.unwrap_or(count), part * share, &mut *attended);
                while let Some(out) =
                    rest.split_off_mut(..rest.len().min((length - first % length) * width).max(1))
                {
                    let sequence = &projected[3 * (first - first % length) * width..][..3 * length * width];
                    scratch.attention.apply(self.kernel, sequence, sizes, width, first % length, out);
                    first += out.len() / width;
                }
                layer.merge.apply(attended, tokens, Finish::Add, &mut scratch.activations);
                layer.mlp.apply(tokens, scratch);
            });
        }
    }
}

/// A single job stays on the calling thread.
fn run_each<T: Send>(jobs: impl ExactSizeIterator<Item = T>, run: impl Fn(T) + Sync + Send) {
    if jobs.len() == 1 {
        jobs.for_each(run);
    } else {
        jobs.collect::<Vec<T>>().into_par_iter().for_each(run);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::nn::{Bits, attention, linear, random_values, relative_error};

    const WIDTH: usize = 384;

    type Parameters = HashMap<String, (Vec<f32>, Vec<f32>)>;

    fn naive_layer(tokens: &mut [f32], parameters: &Parameters, layer: usize) {
        let part = |name: &str| &parameters[&format!("net.{layer}.{name}")];
        let dense = |name, input: &[f32]| linear::tests::naive(input, &part(name).0, &part(name).1);
        let norm = |name, input: &[f32]| {
            let mut out = Vec::new();
            for row in input.chunks(WIDTH) {
                let mean = row.iter().sum::<f32>() / WIDTH as f32;
                let spread = (row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / WIDTH as f32).sqrt();
                let (weight, bias) = part(name);
                out.extend((0..WIDTH).map(|at| (row[at] - mean) / spread * weight[at] + bias[at]));
            }
            out
        };
        let add = |to: &mut [f32], change: Vec<f32>| to.iter_mut().zip(change).for_each(|(a, b)| *a += b);
        let attended = attention::tests::naive(&dense("project", &norm("norm", tokens)), WIDTH);
        add(tokens, dense("merge", &attended));
        let wide = dense("mlp.up", &norm("mlp.norm", tokens));
        add(tokens, dense("mlp.down", &wide.into_iter().map(linear::tests::naive_gelu).collect::<Vec<_>>()));
    }

    #[test]
    fn matches_floats_and_is_the_same_on_any_kernel_and_thread_count() {
        let rng = &mut fastrand::Rng::with_seed(5);
        let mut parameters = Parameters::new();
        let packed = Packed::for_test(|out| {
            for layer in 0..2 {
                for (name, inputs, outputs) in
                    [("project", 1, 3), ("merge", 1, 1), ("mlp.up", 1, 4), ("mlp.down", 4, 1)]
                {
                    let name = format!("net.{layer}.{name}");
                    let weights = random_values(rng, inputs * outputs * WIDTH * WIDTH);
                    let weights: Vec<f32> = weights.iter().map(|weight| weight * 0.08).collect();
                    let bias = random_values(rng, outputs * WIDTH);
                    if name == "net.1.mlp.down" {
                        Sparse::pack(out, &name, &weights, &bias)?;
                    } else {
                        Linear::pack(out, &name, &weights, &bias, [Bits::Eight, Bits::Seven][layer])?;
                    }
                    parameters.insert(name, (weights, bias));
                }
                for name in [format!("net.{layer}.norm"), format!("net.{layer}.mlp.norm")] {
                    let (weight, bias) = (random_values(rng, WIDTH), random_values(rng, WIDTH));
                    out.add(&format!("{name}.weight"), &weight)?;
                    out.add(&format!("{name}.bias"), &bias)?;
                    parameters.insert(name, (weight, bias));
                }
            }
            Ok(())
        });
        let input = random_values(rng, 53 * WIDTH);
        let mut expected = input.clone();
        (0..2).for_each(|layer| naive_layer(&mut expected, &parameters, layer));

        let run = |kernel, cores| {
            let mut tokens = input.clone();
            let encoder = Encoder::map(&packed, "net", 2, WIDTH, kernel).unwrap();
            encoder.apply(0..2, &mut tokens, None, &mut Workspace::default(), cores);
            tokens
        };
        let first = run(Kernel::available()[0], Cores::One);
        assert!(relative_error(&first, &expected) < 0.03);
        let three_threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for kernel in Kernel::under_test() {
            assert!(three_threads.install(|| run(kernel, Cores::All)) == first, "{kernel:?} differs");
        }
    }
}
