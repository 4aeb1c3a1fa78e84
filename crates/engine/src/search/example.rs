//! Scores photos against examples.
//!
//! Two things are wanted at once: more of the same kind, and the very same thing first. So the
//! query is first moved towards its nearest regions, which finds the kind. Then the few photos that
//! stand out in colour and detail are lifted above the rest.

use findspot_mining::vector::highest;
use findspot_mining::ward;
use findspot_vision::Palette;

use super::score::{Score, ranking, revalue};
use crate::photo_file::key_of;
use crate::rows::Row;
use crate::space::{Point, Scope, Space};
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
            point: space.point(row, Scope::Region),
            palette: row.palette,
            weight: row.area / area,
        };
        let pieces: Vec<Piece> = parts.regions().map(piece).collect();
        let focus = space.mix(pieces.iter().map(|piece| (piece.weight, &piece.point)));
        let (whole, wholeness) = (space.point(parts.whole(), Scope::Whole), parts.whole().area);
        Self {
            whole: space.mix([(1.0 - wholeness, &focus), (wholeness, &whole)]),
            context: whole,
            pieces,
            focus,
            wholeness,
            area,
            source: key_of(&specimen.hash),
        }
    }

    /// The one point that stands for it among clusters: its most typical piece, in context.
    pub fn central_point(&self, space: &Space) -> Point {
        let central = highest(self.pieces.iter().map(|piece| space.similarity(&piece.point, &self.focus))).0;
        space.in_context(&self.pieces[central].point, &self.context)
    }
}

/// The log odds that a photo of this similarity is a match.
pub(super) fn evidence(similarity: f32) -> f32 {
    CONFIDENCE_SLOPE * (similarity - MATCH_SIMILARITY)
}

/// Scores each of `photos` against the examples, one or more, which may show different things.
pub(super) fn scores(space: &Space, examples: &[Example], photos: &[usize]) -> Vec<Score> {
    let tree = ward(&vec![1.0; examples.len()], |a, b| {
        2.0 * (1.0 - space.similarity(&examples[a].focus, &examples[b].focus))
    });
    let mut kinds = vec![Vec::new(); tree.clusters_within(KIND_COST).min(MAX_KINDS)];
    tree.cut(kinds.len()).into_iter().zip(examples).for_each(|(kind, example)| kinds[kind].push(example));
    let best =
        |a: Vec<Score>, b: Vec<Score>| a.into_iter().zip(b).map(|(a, b)| Score::best(&[a, b])).collect();
    kinds.iter().map(|kind| scores_for_kind(space, kind, photos)).reduce(best).unwrap_or_default()
}

fn scores_for_kind(space: &Space, examples: &[&Example], photos: &[usize]) -> Vec<Score> {
    let wholeness = examples.iter().map(|example| example.wholeness).sum::<f32>() / examples.len() as f32;
    let whole_share = WHOLE_SHARE[0] + wholeness * (WHOLE_SHARE[1] - WHOLE_SHARE[0]);
    let similarities = |focus: &Point, whole: &Point| {
        space.scan(photos, |reader, photo| {
            let (region, best) =
                highest(space.regions(photo).map(|row| reader.similarity(row, Scope::Region, focus)));
            let whole = reader.similarity(space.whole(photo), Scope::Whole, whole);
            Score::new(best + whole_share * (whole - best), region)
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
    let discount = KIND_DISCOUNT
        * near_regions.iter().map(|(say, point)| say * space.similarity(point, &kind)).sum::<f32>();
    let details =
        space.scan(&candidate_photos, |_, photo| in_detail(space, examples, photo, &kind, discount));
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
    revalue(space, photos, &mut scores, by_direct.iter().map(|&at| evidence(direct[at].value)));
    scores
}

/// How well `photo` fits the best of the examples, piece by piece and in colour.
fn in_detail(space: &Space, examples: &[&Example], photo: usize, kind: &Point, discount: f32) -> Score {
    let regions: Vec<(Point, Palette)> =
        space.regions(photo).map(|row| (space.point(row, Scope::Region), row.palette)).collect();
    let typical: Vec<f32> =
        regions.iter().map(|(point, _)| discount * space.similarity(point, kind)).collect();
    let whole = space.point(space.whole(photo), Scope::Whole);
    let fit = |example: &&Example| {
        let best_region = |piece: &Piece| {
            let fits = regions.iter().zip(&typical).map(|((point, palette), typical)| {
                space.similarity(point, &piece.point) + palette.overlap(&piece.palette)
                    - (1.0 - example.wholeness) * typical
            });
            let (region, fit) = highest(fits);
            Score::new(piece.weight * fit, region)
        };
        let as_whole = WHOLE_IN_DETAIL * example.wholeness * space.similarity(&whole, &example.whole);
        let pieces: Vec<Score> = example.pieces.iter().map(best_region).collect();
        Score {
            value: pieces.iter().map(|piece| piece.value).sum::<f32>() + as_whole,
            ..Score::best(&pieces)
        }
    };
    Score::best(&examples.iter().map(fit).collect::<Vec<_>>())
}
