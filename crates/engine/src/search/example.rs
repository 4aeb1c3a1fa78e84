//! Scores photos against examples.
//!
//! Two things are wanted at once: more of the same kind, and the very same thing first. So the
//! query is first moved towards its nearest regions, which finds the kind. Then the few photos that
//! stand out in colour and detail are lifted above the rest.

use findspot_mining::vector::highest;
use findspot_mining::ward;
use findspot_vision::Palette;

use super::score::{Score, best_places, ramp, ranking, revalue};
use super::shortlist::{Forecast, Sieve};
use crate::photo_file::key_of;
use crate::rows::{Parts, Row};
use crate::space::{Aim, Point, Reader, Scope, Space};
use crate::specimen::Specimen;

/// Examples that cost more than this to merge are different things, and are looked for apart.
const KIND_COST: f32 = 0.9;
const MAX_KINDS: usize = 6;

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
const MATCH_SIMILARITY: f32 = 0.48;
pub(super) const CONFIDENCE_SLOPE: f32 = 10.0;

/// A piece of an example that is matched to one region.
pub(crate) struct Piece {
    pub point: Aim,
    pub palette: Palette,
    /// The weights of an example's pieces sum to one.
    pub weight: f32,
}

/// A region, a box or a photo to look for.
pub(crate) struct Example {
    pub pieces: Vec<Piece>,
    /// What regions are compared with.
    pub focus: Aim,
    /// What whole photos are compared with.
    whole: Aim,
    /// The photo that it comes from.
    pub context: Point,
    /// From zero for a small thing to one for a whole photo.
    pub wholeness: f32,
    /// The share of its photo that it covers.
    pub area: f32,
    /// The key of that photo.
    source: u64,
}

impl Example {
    pub fn new(space: &Space, specimen: &Specimen) -> Self {
        let parts = specimen.parts(space);
        let area: f32 = parts.regions().map(|row| row.area).sum();
        let piece = |row: Row| Piece {
            point: space.aim(space.point(row, Scope::Region), Scope::Region),
            palette: row.palette,
            weight: row.area / area,
        };
        let pieces: Vec<Piece> = parts.regions().map(piece).collect();
        let focus = space.mix(pieces.iter().map(|piece| (piece.weight, &piece.point.vector)));
        let (whole, wholeness) = (space.point(parts.whole(), Scope::Whole), parts.whole().area);
        Self {
            whole: space.aim(space.mix([(1.0 - wholeness, &focus), (wholeness, &whole)]), Scope::Whole),
            context: whole,
            pieces,
            focus: space.aim(focus, Scope::Region),
            wholeness,
            area,
            source: key_of(&specimen.hash),
        }
    }

    /// The one point that stands for it among clusters: its most typical piece, in context.
    pub fn central_point(&self, space: &Space) -> Point {
        let central = highest(
            self.pieces.iter().map(|piece| space.similarity(&piece.point.vector, &self.focus.vector)),
        )
        .0;
        space.in_context(&self.pieces[central].point.vector, &self.context)
    }
}

/// The log odds that a photo of this similarity is a match.
pub(super) fn evidence(similarity: f32) -> f32 {
    CONFIDENCE_SLOPE * (similarity - MATCH_SIMILARITY)
}

/// Examples, one or more, may show different things.
fn kinds<'a>(space: &Space, examples: &'a [Example]) -> Vec<Vec<&'a Example>> {
    let tree = ward(&vec![1.0; examples.len()], |a, b| {
        2.0 * (1.0 - space.similarity(&examples[a].focus.vector, &examples[b].focus.vector))
    });
    let mut kinds = vec![Vec::new(); tree.clusters_within(KIND_COST).min(MAX_KINDS)];
    tree.cut(kinds.len()).into_iter().zip(examples).for_each(|(kind, example)| kinds[kind].push(example));
    kinds
}

pub(super) fn scores(space: &Space, examples: &[Example], photos: &[usize]) -> Vec<Score> {
    let best =
        |a: Vec<Score>, b: Vec<Score>| a.into_iter().zip(b).map(|(a, b)| Score::best(&[a, b])).collect();
    kinds(space, examples)
        .iter()
        .map(|kind| scores_for_kind(space, kind, photos))
        .reduce(best)
        .unwrap_or_default()
}

/// It keeps the nearest photos both before and after the query moves, since scores come from both.
pub(super) fn forecast(sieve: Sieve, examples: &[Example]) -> Forecast {
    let (space, mut own, mut log_odds) = (sieve.space, Vec::new(), Vec::<f32>::new());
    for kind in kinds(space, examples) {
        let start = Target::of(space, &kind);
        let before = start.estimates(sieve);
        let near = sieve.best(&before);
        let direct = start.similarities(space, &near);
        let mut after = start
            .moved(space, &near, &direct, &best_places(space, &near, &direct, NEIGHBOURS))
            .0
            .estimates(sieve);
        let nearer = sieve.best(&after);
        // Moving inflates all values by about one factor.
        let factor = (sieve.mean_of(&before, &near) / sieve.mean_of(&after, &nearer)).clamp(0.1, 1.0);
        after.iter_mut().for_each(|value| *value = evidence(factor * *value));
        after.iter_mut().zip(&log_odds).for_each(|(value, other)| *value = value.max(*other));
        log_odds = after;
        own.extend(near.into_iter().chain(nearer));
    }
    Forecast { log_odds: log_odds.into(), own }
}

/// What a photo's best region and its whole are compared with.
struct Target {
    focus: Aim,
    whole: Aim,
    wholeness: f32,
}

impl Target {
    fn new(space: &Space, focus: Point, whole: Point, wholeness: f32) -> Self {
        Self { focus: space.aim(focus, Scope::Region), whole: space.aim(whole, Scope::Whole), wholeness }
    }

