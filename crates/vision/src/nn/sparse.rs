//! GELU and a fully connected layer, for inputs of which GELU silences nearly all.

use findspot_mining::vector::quantize;
use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp};

use super::buffer::prefetch;
use super::exp::gelu;
use super::kernel::COLUMN_STEP;
use crate::Error;
use crate::model::{Array, Packed, PackedWriter};

/// Inputs up to this are skipped. Their GELU lies between -0.046 and zero.
const SILENT: f32 = -2.0;
/// Inputs that are tested together, one for each bit of a word.
const GROUP: usize = u64::BITS as usize;

/// Inputs that share one pass over the outputs.
const AT_ONCE: usize = 4;

pub(crate) struct Sparse {
    /// A row for each input, so that a silent one costs nothing.
    weights: Array<i8>,
    /// One for each input.
    steps: Array<f32>,
    bias: Array<f32>,
}

/// The inputs of one row that are not silent.
#[derive(Default)]
pub(super) struct Active {
    places: Vec<usize>,
    values: Vec<f32>,
}

impl Sparse {
    /// Quantises `weights`, which has a row for each value of `bias`.
    pub fn pack(out: &mut PackedWriter, name: &str, weights: &[f32], bias: &[f32]) -> Result<(), Error> {
        let (depth, mut bytes) = (weights.len() / bias.len(), Vec::with_capacity(weights.len()));
        let column = |input: usize| weights[input..].iter().step_by(depth).copied().collect::<Vec<f32>>();
        let steps: Vec<f32> = (0..depth).map(|input| quantize(&column(input), &mut bytes)).collect();
        out.add(&format!("{name}.by_input"), &bytes)?;
        out.add(&format!("{name}.steps"), &steps)?;
        out.add(&format!("{name}.bias"), bias)
    }

    pub fn map(packed: &Packed, name: &str, depth: usize, outputs: usize) -> Result<Self, Error> {
        assert!(depth.is_multiple_of(GROUP));
        Ok(Self {
            weights: packed.array(&format!("{name}.by_input"), depth * outputs)?,
            steps: packed.array(&format!("{name}.steps"), depth)?,
            bias: packed.array(&format!("{name}.bias"), outputs)?,
        })
    }

    /// Adds the layer's output for the GELU of each row of `input` to a row of `output`.
    pub(super) fn add(&self, input: &[f32], output: &mut [f32], active: &mut Active) {
        Product { layer: self, input, output, active }.dispatch();
    }
}

impl Active {
    #[inline(always)]
    fn find<I: Isa>(&mut self, isa: I, row: &[f32]) {
        let Self { places, values } = self;
        places.clear();
        for (group, inputs) in row.as_chunks::<GROUP>().0.iter().enumerate() {
            // A branch for each input would be mispredicted, so the tests are gathered in a word first.
            let mut bits = 0u64;
            for (at, &input) in inputs.iter().enumerate() {
                bits |= u64::from(input > SILENT) << at;
            }
            while bits != 0 {
                places.push(group * GROUP + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        values.clear();
        values.extend(places.iter().map(|&place| row[place]));
        values.resize(places.len().next_multiple_of(COLUMN_STEP), 0.0);
        let ops = isa.f32();
        for values in values.chunks_exact_mut(ops.len()) {
            ops.store(gelu(isa, ops.load(values)), values);
        }
    }
}

struct Product<'a> {
    layer: &'a Sparse,
    input: &'a [f32],
    output: &'a mut [f32],
    active: &'a mut Active,
}

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { layer, input, output, active } = self;
        let (weights, steps, bias) = (&*layer.weights, &*layer.steps, &*layer.bias);
        let weights_of = |place: usize| &weights[place * bias.len()..][..bias.len()];
        for (row, out) in input.chunks_exact(steps.len()).zip(output.chunks_exact_mut(bias.len())) {
            active.find(isa, row);
            let Active { places, values } = active;
            // The values past the last place are zeros, so any place will do for them.
            places.resize(places.len().next_multiple_of(AT_ONCE), 0);
            out.iter_mut().zip(bias).for_each(|(out, bias)| *out += bias);
            let turns = places.as_chunks::<AT_ONCE>().0.iter().zip(values.as_chunks::<AT_ONCE>().0);
            for (turn, (own, values)) in turns.enumerate() {
                for &place in places.iter().skip((turn + 2) * AT_ONCE).take(AT_ONCE) {
                    prefetch(isa, weights_of(place));
                }
                let factors: [f32; AT_ONCE] = std::array::from_fn(|at| values[at] * steps[own[at]]);
                let [a, b, c, d] = own.map(weights_of);
                // A plain loop, which the compiler vectorises for the instruction set that it lands in.
                for ((((out, &a), &b), &c), &d) in out.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *out += (factors[0] * f32::from(a) + factors[1] * f32::from(b))
                        + (factors[2] * f32::from(c) + factors[3] * f32::from(d));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::linear::tests::{naive, naive_gelu};
    use crate::nn::{random_values, relative_error};

    #[test]
    fn matches_floats_whether_none_few_or_all_inputs_are_active() {
        let (rng, depth, outputs) = (&mut fastrand::Rng::with_seed(6), 384, 96);
        let (weights, bias) = (random_values(rng, outputs * depth), random_values(rng, outputs));
        let packed = Packed::for_test(|out| Sparse::pack(out, "layer", &weights, &bias));
        let (layer, mut active) = (Sparse::map(&packed, "layer", depth, outputs).unwrap(), Active::default());
        for centre in [4.0, -9.0, -20.0] {
            let input: Vec<f32> =
                random_values(rng, 5 * depth).iter().map(|x| centre + x.powi(9) * 14.0).collect();
            let activated: Vec<f32> = input.iter().map(|&x| naive_gelu(x)).collect();
            let expected: Vec<f32> = naive(&activated, &weights, &bias).iter().map(|x| x + 1.0).collect();
            let mut output = vec![1.0; expected.len()];
            layer.add(&input, &mut output, &mut active);
            assert!(relative_error(&output, &expected) < 0.01, "around {centre}");
        }
    }
}
