//! The regions nearest to a vector: the search that vector indexes are compared by.

use findspot_mining::{LANES, top_places};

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
        let (places, rescored) = (codes.places(space), rescored.max(count));
        let sweep = Sweep::new(codes.file.shelf(Scope::Region), vector, Measure::Along, budget);
        let blocks: Vec<_> = sweep.blocks().collect();
        let mut estimates = Vec::with_capacity(blocks.len());
        sweep.run(
            #[inline(always)]
            |block, mut lanes| {
                for (estimate, &id) in lanes.iter_mut().zip(&block.photos) {
                    *estimate = if id == 0 { NOTHING } else { *estimate };
                }
                estimates.push(lanes);
            },
        );
        // Each step is a pass of its own, so that its waits for memory overlap.
        let named =
            |at: usize| (blocks[at / LANES].photos[at % LANES], blocks[at / LANES].regions[at % LANES]);
        let best: Vec<_> =
            top_places(estimates.as_flattened(), rescored, NOTHING).into_iter().map(named).collect();
        let placed: Vec<_> =
            best.iter().map(|&(id, _)| places.get(id as usize).copied().unwrap_or(u32::MAX)).collect();
        let photos: Vec<_> = placed
            .iter()
            .map(|&place| {
                space.photos.get(place as usize).map_or((0, 0), |photo| (photo.first_row, photo.regions))
            })
            .collect();
        let coded = photos.into_iter().zip(best).filter_map(|((first_row, regions), (_, region))| {
            (usize::from(region) < regions).then_some(first_row + 1 + usize::from(region))
        });
        let newer = space.photos[codes.covered(space)..].iter();
        let rows: Vec<usize> =
            coded.chain(newer.flat_map(|photo| (1..=photo.regions).map(|at| photo.first_row + at))).collect();
        let aim = space.aim(vector.to_vec(), Scope::Region);
        let scores: Vec<f32> = space.rows.fetching(&rows).map(|row| space.along(row, &aim)).collect();
        Ok(top_places(&scores, count, NOTHING).into_iter().map(|at| rows[at]).collect())
    }

    /// What is subtracted from a region's vector before it is compared.
    pub fn region_origin(&self) -> &[f32] {
        self.space.origin(Scope::Region)
    }
}
