//! Packs the layers of a published checkpoint.

use super::{Checkpoint, PackedWriter};
use crate::Error;
use crate::nn::{Bits, Linear, Sparse};

/// What a checkpoint calls the pieces of a residual block.
pub(crate) struct BlockNames<'a> {
    pub norm: &'a str,
    /// The layers that read the norm's output.
    pub first: &'a [&'a str],
    pub last: &'a str,
    /// A factor for each output, if the model has one.
    pub scale: Option<&'a str>,
}

/// How the weights of a block are kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// Eight bits.
    Fine,
    /// Seven bits.
    Fast,
    /// Seven bits, then a [`Sparse`] layer: for a feed-forward block whose neurons are nearly all silent.
    Sparse,
}

pub(crate) struct Converter<'a> {
    pub source: Checkpoint,
    pub out: &'a mut PackedWriter,
}

impl Converter<'_> {
    pub fn copy(&mut self, from: &str, to: &str) -> Result<(), Error> {
        self.out.add(to, &self.source.tensor(from)?)
    }

    pub fn norm(&mut self, from: &str, to: &str) -> Result<(), Error> {
        self.copy(&format!("{from}.weight"), &format!("{to}.weight"))?;
        self.copy(&format!("{from}.bias"), &format!("{to}.bias"))
    }

    pub fn linear(&mut self, from: &str, to: &str) -> Result<(), Error> {
        let (weights, bias) = self.joined([from.to_owned()])?;
        Linear::pack(self.out, to, &weights, &bias, Bits::Eight)
    }

    /// One layer of an [`Encoder`](crate::nn::Encoder): attention, then the feed-forward block.
    pub fn layer(
        &mut self,
        from: &str,
        names: &[BlockNames; 2],
        to: &str,
        forms: [Form; 2],
    ) -> Result<(), Error> {
        self.block(
            from,
            &names[0],
            ["norm", "project", "merge"].map(|part| format!("{to}.{part}")),
            forms[0],
        )?;
        self.mlp(from, &names[1], to, forms[1])
    }

    pub fn mlp(&mut self, from: &str, names: &BlockNames, to: &str, form: Form) -> Result<(), Error> {
        self.block(from, names, ["norm", "up", "down"].map(|part| format!("{to}.mlp.{part}")), form)
    }

    fn block(
        &mut self,
        from: &str,
        names: &BlockNames,
        [norm, first, last]: [String; 3],
        form: Form,
    ) -> Result<(), Error> {
        let bits = if form == Form::Fine { Bits::Eight } else { Bits::Seven };
        let within = |name: &str| format!("{from}.{name}");
        self.norm(&within(names.norm), &norm)?;
        let (weights, bias) = self.joined(names.first.iter().map(|name| within(name)))?;
        Linear::pack(self.out, &first, &weights, &bias, bits)?;
        let (mut weights, mut bias) = self.joined([within(names.last)])?;
        if let Some(scale) = names.scale {
            let depth = weights.len() / bias.len();
            let outputs = weights.chunks_exact_mut(depth).zip(&mut bias);
            for ((row, bias), factor) in outputs.zip(self.source.tensor(&within(scale))?) {
                row.iter_mut().chain([bias]).for_each(|value| *value *= factor);
            }
        }
        match form {
            Form::Fine | Form::Fast => Linear::pack(self.out, &last, &weights, &bias, bits),
            Form::Sparse => Sparse::pack(self.out, &last, &weights, &bias),
        }
    }

    /// The weights and bias of layers that share their input, as those of one.
    fn joined(&self, layers: impl IntoIterator<Item = String>) -> Result<(Vec<f32>, Vec<f32>), Error> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for name in layers {
            weights.extend(self.source.tensor(&format!("{name}.weight"))?);
            bias.extend(self.source.tensor(&format!("{name}.bias"))?);
        }
        Ok((weights, bias))
    }
}
