//! A library's photos at one moment, as points that can be compared.

use findspot_mining::vector::{add_scaled, dot, normalize, restore};
use findspot_vision::Metric;
use rayon::prelude::*;

use crate::catalog::{PhotoId, StoredPhoto};
use crate::rows::{Row, Rows};
use crate::{Library, Result};

/// Photos that give the library's mean. They are chosen by content, so the order of indexing
/// changes no result.
const MEAN_SAMPLE: usize = 512;
/// The most that the library's own mean counts against the usual one. More would cancel the very
/// subject of a single-subject library.
const OWN_MEAN_SHARE: f32 = 0.5;
/// The library size at which its own mean reaches half of that share.
const HALF_TRUSTED_PHOTOS: f32 = 50.0;

/// Whole photos and regions each have a mean of their own.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Whole,
    Region,
}

/// A vector made ready for [`Space::similarity`].
pub(crate) type Point = Vec<f32>;

pub(crate) struct Space {
    /// In the order of their ids. Elsewhere a photo is its place in this list.
    pub photos: Vec<StoredPhoto>,
    rows: Rows,
    /// By [`Scope`].
    centres: [Vec<f32>; 2],
    zeros: Vec<f32>,
    weights: Vec<f32>,
}

impl Space {
    pub fn open(library: &Library) -> Result<Self> {
        let photos = library.catalog().photos()?;
        let last = photos.last().ok_or_else(|| crate::Error::EmptyLibrary(library.folder().to_owned()))?;
        let dimensions = library.features().dimensions();
        let rows = Rows::open(library.folder(), dimensions, last.first_row + 1 + last.regions)?;
        let Metric::CentredCosine { usual_region, usual_whole } = library.features().metric();
        let mut space = Self { photos, rows, centres: [usual_whole, usual_region], zeros: vec![0.0; dimensions], weights: vec![1.0; dimensions] };
        space.blend_in_own_means();
        Ok(space)
    }

    fn blend_in_own_means(&mut self) {
        let count = self.photos.len() as f32;
        let share = OWN_MEAN_SHARE * count / (count + HALF_TRUSTED_PHOTOS);
        let own = self.means(MEAN_SAMPLE);
        for (centre, own) in self.centres.iter_mut().zip(own) {
            centre.iter_mut().zip(own).for_each(|(centre, own)| *centre += share * (own - *centre));
        }
    }

    /// The mean whole-photo vector and the mean region vector of a sample.
    pub fn means(&self, sample_size: usize) -> [Vec<f32>; 2] {
        let sample = self.sample(sample_size);
        let mean = |rows: Vec<Row>| {
            let (mut mean, mut vector) = (self.zeros.clone(), self.zeros.clone());
            for row in &rows {
                restore(row.bytes, row.step, &self.zeros, &self.weights, &mut vector);
                add_scaled(&mut mean, &vector, 1.0 / rows.len() as f32);
            }
            mean
        };
        [
            mean(sample.iter().map(|&photo| self.whole(photo)).collect()),
            mean(sample.iter().flat_map(|&photo| self.regions(photo)).collect()),
        ]
    }

    /// Up to `size` photos that depend only on which contents the library holds.
    pub fn sample(&self, size: usize) -> Vec<usize> {
        let mut sample: Vec<usize> = (0..self.photos.len()).collect();
        if size < sample.len() {
            sample.select_nth_unstable_by_key(size, |&photo| self.photos[photo].key);
            sample.truncate(size);
        }
        sample.sort_unstable_by_key(|&photo| self.photos[photo].key);
        sample
    }

    pub fn place_of(&self, id: PhotoId) -> Option<usize> {
        self.photos.binary_search_by_key(&id, |photo| photo.id).ok()
    }

    pub fn whole(&self, photo: usize) -> Row<'_> {
        self.rows.get(self.photos[photo].first_row)
    }

    pub fn region(&self, photo: usize, region: usize) -> Row<'_> {
        self.rows.get(self.photos[photo].first_row + 1 + region)
    }

    pub fn regions(&self, photo: usize) -> impl Iterator<Item = Row<'_>> {
        (0..self.photos[photo].regions).map(move |region| self.region(photo, region))
    }

    pub fn point(&self, row: Row, scope: Scope) -> Point {
        self.point_of(&row.description().vector, scope)
    }

    pub fn point_of(&self, vector: &[f32], scope: Scope) -> Point {
        let centred = vector.iter().zip(&self.centres[scope as usize]).zip(&self.weights);
        let point: Point = centred.map(|((value, centre), weight)| (value - centre) * weight).collect();
        self.mix([(1.0, &point)])
    }

    /// The weighted mean of some points.
    pub fn mix<'a>(&self, points: impl IntoIterator<Item = (f32, &'a Point)>) -> Point {
        let mut sum = self.zeros.clone();
        points.into_iter().for_each(|(weight, point)| add_scaled(&mut sum, point, weight));
        normalize(&mut sum);
        sum
    }

    /// One for the same thing, about zero for unrelated things.
    pub fn similarity(&self, a: &[f32], b: &[f32]) -> f32 {
        dot(a, b)
    }

    /// Maps each of `photos` on all cores.
    pub fn scan<T: Send>(&self, photos: &[usize], judge: impl Fn(&mut Reader, usize) -> T + Sync) -> Vec<T> {
        let reader = || Reader { space: self, buffer: self.zeros.clone() };
        photos.par_iter().with_min_len(16).map_init(reader, |reader, &photo| judge(reader, photo)).collect()
    }
}

/// Compares stored rows with points without allocating.
pub(crate) struct Reader<'a> {
    space: &'a Space,
    buffer: Vec<f32>,
}

impl Reader<'_> {
    pub fn similarity(&mut self, row: Row, scope: Scope, point: &[f32]) -> f32 {
        let Self { space, buffer } = self;
        restore(row.bytes, row.step, &space.centres[scope as usize], &space.weights, buffer);
        dot(buffer, point) / dot(buffer, buffer).sqrt().max(1e-20)
    }

    /// The dot product with the vector as it was extracted.
    pub fn plain_dot(&mut self, row: Row, vector: &[f32]) -> f32 {
        restore(row.bytes, row.step, &self.space.zeros, &self.space.weights, &mut self.buffer);
        dot(&self.buffer, vector)
    }
}

/// The place and value of the first of the highest values.
pub(crate) fn highest(values: impl IntoIterator<Item = f32>) -> (usize, f32) {
    values.into_iter().enumerate().fold((0, f32::MIN), |best, next| if next.1 > best.1 { next } else { best })
}
