//! Folds near-copies, and the shots of a burst, under the best of them.

use crate::catalog::Catalog;
use crate::space::{Point, Scope};
use crate::{Result, Searcher};

/// Near-copies score much alike, so a photo is compared with only this many stacks above it.
const REACH: usize = 48;
/// What whole photos must reach, in similarity and in shared colour. Scaling and cropping change the
/// first and keep the second, and retouching does the opposite.
const RESAMPLED: (f32, f32) = (0.78, 0.993);
const RETOUCHED: (f32, f32) = (0.95, 0.9);
/// The same for shots that were taken within `BURST_SECONDS`.
const BURST: (f32, f32) = (0.75, 0.9);
const BURST_SECONDS: i64 = 10;

impl Searcher {
    /// The first `most` stacks of a ranking, each as places in it. Photos stack only within one `class`.
    pub(super) fn stacks(
        &self,
        catalog: &Catalog,
        ranking: impl Iterator<Item = (usize, i32)>,
        most: usize,
    ) -> Result<Vec<Vec<usize>>> {
        let (space, mut stacks) = (&self.space, Vec::<Vec<usize>>::new());
        let mut tops = std::collections::VecDeque::<(usize, i32, Point)>::new();
        for (place, (photo, class)) in ranking.enumerate() {
            if stacks.len() >= most.saturating_add(REACH) {
                break;
            }
            let (point, mut home) = (space.point(space.whole(photo), Scope::Whole), None);
            for (at, (top, _, top_point)) in tops.iter().enumerate().filter(|(_, top)| top.1 == class) {
                if self.belong_together(catalog, [photo, *top], space.similarity(&point, top_point))? {
                    home = Some(stacks.len() - tops.len() + at);
                    break;
                }
            }
            match home {
                Some(stack) => stacks[stack].push(place),
                None => {
                    stacks.push(vec![place]);
                    tops.push_back((photo, class, point));
                    tops.drain(..tops.len().saturating_sub(REACH));
                }
            }
        }
        stacks.truncate(most);
        Ok(stacks)
    }

    fn belong_together(&self, catalog: &Catalog, photos: [usize; 2], similarity: f32) -> Result<bool> {
        if similarity < BURST.0 {
            return Ok(false);
        }
        // The other extractors have no palettes, and their vectors are mostly colour already.
        let [a, b] = photos.map(|photo| self.space.whole(photo).palette);
        let colour = if self.space.is_learnt() { a.overlap(&b) } else { RETOUCHED.1 };
        let reaches = |least: (f32, f32)| similarity >= least.0 && colour >= least.1;
        let is_near_copy = reaches(RESAMPLED) || reaches(RETOUCHED);
        if is_near_copy || !reaches(BURST) {
            return Ok(is_near_copy);
        }
        let taken = |at: usize| catalog.time_taken(self.space.photos[photos[at]].id);
        let Some(a) = taken(0)? else { return Ok(false) };
        Ok(taken(1)?.is_some_and(|b| a.duration_since(b).as_secs().abs() <= BURST_SECONDS))
    }
}
