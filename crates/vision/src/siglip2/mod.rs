//! The default extractor: one pass of SigLIP 2 serves region, box and text search.

mod convert;
mod head;
mod text_tower;
mod tokenizer;
mod vocabulary;

use findspot_mining::vector::normalize;
use image::RgbImage;

use self::head::Head;
use self::text_tower::TextTower;
pub use self::vocabulary::Vocabulary;
use crate::model::{Array, Packed};
use crate::nn::Buffer;
use crate::patches::{Grid, Parts, Pass, PatchColours, Tower};
use crate::pool::Pool;
use crate::{Cores, Error, Extraction, Extractor, Kernel, Metric, ModelStore, Rect};

pub(crate) const WIDTH: usize = 768;
const HEADS: usize = 12;
const TEXT_LAYERS: usize = 12;
const TOKEN_KINDS: usize = 256_000;
const GRID: Grid = Grid { columns: 14, rows: 14, side: 16 };
/// Where the merging of patches into regions stops.
const MAX_COST: f32 = 1.35;

pub(crate) fn metric() -> Metric {
    Metric::centred_on(include_bytes!("usual_means.bin"))
}

pub(crate) struct Siglip2 {
    positions: Array<f32>,
    image: Tower<WIDTH>,
    head: Head,
    text: TextTower,
    /// Each with a buffer for the head's values.
    passes: Pool<(Pass, Buffer)>,
}

impl Siglip2 {
    pub fn load(store: &ModelStore) -> Result<Self, Error> {
        let kernel = Kernel::chosen()?;
        let map = |packed: &Packed| {
            Ok(Self {
                positions: packed.array("image.positions", GRID.patches() * WIDTH)?,
                image: Tower::map(packed, GRID.side, kernel)?,
                head: Head::map(packed, kernel)?,
                text: TextTower::map(packed, kernel)?,
                passes: Pool::default(),
            })
        };
        let as_it_is = ModelStore { only_if_ready: true, ..store.clone() };
        let without_download = ModelStore { offline: true, ..store.clone() };
        as_it_is.load(&convert::MODEL, map).or_else(|_| match as_it_is.load(&convert::EARLIER_MODEL, map) {
            // The earlier form is only slower. That is worth converting anew, but not a second download.
            Ok(earlier) => Ok(without_download.load(&convert::MODEL, map).unwrap_or(earlier)),
            Err(_) => store.load(&convert::MODEL, map),
        })
    }
}

impl Extractor for Siglip2 {
    fn extract(&self, photo: &RgbImage, boxes: &[Rect], cores: Cores) -> Extraction {
        let square = GRID.scale(photo);
        let colours = PatchColours::of(&square, GRID);
        self.passes.lend(|(pass, values)| {
            pass.tokens.take(self.positions.len()).copy_from_slice(&self.positions);
            self.image.encode(&square, GRID, pass, cores);
            self.head.values(&pass.finished, values, &mut pass.workspace);
            let masks = pass.segmenter.segment::<{ 2 * WIDTH }>(GRID, values, &colours, MAX_COST);
            let parts = Parts::new(GRID, masks, boxes);
            let mut pooled = self.head.attend(&pass.finished, values);
            parts.append_means(values, &mut pooled);
            let mut vectors = self.head.describe(&pooled, &mut pass.workspace);
            vectors.chunks_exact_mut(WIDTH).for_each(normalize);
            let floors = Vocabulary::get().floors(&vectors);
            parts.into_extraction(vectors.chunks_exact(WIDTH).zip(floors), &colours)
        })
    }

    fn describe_text(&self, text: &str, cores: Cores) -> Result<Vec<f32>, Error> {
        Ok(self.describe_texts(&[text], cores)?.concat())
    }

    fn describe_texts(&self, texts: &[&str], cores: Cores) -> Result<Vec<Vec<f32>>, Error> {
        /// More would only take memory.
        const BATCH: usize = 4;
        let (prompts, mut vectors) = (texts.iter().copied().map(prompt).collect::<Vec<_>>(), Vec::new());
        for batch in prompts.chunks(BATCH) {
            vectors
                .extend(self.passes.lend(|(pass, _)| self.text.encode(batch, &mut pass.workspace, cores))?);
        }
        vectors.iter_mut().for_each(|vector| normalize(vector));
        Ok(vectors)
    }
}

/// The user's words as a lower-case caption, which is what the model was trained on.
fn prompt(text: &str) -> String {
    let words = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let starts = |openings: &[&str]| openings.iter().any(|opening| words.starts_with(opening));
    let opening = if starts(&["a photo of ", "a picture of "]) {
        ""
    } else if starts(&["a ", "an ", "the "]) {
        "a photo of "
    } else {
        "a photo of a "
    };
    format!("{opening}{}.", words.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn ways_of_typing_the_same_words_give_one_prompt() {
        for text in ["red car", " Red\tCAR\n", "a red car", "A photo of a red car."] {
            assert_eq!(super::prompt(text), "a photo of a red car.");
        }
    }
}
