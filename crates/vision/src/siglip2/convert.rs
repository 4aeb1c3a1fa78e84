//! From the published float checkpoint to the packed int8 form.

use std::path::PathBuf;

use findspot_mining::vector::quantize;

use super::{GRID, HEADS, TEXT_LAYERS, TOKEN_KINDS, WIDTH, tokenizer};
use crate::Error;
use crate::model::{BlockNames, Checkpoint, Converter, Form, Model, PackedWriter, SourceFile};
use crate::nn::{Bits, HEAD_WIDTH, Linear};
use crate::patches::{LAYERS, PatchEmbedding};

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
    packed_name: "siglip2-base-patch16-224-v2.model",
    convert,
};

/// What findspot 0.1 converted the same files to: every layer dense, in eight bits.
pub(super) const EARLIER_MODEL: Model = Model { packed_name: "siglip2-base-patch16-224-v1.model", ..MODEL };

const MLP: BlockNames = BlockNames { norm: "layer_norm2", first: &["mlp.fc1"], last: "mlp.fc2", scale: None };
const LAYER: [BlockNames; 2] = [
    BlockNames {
        norm: "layer_norm1",
        first: &["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
        last: "self_attn.out_proj",
        scale: None,
    },
    MLP,
];

/// The forms of a layer of the image tower.
fn image_forms(layer: usize) -> [Form; 2] {
    match layer {
        // Every later layer magnifies the errors of these.
        0..2 => [Form::Fine; 2],
        2..8 => [Form::Fast; 2],
        // A token wakes a few in a hundred of the neurons of these.
        _ => [Form::Fast, Form::Sparse],
    }
}

fn convert(files: &[PathBuf], out: &mut PackedWriter) -> Result<(), Error> {
    tokenizer::pack(&files[1], out)?;
    let mut converter = Converter { source: Checkpoint::open(&files[0])?, out };
    image_tower(&mut converter)?;
    pooling_head(&mut converter)?;
    text_tower(&mut converter)
}

fn layer(
    converter: &mut Converter,
    from: &str,
    to: &str,
    index: usize,
    forms: [Form; 2],
) -> Result<(), Error> {
    converter.layer(&format!("{from}.encoder.layers.{index}"), &LAYER, &format!("{to}.{index}"), forms)
}

fn image_tower(converter: &mut Converter) -> Result<(), Error> {
    let tensor = |name| converter.source.tensor(&format!("vision_model.embeddings.{name}"));
    PatchEmbedding::pack(converter.out, &tensor("patch_embedding.weight")?, GRID.side)?;
    let (mut positions, bias) = (tensor("position_embedding.weight")?, tensor("patch_embedding.bias")?);
    positions.iter_mut().zip(bias.iter().cycle()).for_each(|(position, bias)| *position += bias);
    converter.out.add("image.positions", &positions)?;
    for index in 0..LAYERS {
        layer(converter, "vision_model", "image", index, image_forms(index))?;
    }
    converter.norm("vision_model.post_layernorm", "image.norm")
}

fn pooling_head(converter: &mut Converter) -> Result<(), Error> {
    let tensor = |name| converter.source.tensor(&format!("vision_model.head.{name}"));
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
    converter.out.add("head.probes", &probes)?;
    Linear::pack(
        converter.out,
        "head.values",
        &weights[2 * WIDTH * WIDTH..],
        &bias[2 * WIDTH..],
        Bits::Eight,
    )?;
    converter.linear("vision_model.head.attention.out_proj", "head.merge")?;
    converter.mlp("vision_model.head", &BlockNames { norm: "layernorm", ..MLP }, "head", Form::Fine)
}

fn text_tower(converter: &mut Converter) -> Result<(), Error> {
    const WORDS_AT_ONCE: usize = 4000;
    converter.copy("text_model.embeddings.position_embedding.weight", "text.positions")?;
    for index in 0..TEXT_LAYERS {
        layer(converter, "text_model", "text", index, [Form::Fine; 2])?;
    }
    converter.norm("text_model.final_layer_norm", "text.norm")?;
    converter.linear("text_model.head", "text.head")?;
    let mut steps = Vec::new();
    for first in (0..TOKEN_KINDS).step_by(WORDS_AT_ONCE) {
        let range = first * WIDTH..(first + WORDS_AT_ONCE) * WIDTH;
        let words = converter.source.part("text_model.embeddings.token_embedding.weight", range)?;
        let mut bytes = Vec::with_capacity(words.len());
        steps.extend(words.chunks(WIDTH).map(|word| quantize(word, &mut bytes)));
        converter.out.add("text.words", &bytes)?;
    }
    converter.out.add("text.word_steps", &steps)
}
