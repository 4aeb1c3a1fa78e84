//! Scores photos against examples.
//!
//! Two things are wanted at once: more of the same kind, and the very same thing first. So the
//! query is first moved towards its nearest regions, which finds the kind. Then the few photos that
//! stand out in colour and detail are lifted above the rest.

use findspot_vision::{Description, Extraction, Palette};

use super::{Score, logistic};
use crate::Part;
use crate::space::{Point, Scope, Space, highest};

/// A box begins to count as the whole photo at this area.
const LARGE_BOX: f32 = 0.6;
/// The share of a score that comes from the whole photo, for a small box and for a whole photo.
const WHOLE_SHARE: [f32; 2] = [0.2, 0.8];

/// The nearest photos that move the query, and their weight against it when all are near enough.
const NEIGHBOURS: usize = 20;
const NEIGHBOUR_WEIGHT: f32 = 3.0;
/// A photo less similar than the first has no say, and one more similar than the second a full one.
const NEIGHBOUR_SIMILARITY: [f32; 2] = [0.2, 0.4];

/// The nearest photos that are compared in detail, and the rank below which none is lifted.
const CANDIDATES: usize = 400;
const LIFTED: usize = 10;
const LIFT: f32 = 6.0;
/// How much of what the neighbours share is discounted, leaving what is particular to the example.
const KIND_DISCOUNT: f32 = 0.3;
const WHOLE_IN_DETAIL: f32 = 0.3;

/// The similarity from which a photo is a match, and how fast confidence changes around it.
const MATCH_SIMILARITY: f32 = 0.5;
const CONFIDENCE_SLOPE: f32 = 14.0;

/// A piece of an example that is matched to one region.
pub(crate) struct Piece {
    pub point: Point,
    pub palette: Palette,
    /// The weights of an example's pieces sum to one.
    pub weight: f32,
}

/// A region, a box or a photo to look for.
pub(crate) struct Example {
    pub pieces: Vec<Piece>,
    /// What regions are compared with.
    pub focus: Point,
    /// What whole photos are compared with.
    whole: Point,
    /// From zero for a small thing to one for a whole photo.
    wholeness: f32,
}

impl Example {
    pub fn of_region(space: &Space, region: &Description) -> Self {
        Self::of_point(space.point_of(&region.vector, Scope::Region), region.palette)
    }

    pub fn of_point(point: Point, palette: Palette) -> Self {
        let pieces = vec![Piece { point: point.clone(), palette, weight: 1.0 }];
        Self { pieces, focus: point.clone(), whole: point, wholeness: 0.0 }
    }

    /// For a box, `photo` holds its description first among its boxes. A region's number is valid.
    pub fn of_part(space: &Space, photo: &Extraction, part: Part) -> Self {
        let wholeness = match part {
            Part::Region(number) => return Self::of_region(space, &photo.regions[number - 1].description),
            Part::Box(rect) => ((rect.area() - LARGE_BOX).max(0.0) / (1.0 - LARGE_BOX)).powi(2),
            Part::Whole => 1.0,
        };
        let boxed = photo.boxes.first().map(|description| (description, 1.0 - wholeness));
        let regions = photo.regions.iter().map(|region| (&region.description, wholeness * region.mask.area()));
        let piece = |(description, weight): (&Description, f32)| Piece {
            point: space.point_of(&description.vector, Scope::Region),
            palette: description.palette,
            weight,
        };
        let pieces: Vec<Piece> = boxed.into_iter().chain(regions).filter(|piece| piece.1 > 0.0).map(piece).collect();
        let focus = space.mix(pieces.iter().map(|piece| (piece.weight, &piece.point)));
        let whole = space.point_of(&photo.whole.vector, Scope::Whole);
        Self { whole: space.mix([(1.0 - wholeness, &focus), (wholeness, &whole)]), pieces, focus, wholeness }
    }
}

