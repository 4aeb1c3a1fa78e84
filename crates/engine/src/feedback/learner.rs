//! The ways to learn from bags.

use findspot_mining::vector::{add_scaled, highest, mean, squared_distance};
use findspot_mining::{LinearSvm, OneClassSvm};
use findspot_vision::Vocabulary;

use super::lesson::{Bag, Lesson};
use super::wording::Wording;
use super::{Learner, Verdict};
use crate::rows::Parts;
use crate::search::{Meaning, Score, Sieve};
use crate::space::{Reader, Scope};

/// The cost of a mistake on a judgement, and on a photo of the library at large, which may well be a yes.
const JUDGED_COST: f32 = 0.5;
const BACKGROUND_COST: f32 = 0.01;
const BACKGROUND_PHOTOS: usize = 200;
/// While no no has come, the thing may be common, so this share of those photos is too near to stand against it.
const SUSPECT_SHARE: f32 = 0.3;
/// The weight of the whole photo beside its region, for a small thing and for a whole photo.
const WHOLE_WEIGHT: [f32; 2] = [0.5, 1.5];
/// The weight of the query's own log odds, once many noes have shown it wrong and before any has.
const FIRST_WEIGHT: [f32; 2] = [0.04, 0.35];
/// What is added to that while the first ranking has made no mistake, and the factor by which each no cuts this.
const UNREFUTED: (f32, f32) = (0.3, 0.4);
/// Words say more surely what is meant than one example does.
const TEXT_WEIGHT: f32 = 2.0;
/// The share of the yeses that the one-class machine may leave outside.
const NU: f32 = 0.5;
/// Its kernel's width, as a share of the mean squared distance between regions.
const KERNEL_WIDTH: f32 = 0.5;

type Scorer<'a> = Box<dyn Fn(&mut Reader, Parts) -> Score + Sync + 'a>;

/// What has been learnt of one term. Its scores have no fixed scale.
pub(super) struct Model<'a> {
    learnt: Scorer<'a>,
    /// What its scores mostly go by, as weights for [`Lesson::features`].
    plane: Vec<f32>,
    whole_weight: f32,
    learnt_weight: f32,
    first_weight: f32,
}

impl Model<'_> {
    /// `first` is the photo's score before any feedback.
    pub fn score(&self, reader: &mut Reader, photo: Parts, first: Score) -> Score {
        let (learnt, first) = ((self.learnt)(reader, photo), bounded(first.value) + first.lift_in_log_odds());
        Score::new(self.learnt_weight * learnt.value + self.first_weight * first, learnt.region)
    }

    /// About its scores, from the estimates of the `first` ones.
    pub fn estimates(&self, sieve: Sieve, first: &[f32]) -> Vec<f32> {
        let (region, whole) = self.plane.split_at(self.plane.len() / 2);
        let mut estimates =
            sieve.along(region, whole, [self.learnt_weight, self.learnt_weight * self.whole_weight]);
        estimates
            .iter_mut()
            .zip(first)
            .for_each(|(value, &first)| *value += self.first_weight * bounded(first));
        estimates
    }
}

fn bounded(log_odds: f32) -> f32 {
    log_odds.clamp(-12.0, 6.0)
}

