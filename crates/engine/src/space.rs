//! A library's photos at one moment, as points that can be compared.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use findspot_mining::vector::{
    add_scaled, cosine_restored, dot, manhattan_distance, normalize, restore, squared_distance,
};
use findspot_mining::{CentredProbe, prefetch, prefetch_pages};
use findspot_vision::Metric;
use rayon::prelude::*;

use crate::catalog::{PhotoId, StoredPhoto};
use crate::rows::{Parts, Row, Rows};
use crate::{Library, Result};

/// Photos that give the library's mean. They are chosen by content, so the order of indexing
/// changes no result.
const MEAN_SAMPLE: usize = 512;
const KEPT_SAMPLE: usize = 2048;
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

/// A vector made ready to be compared with many rows of one scope.
pub(crate) struct Aim {
    pub vector: Vec<f32>,
    scope: Scope,
    /// Set if the vectors are learnt ones.
    probe: Option<CentredProbe>,
}

fn lowest_keys(photos: &[StoredPhoto], count: usize) -> Vec<usize> {
    let mut keyed: Vec<(u64, usize)> = photos.iter().map(|photo| photo.key).zip(0..).collect();
    if count < keyed.len() {
        keyed.select_nth_unstable(count);
        keyed.truncate(count);
    }
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, photo)| photo).collect()
}

pub(crate) struct Space {
    /// In the order of their ids. Elsewhere a photo is its place in this list.
    pub photos: Vec<StoredPhoto>,
    pub rows: Rows,
    /// For each photo, whether its rows have been asked for.
    requested: Vec<AtomicBool>,
    /// The start of every [sample](Self::sample).
    first_sample: Vec<usize>,
    /// By [`Scope`].
    means: [Vec<f32>; 2],
    zeros: Vec<f32>,
    weights: Vec<f32>,
    metric: Metric,
    /// The dimensions by which the region tree clusters, stage by stage.
    pub stages: Vec<Range<usize>>,
}

impl Space {
    pub fn open(library: &Library) -> Result<Self> {
        let catalog = library.catalog();
        let photos = catalog.read(|| catalog.photos())?;
        let last = photos.last().ok_or_else(|| crate::Error::EmptyLibrary(library.folder().to_owned()))?;
        let dimensions = library.features().dimensions();
        let rows = Rows::open(library.folder(), dimensions, last.first_row + 1 + last.regions)?;
        let zeros = vec![0.0; dimensions];
        let (metric, one_stage) = (library.features().metric(), std::iter::once(0..dimensions).collect());
        let (weights, stages) = match &metric {
            Metric::CentredCosine { .. } => (vec![1.0; dimensions], one_stage),
            Metric::Manhattan { weights, groups } => (weights.clone(), groups.clone()),
            Metric::Euclidean { weights } => (weights.clone(), one_stage),
        };
        let mut space = Self {
            first_sample: lowest_keys(&photos, KEPT_SAMPLE),
            requested: photos.iter().map(|_| false.into()).collect(),
            photos,
            rows,
            means: Default::default(),
            zeros,
            weights,
            metric,
            stages,
        };
        space.means = space.sample_means(MEAN_SAMPLE);
        if let Metric::CentredCosine { usual_region, usual_whole } = &space.metric {
            let count = space.photos.len() as f32;
            let share = OWN_MEAN_SHARE * count / (count + HALF_TRUSTED_PHOTOS);
            for (own, usual) in space.means.iter_mut().zip([usual_whole, usual_region]) {
                own.iter_mut().zip(usual).for_each(|(own, usual)| *own = usual + share * (*own - usual));
            }
        }
        Ok(space)
    }

    /// The mean whole-photo vector and the mean region vector of a sample.
    pub fn sample_means(&self, sample_size: usize) -> [Vec<f32>; 2] {
        let sample = self.sample(sample_size);
        self.request(&sample);
        let wholes: Vec<Row> = sample.iter().map(|&photo| self.whole(photo)).collect();
        let regions: Vec<Row> = sample.iter().flat_map(|&photo| self.regions(photo)).collect();
        [wholes, regions].map(|rows| Row::mean(&rows).vector)
    }

