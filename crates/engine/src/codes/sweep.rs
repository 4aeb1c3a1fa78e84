//! One vector's way through the lists.

use findspot_mining::vector::{add_scaled, dot};
use findspot_mining::{Counter, LANES, SignQuery, prefetch, prefetch_pages, top_places, with_popcount};

use super::file::{Block, FLOOR, HEIGHT, LENGTH, SCALE, Shelf};
use super::{Measure, NOTHING};

/// The lists that are ranked closely for each that the budget should hold, and beyond those.
const CONTENDERS: (f32, usize) = (2.5, 16);
/// The last lists read, which stand for the others.
const LAST_LISTS: usize = 8;
/// The blocks that memory is asked for before they are read.
const AHEAD: usize = 6;

pub(super) struct Sweep<'a> {
    signs: SignQuery,
    height: f32,
    /// Under [`Measure::AboveFloor`], the vector's product with the mean row.
    by_mean: Option<f32>,
    /// Each with the vector's product with its centre.
    lists: Vec<(&'a [Block], f32)>,
    /// What a row of the other lists is taken to measure.
    pub unread: f32,
}

impl<'a> Sweep<'a> {
    /// Through the most promising lists, until those hold `budget` codes.
    pub fn new(shelf: Shelf<'a>, vector: &[f32], measure: Measure, budget: usize) -> Self {
        let ((height, seeker), centres) = (shelf.book.query(vector), shelf.book.centres);
        let by_mean = (measure == Measure::AboveFloor).then(|| dot(vector, shelf.mean));
        let [heights, lengths, floors] = shelf.usual.map(|usual| &usual[..shelf.lists()]);
        let measured = |list: usize, product: f32| {
            let along = product + height * heights[list];
            by_mean.map_or(along, |by_mean| by_mean + lengths[list] * along - floors[list])
        };
        // A list's promise goes by its centre's direction, since a short centre has rows far from it.
        let share = budget as f32 / (LANES * shelf.blocks.len()) as f32;
        let count = CONTENDERS.1.saturating_add((CONTENDERS.0 * share * shelf.lists() as f32) as usize);
        let contenders = if count < shelf.lists() {
            let mut promises = centres.rough_products(&seeker);
            add_scaled(&mut promises, heights, height);
            if let Some(by_mean) = by_mean {
                for ((promise, length), floor) in promises.iter_mut().zip(lengths).zip(floors) {
                    *promise = by_mean + length * *promise - floor;
                }
            }
            top_places(&promises, count, NOTHING)
        } else {
            (0..shelf.lists()).collect()
        };
        let products = centres.products(&seeker, &contenders);
        let promises: Vec<f32> =
            contenders.iter().zip(&products).map(|(&list, &product)| measured(list, product)).collect();
        let (mut read, mut codes) = (Vec::with_capacity(contenders.len()), 0);
        let order = if share < 1.0 {
            top_places(&promises, usize::MAX, NOTHING)
        } else {
            (0..shelf.lists()).collect()
        };
        for at in order {
            read.push((contenders[at], centres.lengths[contenders[at]] * products[at]));
            codes += LANES * shelf.list(contenders[at]).len();
            if codes >= budget {
                break;
            }
        }
        let last = read.iter().rev().take(LAST_LISTS).map(|&(list, product)| measured(list, product));
        let unread = match read.len() {
            count if count == 0 || count == shelf.lists() => NOTHING,
            count => last.sum::<f32>() / count.min(LAST_LISTS) as f32,
        };
        let lists = read.into_iter().map(|(list, product)| (shelf.list(list), product)).collect();
        Self { signs: seeker.signs, height, by_mean, lists, unread }
    }

    /// In the order in which they are run.
    pub fn blocks(&self) -> impl Iterator<Item = &'a Block> {
        self.lists.iter().flat_map(|(blocks, _)| *blocks)
    }

    /// `visit` has to be marked `#[inline(always)]`.
    #[inline(always)]
    pub fn run(&self, mut visit: impl FnMut(&'a Block, [f32; LANES])) {
        prefetch_pages(self.lists.iter().take(64).map(|(blocks, _)| bytemuck::cast_slice(blocks)));
        let mut later = self.blocks();
        later.by_ref().take(AHEAD).for_each(|block| prefetch(bytemuck::bytes_of(block)));
        with_popcount(
            #[inline(always)]
            |counter| {
                for &(blocks, by_centre) in &self.lists {
                    for block in blocks {
                        later.next().inspect(|&later| prefetch(bytemuck::bytes_of(later)));
                        visit(block, self.estimates(block, by_centre, counter));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn estimates(&self, block: &Block, by_centre: f32, counter: Counter) -> [f32; LANES] {
        let mut estimates = self.signs.products(&block.signs, counter);
        for ((estimate, &scale), &height) in estimates.iter_mut().zip(&block.scales).zip(&block.heights) {
            *estimate = by_centre + SCALE.value(scale) * *estimate + self.height * HEIGHT.value(height);
        }
        if let Some(by_mean) = self.by_mean {
            for ((estimate, &length), &floor) in estimates.iter_mut().zip(&block.lengths).zip(&block.floors) {
                *estimate = by_mean + LENGTH.value(length) * *estimate - FLOOR.value(floor);
            }
        }
        estimates
    }
}
