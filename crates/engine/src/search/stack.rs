//! Folds near-copies, and the shots of a burst, under the best of them.

use crate::space::{Point, Scope};
use crate::{Result, Searcher};

/// Near-copies score much alike, so a photo is compared with only this many stacks above it.
const REACH: usize = 48;
/// The similarity of whole photos from which they are near-copies, or shots of a burst if they were
/// taken within `BURST_SECONDS`; and how much of their colour they must share then.
const NEAR_COPY: (f32, f32) = (0.9, 0.8);
const BURST: (f32, f32) = (0.75, 0.7);
const BURST_SECONDS: i64 = 10;

impl Searcher {
    /// The first `most` stacks of a ranking, each as places in it. Photos stack only within one `class`.
    pub(super) fn stacks(
        &self,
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
                if self.belong_together([photo, *top], space.similarity(&point, top_point))? {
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

    fn belong_together(&self, photos: [usize; 2], similarity: f32) -> Result<bool> {
        let is_within = |(least, colour): (f32, f32)| {
            let palette = |at: usize| self.space.whole(photos[at]).palette;
            // The vectors of the other extractors are mostly colour already.
            similarity >= least && (!self.space.is_learnt() || palette(0).overlap(&palette(1)) >= colour)
        };
        if !is_within(BURST) || is_within(NEAR_COPY) {
            return Ok(is_within(NEAR_COPY));
        }
        let [a, b] = photos.map(|photo| self.library.catalog().time_taken(self.space.photos[photo].id));
        Ok(a?.zip(b?).is_some_and(|(a, b)| a.duration_since(b).as_secs().abs() <= BURST_SECONDS))
    }
}
