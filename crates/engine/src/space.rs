//! A library's photos at one moment, as points that can be compared.

use std::ops::Range;

use findspot_mining::vector::{add_scaled, dot, manhattan_distance, normalize, restore, squared_distance};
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

/// The weight of a photo beside its region, in clustering.
const CONTEXT: f32 = 0.6;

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
    ones: Vec<f32>,
    weights: Vec<f32>,
    /// Otherwise, by the sum of absolute differences.
    by_cosine: bool,
    /// The dimensions by which the region tree clusters, stage by stage.
    pub stages: Vec<Range<usize>>,
}

impl Space {
    pub fn open(library: &Library) -> Result<Self> {
        let photos = library.catalog().photos()?;
        let last = photos.last().ok_or_else(|| crate::Error::EmptyLibrary(library.folder().to_owned()))?;
        let dimensions = library.features().dimensions();
        let rows = Rows::open(library.folder(), dimensions, last.first_row + 1 + last.regions)?;
        let (zeros, ones) = (vec![0.0; dimensions], vec![1.0; dimensions]);
        let (by_cosine, centres, weights, stages) = match library.features().metric() {
            Metric::CentredCosine { usual_region, usual_whole } => {
                (true, [usual_whole, usual_region], ones.clone(), std::iter::once(0..dimensions).collect())
            }
            Metric::Manhattan { weights, groups } => (false, [zeros.clone(), zeros.clone()], weights, groups),
        };
        let mut space = Self { photos, rows, centres, zeros, ones, weights, by_cosine, stages };
        if by_cosine {
            space.blend_in_own_means();
        }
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
                restore(row.bytes, row.step, &self.zeros, &self.ones, &mut vector);
                add_scaled(&mut mean, &vector, 1.0 / rows.len() as f32);
            }
            mean
        };
        [
            mean(sample.iter().map(|&photo| self.whole(photo)).collect()),
            mean(sample.iter().flat_map(|&photo| self.regions(photo)).collect()),
        ]
    }

    pub fn everything(&self) -> Vec<usize> {
        (0..self.photos.len()).collect()
    }

    /// Up to `size` photos that depend only on which contents the library holds.
    pub fn sample(&self, size: usize) -> Vec<usize> {
        let mut sample = self.everything();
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
        let mut point = self.zeros.clone();
        restore(row.bytes, row.step, &self.centres[scope as usize], &self.weights, &mut point);
        self.finish(point)
    }

    pub fn point_of(&self, vector: &[f32], scope: Scope) -> Point {
        let centred = vector.iter().zip(&self.centres[scope as usize]).zip(&self.weights);
        self.finish(centred.map(|((value, centre), weight)| (value - centre) * weight).collect())
    }

    fn finish(&self, mut point: Point) -> Point {
        if self.by_cosine {
            normalize(&mut point);
        }
        point
    }

    /// The weighted mean of some points.
    pub fn mix<'a>(&self, points: impl IntoIterator<Item = (f32, &'a Point)>) -> Point {
        let (mut sum, mut total) = (self.zeros.clone(), 0.0);
        for (weight, point) in points {
            add_scaled(&mut sum, point, weight);
            total += weight;
        }
        sum.iter_mut().for_each(|value| *value /= total);
        self.finish(sum)
    }

    /// A region as it is clustered: tinged with its photo, if the vectors are learnt ones. That parts
    /// the sand of a beach from the sand of a desert.
    pub fn in_context(&self, region: &Point, whole: &Point) -> Point {
        self.mix([(1.0, region), (if self.by_cosine { CONTEXT } else { 0.0 }, whole)])
    }

    /// Each of a photo's regions [in context](Self::in_context).
    pub fn regions_in_context(&self, photo: usize) -> impl Iterator<Item = Point> {
        let whole = self.point(self.whole(photo), Scope::Whole);
        self.regions(photo).map(move |row| self.in_context(&self.point(row, Scope::Region), &whole))
    }

    /// One for the same thing, about zero for unrelated things.
    pub fn similarity(&self, a: &[f32], b: &[f32]) -> f32 {
        if self.by_cosine { dot(a, b) } else { 1.0 - manhattan_distance(a, b) }
    }

    /// What clustering takes for the squared distance between points, or means of points.
    pub fn dissimilarity(&self, a: &[f32], b: &[f32]) -> f32 {
        if self.by_cosine { squared_distance(a, b) } else { manhattan_distance(a, b).powi(2) }
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { space: self, buffer: self.zeros.clone() }
    }

    /// Maps each of `photos` on all cores.
    pub fn scan<T: Send>(&self, photos: &[usize], judge: impl Fn(&mut Reader, usize) -> T + Sync) -> Vec<T> {
        photos
            .par_iter()
            .with_min_len(16)
            .map_init(|| self.reader(), |reader, &photo| judge(reader, photo))
            .collect()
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
        let length = if space.by_cosine { dot(buffer, buffer).sqrt().max(1e-20) } else { 1.0 };
        space.similarity(buffer, point) / length
    }

    /// The dot product of each of `others` with the row's vector as it was extracted.
    pub fn plain_dots(&mut self, row: Row, others: &[Vec<f32>]) -> impl Iterator<Item = f32> {
        restore(row.bytes, row.step, &self.space.zeros, &self.space.ones, &mut self.buffer);
        others.iter().map(|other| dot(&self.buffer, other))
    }
}