impl<'a> Lesson<'a> {
    /// There is at least one yes. `noes` cast doubt on the first ranking, and `trust` is that in the lesson.
    pub(super) fn learn(
        &self,
        learner: Learner,
        vocabulary: Option<&Vocabulary>,
        noes: usize,
        trust: f32,
    ) -> Model<'a> {
        let ([least, most], is_text) = (FIRST_WEIGHT, matches!(self.meaning, Meaning::Text(_)));
        let first_weight =
            (least + (most - least) / (1 + noes) as f32 + UNREFUTED.0 * UNREFUTED.1.powi(noes as i32))
                * if is_text { TEXT_WEIGHT } else { 1.0 };
        let plane = if learner == Learner::Linear { self.widest_margin(noes) } else { self.means() };
        let (learnt, first_weight): (Scorer, _) = match learner {
            Learner::Linear => (self.with_words(self.along(plane.clone()), vocabulary), first_weight),
            Learner::OneClass => (self.one_class(), 0.0),
            Learner::Means => (Box::new(self.along(plane.clone())), 0.0),
        };
        Model { learnt, plane, whole_weight: self.whole_weight(), learnt_weight: trust, first_weight }
    }

    fn whole_weight(&self) -> f32 {
        WHOLE_WEIGHT[0] + self.meaning.wholeness() * (WHOLE_WEIGHT[1] - WHOLE_WEIGHT[0])
    }

    /// The directions of the telling region and of the whole photo, end to end.
    fn features(&self, parts: Parts) -> Vec<f32> {
        let (mut features, weight) =
            (self.space.direction(self.telling_region(parts), Scope::Region), self.whole_weight());
        features.extend(self.space.direction(parts.whole(), Scope::Whole).iter().map(|value| weight * value));
        features
    }

    /// Scores a photo by its best region along `weights`, which are for [`features`](Self::features).
    fn along(&self, mut weights: Vec<f32>) -> impl Fn(&mut Reader, Parts) -> Score + use<'a> {
        let space = self.space;
        let (for_whole, whole_weight) = (weights.split_off(self.space.dimensions()), self.whole_weight());
        let (for_region, for_whole) = (space.aim(weights, Scope::Region), space.aim(for_whole, Scope::Whole));
        move |_, parts| {
            let whole = space.along(parts.whole(), &for_whole);
            let (region, best) = highest(parts.regions().map(|row| space.along(row, &for_region)));
            Score::new(best + whole_weight * whole, region)
        }
    }

    fn widest_margin(&self, noes: usize) -> Vec<f32> {
        let background = self.space.sample(BACKGROUND_PHOTOS).into_iter();
        let background = background.filter(|&photo| self.bags.iter().all(|bag| bag.photo != Some(photo)));
        let nearness = |photo: usize| (self.nearest(self.space.parts(photo)).1, photo);
        let mut background: Vec<(f32, usize)> = background.map(nearness).collect();
        background.sort_by(|a, b| a.0.total_cmp(&b.0));
        background
            .truncate((background.len() as f32 * (1.0 - SUSPECT_SHARE / (1 + noes) as f32)).ceil() as usize);
        let background = background.into_iter().map(|(_, photo)| photo);
        let judged = self.bags.iter().map(|bag| (bag.parts, JUDGED_COST * bag.vote));
        let (parts, costs): (Vec<Parts>, Vec<f32>) =
            judged.chain(background.map(|photo| (self.space.parts(photo), -BACKGROUND_COST))).unzip();
        let points = self.space.scan_places(parts.len(), |_, at| self.features(parts[at]));
        LinearSvm::fit(&points, &costs).weights
    }

    fn with_words(
        &self,
        plane: impl Fn(&mut Reader, Parts) -> Score + Sync + 'a,
        vocabulary: Option<&Vocabulary>,
    ) -> Scorer<'a> {
        let wording = vocabulary.map(|words| Wording::of(self, words));
        Box::new(move |reader, parts| {
            let score = plane(reader, parts);
            Score {
                value: score.value + wording.as_ref().map_or(0.0, |wording| wording.support(parts)),
                ..score
            }
        })
    }

    fn means(&self) -> Vec<f32> {
        let [mut weights, noes] = [Verdict::Yes, Verdict::No]
            .map(|verdict| mean(self.with(verdict).map(|bag| self.features(bag.parts))));
        if !noes.is_empty() {
            add_scaled(&mut weights, &noes, -0.5);
        }
        weights
    }

    /// In a yes, the region nearest the query is the positive one.
    fn one_class(&self) -> Scorer<'a> {
        let space = self.space;
        let positive = |bag: &Bag| {
            space.point(bag.parts.region(self.meaning.nearest(space, bag.parts).region), Scope::Region)
        };
        let usual: Vec<Vec<f32>> = space
            .sample(32)
            .into_iter()
            .flat_map(|photo| space.regions(photo))
            .map(|row| space.point(row, Scope::Region))
            .collect();
        let centre = mean(&usual);
        let spread = 2.0 * usual.iter().map(|point| squared_distance(point, &centre)).sum::<f32>()
            / usual.len() as f32;
        let positives: Vec<Vec<f32>> = self.with(Verdict::Yes).map(positive).collect();
        let class = OneClassSvm::fit(&positives, (KERNEL_WIDTH * spread).max(1e-9).recip(), NU);
        Box::new(move |reader, parts| {
            let (region, density) =
                highest(parts.regions().map(|row| class.density(reader.point(row, Scope::Region))));
            Score::new(density, region)
        })
    }
}