    fn of(space: &Space, examples: &[&Example]) -> Self {
        let focus = space.mix(examples.iter().map(|example| (1.0, &example.focus.vector)));
        let whole = space.mix(examples.iter().map(|example| (1.0, &example.whole.vector)));
        Self::new(
            space,
            focus,
            whole,
            examples.iter().map(|example| example.wholeness).sum::<f32>() / examples.len() as f32,
        )
    }

    fn whole_share(&self) -> f32 {
        WHOLE_SHARE[0] + self.wholeness * (WHOLE_SHARE[1] - WHOLE_SHARE[0])
    }

    fn similarities(&self, space: &Space, photos: &[usize]) -> Vec<Score> {
        space.scan(photos, |reader, photo| {
            let whole = reader.similarity(space.whole(photo), &self.whole);
            let (region, best) = reader.best_region(space.parts(photo), &self.focus);
            Score::new(best + self.whole_share() * (whole - best), region)
        })
    }

    fn estimates(&self, sieve: Sieve) -> Vec<f32> {
        sieve.along(&self.focus.vector, &self.whole.vector, [1.0 - self.whole_share(), self.whole_share()])
    }

    /// Towards the first of the `nearest`, whose regions are returned too, each with its say.
    fn moved(
        &self,
        space: &Space,
        photos: &[usize],
        direct: &[Score],
        nearest: &[usize],
    ) -> (Self, Vec<(f32, Point)>) {
        let (mut regions, mut wholes) = (Vec::new(), Vec::new());
        for &at in nearest.iter().take(NEIGHBOURS) {
            let say = ramp(direct[at].value, NEIGHBOUR_SIMILARITY) / NEIGHBOURS as f32;
            regions.push((say, space.point(space.region(photos[at], direct[at].region), Scope::Region)));
            wholes.push((say, space.point(space.whole(photos[at]), Scope::Whole)));
        }
        let moved = |start: &Aim, neighbours: &[(f32, Point)]| {
            space.mix(
                neighbours
                    .iter()
                    .map(|(say, point)| (NEIGHBOUR_WEIGHT * say, point))
                    .chain([(1.0, &start.vector)]),
            )
        };
        let focus = moved(&self.focus, &regions);
        let whole =
            space.mix([(1.0 - self.wholeness, &focus), (self.wholeness, &moved(&self.whole, &wholes))]);
        (Self::new(space, focus, whole, self.wholeness), regions)
    }
}

fn scores_for_kind(space: &Space, examples: &[&Example], photos: &[usize]) -> Vec<Score> {
    let start = Target::of(space, examples);
    let direct = start.similarities(space, photos);
    let by_direct = ranking(space, photos, &direct);
    let (moved, near_regions) = start.moved(space, photos, &direct, &by_direct);
    let mut scores = moved.similarities(space, photos);

    let candidates = &by_direct[..CANDIDATES.min(photos.len())];
    let candidate_photos: Vec<usize> = candidates.iter().map(|&at| photos[at]).collect();
    let kind =
        space.mix(near_regions.iter().map(|(say, point)| (*say, point)).chain([(1e-3, &start.focus.vector)]));
    let discount = KIND_DISCOUNT
        * near_regions.iter().map(|(say, point)| say * space.similarity(point, &kind)).sum::<f32>();
    let kind = space.aim(kind, Scope::Region);
    let details = space.scan(&candidate_photos, |reader, photo| {
        in_detail(reader, examples, space.parts(photo), &kind, discount)
    });
    let standouts = ranking(space, &candidate_photos, &details);
    if let Some(&bar) = standouts.get(LIFTED - 1).or(standouts.last()) {
        for &standout in standouts.iter().take(LIFTED) {
            let (score, detail) = (&mut scores[candidates[standout]], details[standout]);
            *score = Score { value: score.value, lift: LIFT * (detail.value - details[bar].value), ..detail };
        }
    }

    // Not even a near copy comes before the example itself.
    for &at in candidates {
        if examples.iter().any(|example| example.source == space.photos[photos[at]].key) {
            scores[at].lift += LIFT;
        }
    }
    candidates.iter().for_each(|&at| scores[at].value += scores[at].lift);

    // Moving and lifting improve the order but inflate the values, even when nothing is alike. So
    // each rank takes its confidence from the plain similarity at that rank.
    revalue(
        &ranking(space, photos, &scores),
        &mut scores,
        by_direct.iter().map(|&at| evidence(direct[at].value)),
    );
    scores
}

/// How well `photo` fits the best of the examples, piece by piece and in colour.
fn in_detail(reader: &mut Reader, examples: &[&Example], photo: Parts, kind: &Aim, discount: f32) -> Score {
    let (mut typical, mut similar) = (Vec::with_capacity(16), Vec::with_capacity(16));
    reader.similarities(photo, kind, |similarity| typical.push(discount * similarity));
    let fit = |example: &&Example| {
        let as_whole = WHOLE_IN_DETAIL * example.wholeness * reader.similarity(photo.whole(), &example.whole);
        let best_region = |piece: &Piece| {
            similar.clear();
            reader.similarities(photo, &piece.point, |similarity| similar.push(similarity));
            let fits = photo.regions().zip(&similar).zip(&typical).map(|((row, similarity), typical)| {
                similarity + row.palette.overlap(&piece.palette) - (1.0 - example.wholeness) * typical
            });
            let (region, fit) = highest(fits);
            Score::new(piece.weight * fit, region)
        };
        let pieces: Vec<Score> = example.pieces.iter().map(best_region).collect();
        Score {
            value: pieces.iter().map(|piece| piece.value).sum::<f32>() + as_whole,
            ..Score::best(&pieces)
        }
    };
    Score::best(&examples.iter().map(fit).collect::<Vec<_>>())
}
