//! From the published float checkpoint to the packed int8 form.

use std::path::PathBuf;

use findspot_mining::vector::quantize;

use super::image_tower::ImageTower;
use super::{HEADS, LAYERS, TOKEN_KINDS, WIDTH, tokenizer};
use crate::Error;
use crate::model::{Checkpoint, Model, PackedWriter, SourceFile};
use crate::nn::{HEAD_WIDTH, Linear};

pub(super) const MODEL: Model = Model {
    repository: "google/siglip2-base-patch16-224",
    revision: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files: &[
        SourceFile {
            name: "model.safetensors",
            size: 1_500_800_904,
            sha256: "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        },
        SourceFile {
            name: "tokenizer.json",
            size: 34_363_039,
            sha256: "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
        },
    ],
    packed_name: "siglip2-base-patch16-224-v1.model",
    convert,
};

fn convert(files: &[PathBuf], out: &mut PackedWriter) -> Result<(), Error> {
    tokenizer::pack(&files[1], out)?;
    let mut converter = Converter { source: Checkpoint::open(&files[0])?, out };
    converter.image_tower()?;
    converter.pooling_head()?;
    converter.text_tower()
}

struct Converter<'a> {
    source: Checkpoint,
    out: &'a mut PackedWriter,
}

impl Converter<'_> {
    fn copy(&mut self, from: &str, to: &str) -> Result<(), Error> {
        self.out.add(to, &self.source.tensor(from)?)
    }

    fn norm(&mut self, from: &str, to: &str) -> Result<(), Error> {
        self.copy(&format!("{from}.weight"), &format!("{to}.weight"))?;
        self.copy(&format!("{from}.bias"), &format!("{to}.bias"))
    }

    /// Joins the layers `from`, which share their input, into one.
    fn linear(&mut self, from: &[String], to: &str) -> Result<(), Error> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for name in from {
            weights.extend(self.source.tensor(&format!("{name}.weight"))?);
            bias.extend(self.source.tensor(&format!("{name}.bias"))?);
        }
        Linear::pack(self.out, to, &weights, &bias)
    }

    fn mlp(&mut self, from: &str, norm: &str, to: &str) -> Result<(), Error> {
        self.norm(&format!("{from}.{norm}"), &format!("{to}.mlp.norm"))?;
        self.linear(&[format!("{from}.mlp.fc1")], &format!("{to}.mlp.up"))?;
        self.linear(&[format!("{from}.mlp.fc2")], &format!("{to}.mlp.down"))
    }

    fn encoder(&mut self, from: &str, to: &str) -> Result<(), Error> {
        for layer in 0..LAYERS {
            let (from, to) = (format!("{from}.encoder.layers.{layer}"), format!("{to}.{layer}"));
            let projection = |part| format!("{from}.self_attn.{part}_proj");
            self.norm(&format!("{from}.layer_norm1"), &format!("{to}.norm"))?;
            self.linear(&["q", "k", "v"].map(projection), &format!("{to}.project"))?;
            self.linear(&[projection("out")], &format!("{to}.merge"))?;
            self.mlp(&from, "layer_norm2", &to)?;
        }
        Ok(())
    }

    fn image_tower(&mut self) -> Result<(), Error> {
        let tensor = |name| self.source.tensor(&format!("vision_model.embeddings.{name}"));
        ImageTower::pack_patches(self.out, &tensor("patch_embedding.weight")?)?;
        let (mut positions, bias) = (tensor("position_embedding.weight")?, tensor("patch_embedding.bias")?);
        positions.iter_mut().zip(bias.iter().cycle()).for_each(|(position, bias)| *position += bias);
        self.out.add("image.positions", &positions)?;
        self.encoder("vision_model", "image")?;
        self.norm("vision_model.post_layernorm", "image.norm")
    }

    fn pooling_head(&mut self) -> Result<(), Error> {
        let tensor = |name| self.source.tensor(&format!("vision_model.head.{name}"));
        let (weights, bias) = (tensor("attention.in_proj_weight")?, tensor("attention.in_proj_bias")?);
        let probe = tensor("probe")?;
        // The head's one query is a constant, so it folds into the key weights. The key bias moves
        // all of a softmax's scores alike and drops out.
        let mut probes = vec![0f32; HEADS * WIDTH];
        for (output, row) in weights.chunks(WIDTH).take(WIDTH).enumerate() {
            let query = row.iter().zip(&probe).map(|(a, b)| a * b).sum::<f32>() + bias[output];
            let key = &weights[(WIDTH + output) * WIDTH..][..WIDTH];
            for (sum, weight) in probes[output / HEAD_WIDTH * WIDTH..].iter_mut().zip(key) {
                *sum += query * weight / (HEAD_WIDTH as f32).sqrt();
            }
        }
        self.out.add("head.probes", &probes)?;
        Linear::pack(self.out, "head.values", &weights[2 * WIDTH * WIDTH..], &bias[2 * WIDTH..])?;
        self.linear(&["vision_model.head.attention.out_proj".into()], "head.merge")?;
        self.mlp("vision_model.head", "layernorm", "head")
    }

    fn text_tower(&mut self) -> Result<(), Error> {
        const WORDS_AT_ONCE: usize = 4000;
        self.copy("text_model.embeddings.position_embedding.weight", "text.positions")?;
        self.encoder("text_model", "text")?;
        self.norm("text_model.final_layer_norm", "text.norm")?;
        self.linear(&["text_model.head".into()], "text.head")?;
        let mut steps = Vec::new();
        for first in (0..TOKEN_KINDS).step_by(WORDS_AT_ONCE) {
            let range = first * WIDTH..(first + WORDS_AT_ONCE) * WIDTH;
            let words = self.source.part("text_model.embeddings.token_embedding.weight", range)?;
            let mut bytes = Vec::with_capacity(words.len());
            steps.extend(words.chunks(WIDTH).map(|word| quantize(word, &mut bytes)));
            self.out.add("text.words", &bytes)?;
        }
        self.out.add("text.word_steps", &steps)
    }
}