/// Scores each of `photos` against what the examples, one or more, have in common.
pub(super) fn scores(space: &Space, examples: &[Example], photos: &[usize]) -> Vec<Score> {
    let wholeness = examples.iter().map(|example| example.wholeness).sum::<f32>() / examples.len() as f32;
    let whole_share = WHOLE_SHARE[0] + wholeness * (WHOLE_SHARE[1] - WHOLE_SHARE[0]);
    let similarities = |focus: &Point, whole: &Point| {
        space.scan(photos, |reader, photo| {
            let (region, best) = highest(space.regions(photo).map(|row| reader.similarity(row, Scope::Region, focus)));
            let whole = reader.similarity(space.whole(photo), Scope::Whole, whole);
            Score { value: best + whole_share * (whole - best), region }
        })
    };
    let focus = space.mix(examples.iter().map(|example| (1.0, &example.focus)));
    let whole = space.mix(examples.iter().map(|example| (1.0, &example.whole)));
    let direct = similarities(&focus, &whole);
    let by_direct = ranking(space, photos, &direct);

    let [no_say, full_say] = NEIGHBOUR_SIMILARITY;
    let (mut near_regions, mut near_wholes) = (Vec::new(), Vec::new());
    for &at in by_direct.iter().take(NEIGHBOURS) {
        let say = ((direct[at].value - no_say) / (full_say - no_say)).clamp(0.0, 1.0) / NEIGHBOURS as f32;
        near_regions.push((say, space.point(space.region(photos[at], direct[at].region), Scope::Region)));
        near_wholes.push((say, space.point(space.whole(photos[at]), Scope::Whole)));
    }
    let moved = |start: &Point, neighbours: &[(f32, Point)]| {
        space.mix(neighbours.iter().map(|(say, point)| (NEIGHBOUR_WEIGHT * say, point)).chain([(1.0, start)]))
    };
    let moved_focus = moved(&focus, &near_regions);
    let moved_whole = space.mix([(1.0 - wholeness, &moved_focus), (wholeness, &moved(&whole, &near_wholes))]);
    let mut scores = similarities(&moved_focus, &moved_whole);

    let candidates = &by_direct[..CANDIDATES.min(photos.len())];
    let candidate_photos: Vec<usize> = candidates.iter().map(|&at| photos[at]).collect();
    let kind = space.mix(near_regions.iter().map(|(say, point)| (*say, point)).chain([(1e-3, &focus)]));
    let discount = KIND_DISCOUNT * near_regions.iter().map(|(say, point)| say * space.similarity(point, &kind)).sum::<f32>();
    let details = space.scan(&candidate_photos, |_, photo| in_detail(space, examples, photo, &kind, discount));
    let standouts = ranking(space, &candidate_photos, &details);
    if let Some(&bar) = standouts.get(LIFTED - 1).or(standouts.last()) {
        for &standout in standouts.iter().take(LIFTED) {
            let (score, detail) = (&mut scores[candidates[standout]], details[standout]);
            *score = Score { value: score.value + LIFT * (detail.value - details[bar].value), ..detail };
        }
    }

    // Moving and lifting improve the order but inflate the values, even when nothing is alike. So
    // each rank takes its confidence from the plain similarity at that rank.
    for (at, plain) in ranking(space, photos, &scores).into_iter().zip(by_direct) {
        scores[at].value = logistic(CONFIDENCE_SLOPE * (direct[plain].value - MATCH_SIMILARITY));
    }
    scores
}

/// How well `photo` fits the best of the examples, piece by piece and in colour.
fn in_detail(space: &Space, examples: &[Example], photo: usize, kind: &Point, discount: f32) -> Score {
    let regions: Vec<(Point, Palette)> = space.regions(photo).map(|row| (space.point(row, Scope::Region), row.palette)).collect();
    let typical: Vec<f32> = regions.iter().map(|(point, _)| discount * space.similarity(point, kind)).collect();
    let whole = space.point(space.whole(photo), Scope::Whole);
    let fit = |example: &Example| {
        let best_region = |piece: &Piece| {
            let fits = regions.iter().zip(&typical).map(|((point, palette), typical)| {
                space.similarity(point, &piece.point) + palette.overlap(&piece.palette) - (1.0 - example.wholeness) * typical
            });
            let (region, fit) = highest(fits);
            Score { value: piece.weight * fit, region }
        };
        let as_whole = WHOLE_IN_DETAIL * example.wholeness * space.similarity(&whole, &example.whole);
        let pieces: Vec<Score> = example.pieces.iter().map(best_region).collect();
        Score { value: pieces.iter().map(|piece| piece.value).sum::<f32>() + as_whole, ..Score::best(&pieces) }
    };
    Score::best(&examples.iter().map(fit).collect::<Vec<_>>())
}

/// The places in `scores`, best first.
fn ranking(space: &Space, photos: &[usize], scores: &[Score]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let key = |at: usize| space.photos[photos[at]].key;
    order.sort_unstable_by(|&a, &b| scores[b].value.total_cmp(&scores[a].value).then_with(|| key(a).cmp(&key(b))));
    order
}
