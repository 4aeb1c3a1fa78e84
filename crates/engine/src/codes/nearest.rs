//! The regions nearest to a vector: the search that vector indexes are compared by.

use super::{Measure, NOTHING, Sweep};
use crate::space::Scope;
use crate::{Error, Result, Searcher};

impl Searcher {
    /// The `count` regions whose directions from the [mean](Self::region_origin) lie nearest `vector`,
    /// each as its row in the file of vectors. It reads about `budget` codes, and rescores the best `rescored`.
    pub fn nearest_regions(
        &self,
        vector: &[f32],
        count: usize,
        budget: usize,
        rescored: usize,
    ) -> Result<Vec<usize>> {
        let (space, codes) = (&self.space, self.codes.as_ref());
        let codes = codes.ok_or_else(|| Error::Refused("this library is too small to have codes".into()))?;
        let (places, rescored) = (codes.places(space), rescored.max(count).max(1));
        let (mut best, mut bar) = (Vec::<(f32, u32, u8)>::with_capacity(2 * rescored + 16), NOTHING);
        let cut = |best: &mut Vec<(f32, u32, u8)>| {
            let bar = best.select_nth_unstable_by(rescored - 1, |a, b| b.0.total_cmp(&a.0)).1.0;
            best.truncate(rescored);
            bar
        };
        Sweep::new(codes.file.shelf(Scope::Region), vector, Measure::Along, budget).run(
            #[inline(always)]
            |block, estimates| {
                let mut above = (0..)
                    .zip(estimates)
                    .fold(0u32, |lanes, (lane, estimate)| lanes | u32::from(estimate > bar) << lane);
                while above != 0 {
                    let lane = above.trailing_zeros() as usize % estimates.len();
                    best.push((estimates[lane], block.photos[lane], block.regions[lane]));
                    above &= above - 1;
                }
                if best.len() >= 2 * rescored {
                    bar = cut(&mut best);
                }
            },
        );
        if best.len() > rescored {
            cut(&mut best);
        }
        let coded = best.iter().filter_map(|&(_, id, region)| {
            let photo = space.photos.get(*places.get(id as usize)? as usize)?;
            (usize::from(region) < photo.regions).then_some(photo.first_row + 1 + usize::from(region))
        });
        let newer = space.photos[codes.covered(space)..].iter();
        let rows: Vec<usize> =
            coded.chain(newer.flat_map(|photo| (1..=photo.regions).map(|at| photo.first_row + at))).collect();
        let aim = space.aim(vector.to_vec(), Scope::Region);
        let mut scored: Vec<(f32, usize)> =
            space.rows.fetching(&rows).map(|row| space.along(row, &aim)).zip(rows.iter().copied()).collect();
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().take(count).map(|(_, row)| row).collect())
    }

    /// What is subtracted from a region's vector before it is compared.
    pub fn region_origin(&self) -> &[f32] {
        self.space.origin(Scope::Region)
    }
}
