//! A stack of pre-norm transformer layers.

use rayon::prelude::*;

use super::attention::Attention;
use super::{Activations, Buffer, Finish, Kernel, LayerNorm, Linear};
use crate::model::Packed;
use crate::{Cores, Error};

/// Fewer tokens than this do not repay a thread's own pass over the weights.
const MIN_TOKENS_PER_THREAD: usize = 24;

/// The buffers of one thread.
pub(crate) struct Scratch {
    pub activations: Activations,
    attention: Attention,
    narrow: Buffer,
    wide: Buffer,
}

/// The buffers of one pass, kept for the next so that a pass allocates nothing.
pub(crate) struct Workspace {
    pub kernel: Kernel,
    projected: Buffer,
    threads: Vec<Scratch>,
}

impl Workspace {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, projected: Buffer::default(), threads: Vec::new() }
    }

    fn grow(&mut self, threads: usize) {
        self.threads.resize_with(threads.max(self.threads.len()), || Scratch {
            activations: Activations::new(self.kernel),
            attention: Attention::default(),
            narrow: Buffer::default(),
            wide: Buffer::default(),
        });
    }

    pub fn scratch(&mut self) -> &mut Scratch {
        self.grow(1);
        &mut self.threads[0]
    }
}

/// A residual feed-forward block with its norm.
pub(crate) struct Mlp {
    norm: LayerNorm,
    up: Linear,
    down: Linear,
    width: usize,
}

impl Mlp {
    pub fn map(packed: &Packed, name: &str, width: usize) -> Result<Self, Error> {
        Ok(Self {
            norm: LayerNorm::map(packed, &format!("{name}.norm"), width)?,
            up: Linear::map(packed, &format!("{name}.up"), width, 4 * width)?,
            down: Linear::map(packed, &format!("{name}.down"), 4 * width, width)?,
            width,
        })
    }

    pub fn apply(&self, tokens: &mut [f32], scratch: &mut Scratch) {
        let Scratch { activations, narrow, wide, .. } = scratch;
        self.norm.apply(tokens, narrow);
        let wide = wide.take(tokens.len() / self.width * self.up.outputs());
        self.up.apply(narrow, wide, Finish::Gelu, activations);
        self.down.apply(wide, tokens, Finish::Add, activations);
    }
}

struct Layer {
    norm: LayerNorm,
    /// Queries, keys and values together.
    project: Linear,
    merge: Linear,
    mlp: Mlp,
}

pub(crate) struct Encoder {
    layers: Vec<Layer>,
    width: usize,
}

impl Encoder {
    pub fn map(packed: &Packed, name: &str, layers: usize, width: usize) -> Result<Self, Error> {
        let layer = |index| {
            let name = format!("{name}.{index}");
            Ok(Layer {
                norm: LayerNorm::map(packed, &format!("{name}.norm"), width)?,
                project: Linear::map(packed, &format!("{name}.project"), width, 3 * width)?,
                merge: Linear::map(packed, &format!("{name}.merge"), width, width)?,
                mlp: Mlp::map(packed, &format!("{name}.mlp"), width)?,
            })
        };
        Ok(Self { layers: (0..layers).map(layer).collect::<Result<_, Error>>()?, width })
    }

    /// Runs the layers over `tokens` in place, showing `inspect` the count of layers done and the
    /// tokens after each. The result does not depend on `cores`.
    pub fn apply(
        &self,
        tokens: &mut [f32],
        workspace: &mut Workspace,
        cores: Cores,
        mut inspect: impl FnMut(usize, &[f32]),
    ) {
        let (width, count) = (self.width, tokens.len() / self.width);
        let share = count.div_ceil(cores.count()).max(MIN_TOKENS_PER_THREAD);
        let share = share.next_multiple_of(workspace.kernel.rows);
        workspace.grow(count.div_ceil(share));
        let Workspace { kernel, projected, threads } = workspace;
        let projected = projected.take(3 * tokens.len());
        for (index, layer) in self.layers.iter().enumerate() {
            let shares = tokens.chunks(share * width).zip(projected.chunks_mut(3 * share * width));
            run_each(shares.zip(threads.iter_mut()), |((tokens, projected), scratch)| {
                layer.norm.apply(tokens, &mut scratch.narrow);
                layer.project.apply(&scratch.narrow, projected, Finish::Store, &mut scratch.activations);
            });
            let shares = tokens.chunks_mut(share * width).enumerate();
            run_each(shares.zip(threads.iter_mut()), |((part, tokens), scratch)| {
                scratch.attention.apply(*kernel, projected, width, part * share, &mut scratch.narrow);
                layer.merge.apply(&scratch.narrow, tokens, Finish::Add, &mut scratch.activations);
                layer.mlp.apply(tokens, scratch);
            });
            inspect(index + 1, tokens);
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
    use crate::nn::{attention, linear, random_values, relative_error};

    const WIDTH: usize = 128;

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
                    let weights: Vec<f32> = weights.iter().map(|weight| weight * 0.15).collect();
                    let bias = random_values(rng, outputs * WIDTH);
                    Linear::pack(out, &name, &weights, &bias)?;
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
        let encoder = Encoder::map(&packed, "net", 2, WIDTH).unwrap();
        let input = random_values(rng, 77 * WIDTH);
        let mut expected = input.clone();
        (0..2).for_each(|layer| naive_layer(&mut expected, &parameters, layer));

        let run = |kernel, cores| {
            let mut tokens = input.clone();
            encoder.apply(&mut tokens, &mut Workspace::new(kernel), cores, |_, _| ());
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