    /// Maps all rows now, where that can be done.
    pub fn warm(&self) {
        if self.rows.warm() {
            self.requested.iter().for_each(|requested| requested.store(true, Ordering::Relaxed));
        }
    }

    /// The system foresees only reads that follow each other, and so does the processor.
    fn are_scattered(&self, photos: &[usize]) -> bool {
        photos.len() < self.photos.len() / 2
    }

    fn request(&self, photos: &[usize]) {
        if self.are_scattered(photos) {
            let is_new = |&&photo: &&usize| !self.requested[photo].swap(true, Ordering::Relaxed);
            photos.iter().filter(is_new).for_each(|&photo| self.rows.request(&self.photos[photo]));
        }
    }

    pub fn dimensions(&self) -> usize {
        self.zeros.len()
    }

    /// Whether the vectors come from a model, and are compared by cosine.
    pub fn is_learnt(&self) -> bool {
        self.metric.is_cosine()
    }

    /// What is subtracted from a vector to make a point.
    pub fn origin(&self, scope: Scope) -> &[f32] {
        if self.is_learnt() { &self.means[scope as usize] } else { &self.zeros }
    }

    /// Goes on as if the library had only some of its photos.
    pub fn retain(&mut self, keep: impl FnMut(&StoredPhoto) -> bool) {
        self.photos.retain(keep);
        self.first_sample = lowest_keys(&self.photos, KEPT_SAMPLE);
    }

    pub fn everything(&self) -> Vec<usize> {
        (0..self.photos.len()).collect()
    }

    /// Up to `size` photos that depend only on which contents the library holds.
    pub fn sample(&self, size: usize) -> Vec<usize> {
        self.first_sample.get(..size).map_or_else(|| lowest_keys(&self.photos, size), <[usize]>::to_vec)
    }

    pub fn place_of(&self, id: PhotoId) -> Option<usize> {
        self.photos.binary_search_by_key(&id, |photo| photo.id).ok()
    }

