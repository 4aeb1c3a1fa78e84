//! From text to a vector.

use super::tokenizer::Tokenizer;
use super::{TEXT_LAYERS, TOKEN_KINDS, WIDTH};
use crate::model::{Array, Packed};
use crate::nn::{Buffer, Encoder, Finish, LayerNorm, Linear, Workspace};
use crate::{Cores, Error, Kernel};

/// The model was trained on texts padded to this many tokens, and pools the last.
const LENGTH: usize = 64;
const PADDING: u32 = 0;
const END: u32 = 1;
/// No text of more characters fits, and encoding takes quadratic time.
const MAX_CHARACTERS: usize = 1000;

pub(super) struct TextTower {
    tokenizer: Tokenizer,
    words: Array<i8>,
    word_steps: Array<f32>,
    positions: Array<f32>,
    encoder: Encoder,
    norm: LayerNorm,
    head: Linear,
}

impl TextTower {
    pub fn map(packed: &Packed, kernel: Kernel) -> Result<Self, Error> {
        Ok(Self {
            tokenizer: Tokenizer::map(packed)?,
            words: packed.array("text.words", TOKEN_KINDS * WIDTH)?,
            word_steps: packed.array("text.word_steps", TOKEN_KINDS)?,
            positions: packed.array("text.positions", LENGTH * WIDTH)?,
            encoder: Encoder::map(packed, "text", TEXT_LAYERS, WIDTH, kernel)?.in_sequences_of(LENGTH),
            norm: LayerNorm::map(packed, "text.norm", WIDTH)?,
            head: Linear::map(packed, "text.head", WIDTH, WIDTH, kernel)?,
        })
    }

    /// A vector for each text, which does not depend on the others.
    pub fn encode(
        &self,
        texts: &[String],
        workspace: &mut Workspace,
        cores: Cores,
    ) -> Result<Vec<Vec<f32>>, Error> {
        let mut tokens = self.positions.repeat(texts.len());
        for (text, tokens) in texts.iter().zip(tokens.chunks_exact_mut(LENGTH * WIDTH)) {
            let ids = (text.chars().count() <= MAX_CHARACTERS).then(|| self.tokenizer.encode(text));
            let mut ids = ids.filter(|ids| ids.len() < LENGTH).ok_or(Error::TextTooLong { limit: LENGTH })?;
            ids.push(END);
            ids.resize(LENGTH, PADDING);
            for (token, id) in tokens.chunks_exact_mut(WIDTH).zip(ids) {
                let (word, step) = (&self.words[id as usize * WIDTH..], self.word_steps[id as usize]);
                token.iter_mut().zip(word).for_each(|(value, &byte)| *value += f32::from(byte) * step);
            }
        }
        self.encoder.apply(0..TEXT_LAYERS, &mut tokens, None, workspace, cores);
        let pool = |tokens: &[f32]| {
            let (mut last, mut vector) = (Buffer::default(), vec![0.0; WIDTH]);
            self.norm.apply(&tokens[(LENGTH - 1) * WIDTH..], &mut last);
            self.head.apply(&last, &mut vector, Finish::Store, &mut workspace.scratch().activations);
            vector
        };
        Ok(tokens.chunks_exact(LENGTH * WIDTH).map(pool).collect())
    }
}
