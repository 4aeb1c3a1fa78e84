//! From the published float checkpoint to the packed int8 form.

use std::path::PathBuf;

use findspot_mining::vector::add_scaled;

use super::{PATCH, WIDTH};
use crate::Error;
use crate::model::{BlockNames, Checkpoint, Converter, Form, Model, PackedWriter, SourceFile};
use crate::patches::{LAYERS, PatchEmbedding};

pub(super) const MODEL: Model = Model {
    repository: "facebook/dinov2-small",
    revision: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files: &[SourceFile {
        name: "model.safetensors",
        size: 88_249_960,
        sha256: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    }],
    packed_name: "dinov2-small-v1.model",
    convert,
};

const LAYER: [BlockNames; 2] = [
    BlockNames {
        norm: "norm1",
        first: &["attention.attention.query", "attention.attention.key", "attention.attention.value"],
        last: "attention.output.dense",
        scale: Some("layer_scale1.lambda1"),
    },
    BlockNames { norm: "norm2", first: &["mlp.fc1"], last: "mlp.fc2", scale: Some("layer_scale2.lambda1") },
];

/// For red, green and blue from 0 to 1, the mean and the deviation by which the model expects them
/// to be standardised.
const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

fn convert(files: &[PathBuf], out: &mut PackedWriter) -> Result<(), Error> {
    let mut converter = Converter { source: Checkpoint::open(&files[0])?, out };
    embeddings(&mut converter)?;
    for layer in 0..LAYERS {
        // Every later layer magnifies the errors of the first ones.
        let form = if layer < LAYERS / 2 { Form::Fine } else { Form::Fast };
        converter.layer(&format!("encoder.layer.{layer}"), &LAYER, &format!("image.{layer}"), [form; 2])?;
    }
    converter.norm("layernorm", "image.norm")
}

fn embeddings(Converter { source, out }: &mut Converter) -> Result<(), Error> {
    let tensor = |name| source.tensor(&format!("embeddings.{name}"));
    let mut weights = tensor("patch_embeddings.projection.weight")?;
    let mut bias = tensor("patch_embeddings.projection.bias")?;
    // Standardising is linear, so it folds into the weights and the bias.
    for (plane, weights) in weights.chunks_exact_mut(PATCH * PATCH).enumerate() {
        let (mean, deviation) = COLOURS[plane % 3];
        bias[plane / 3] += weights.iter().sum::<f32>() * (0.5 - mean) / deviation;
        weights.iter_mut().for_each(|weight| *weight *= 0.5 / deviation);
    }
    PatchEmbedding::pack(out, &weights, PATCH)?;
    let mut positions = tensor("position_embeddings")?;
    let (class, patches) = positions.split_at_mut(WIDTH);
    add_scaled(class, &tensor("cls_token")?, 1.0);
    // Interpolation keeps a constant as it is.
    patches.chunks_exact_mut(WIDTH).for_each(|position| add_scaled(position, &bias, 1.0));
    out.add("image.class", class)?;
    out.add("image.positions", patches)
}