    pub fn parts(&self, photo: usize) -> Parts<'_> {
        self.rows.of(&self.photos[photo])
    }

    pub fn whole(&self, photo: usize) -> Row<'_> {
        self.parts(photo).whole()
    }

    pub fn region(&self, photo: usize, region: usize) -> Row<'_> {
        self.parts(photo).region(region)
    }

    pub fn regions(&self, photo: usize) -> impl Iterator<Item = Row<'_>> {
        self.parts(photo).regions()
    }

    /// The unit vector from the library's mean towards a row. Planes are learnt among these.
    pub fn direction(&self, row: Row, scope: Scope) -> Vec<f32> {
        let mut direction = self.zeros.clone();
        restore(row.bytes, row.step, &self.means[scope as usize], &self.weights, &mut direction);
        normalize(&mut direction);
        direction
    }

    pub fn aim(&self, vector: Vec<f32>, scope: Scope) -> Aim {
        let probe = self.is_learnt().then(|| CentredProbe::new(&vector, &self.means[scope as usize]));
        Aim { vector, scope, probe }
    }

    /// The dot product of the aim's vector with the row's [direction](Self::direction).
    #[inline]
    pub fn along(&self, row: Row, aim: &Aim) -> f32 {
        match &aim.probe {
            Some(probe) => probe.cosine(row.bytes, row.step),
            None => cosine_restored(
                row.bytes,
                row.step,
                &self.means[aim.scope as usize],
                &self.weights,
                &aim.vector,
            ),
        }
    }

    pub fn point(&self, row: Row, scope: Scope) -> Point {
        let mut reader = self.reader();
        reader.point(row, scope);
        reader.buffer
    }

    pub fn point_of(&self, vector: &[f32], scope: Scope) -> Point {
        let centred = vector.iter().zip(self.origin(scope)).zip(&self.weights);
        self.finish(centred.map(|((value, centre), weight)| (value - centre) * weight).collect())
    }

    fn finish(&self, mut point: Point) -> Point {
        if self.is_learnt() {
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
        self.mix([(1.0, region), (if self.is_learnt() { CONTEXT } else { 0.0 }, whole)])
    }

    /// One region [in context](Self::in_context).
    pub fn region_in_context(&self, photo: Parts, region: usize) -> Point {
        self.in_context(
            &self.point(photo.region(region), Scope::Region),
            &self.point(photo.whole(), Scope::Whole),
        )
    }

    /// Each of a photo's regions [in context](Self::in_context).
    pub fn regions_in_context(&self, photo: usize) -> impl Iterator<Item = Point> {
        let whole = self.point(self.whole(photo), Scope::Whole);
        self.regions(photo).map(move |row| self.in_context(&self.point(row, Scope::Region), &whole))
    }

    /// One for the same thing, about zero for unrelated things.
    pub fn similarity(&self, a: &[f32], b: &[f32]) -> f32 {
        if self.is_learnt() { dot(a, b) } else { 1.0 - self.dissimilarity(a, b).sqrt() }
    }

    /// What clustering takes for the squared distance between points, or means of points.
    pub fn dissimilarity(&self, a: &[f32], b: &[f32]) -> f32 {
        match self.metric {
            Metric::Manhattan { .. } => manhattan_distance(a, b).powi(2),
            _ => squared_distance(a, b),
        }
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { space: self, buffer: self.zeros.clone() }
    }

    /// Maps each of `photos` on all cores.
    pub fn scan<T: Send>(&self, photos: &[usize], judge: impl Fn(&mut Reader, usize) -> T + Sync) -> Vec<T> {
        const PAGES_AHEAD: usize = 16;
        let is_scattered = self.are_scattered(photos);
        self.request(photos);
        self.scan_places(photos.len(), |reader, at| {
            if is_scattered {
                let rows = |&photo: &usize| self.parts(photo).bytes();
                if at % PAGES_AHEAD == 0 {
                    prefetch_pages(photos[at..].iter().skip(2).take(PAGES_AHEAD).map(rows));
                }
                photos.get(at + 1).map(rows).into_iter().for_each(prefetch);
            }
            judge(reader, photos[at])
        })
    }

    /// Maps each number below `count` on all cores.
    pub fn scan_places<T: Send>(
        &self,
        count: usize,
        judge: impl Fn(&mut Reader, usize) -> T + Sync,
    ) -> Vec<T> {
        (0..count).into_par_iter().with_min_len(16).map_init(|| self.reader(), &judge).collect()
    }
}

/// Compares stored rows with points without allocating.
pub(crate) struct Reader<'a> {
    space: &'a Space,
    buffer: Vec<f32>,
}

impl Reader<'_> {
    pub fn point(&mut self, row: Row, scope: Scope) -> &[f32] {
        restore(row.bytes, row.step, self.space.origin(scope), &self.space.weights, &mut self.buffer);
        if self.space.is_learnt() {
            normalize(&mut self.buffer);
        }
        &self.buffer
    }

    /// Hands over the [similarity](Self::similarity) of each of a photo's regions.
    #[inline]
    pub fn similarities(&mut self, photo: Parts, aim: &Aim, mut take: impl FnMut(f32)) {
        match &aim.probe {
            Some(probe) => probe.cosines(photo.regions().map(|row| (row.bytes, row.step)), take),
            None => photo.regions().for_each(|row| take(self.similarity(row, aim))),
        }
    }

    /// The place and similarity of a photo's most similar region.
    pub fn best_region(&mut self, photo: Parts, aim: &Aim) -> (usize, f32) {
        let (mut best, mut at) = ((0, f32::MIN), 0);
        self.similarities(photo, aim, |similarity| {
            best = if similarity > best.1 { (at, similarity) } else { best };
            at += 1;
        });
        best
    }

    /// To a point that has been made an aim.
    #[inline]
    pub fn similarity(&mut self, row: Row, aim: &Aim) -> f32 {
        let space = self.space;
        if space.is_learnt() {
            space.along(row, aim)
        } else {
            space.similarity(self.point(row, aim.scope), &aim.vector)
        }
    }
}
