//! What a term stands for.

use findspot_mining::vector::{add_scaled, dot, highest};

use super::example::{self, Example};
use super::shortlist::{Forecast, Sieve};
use super::{Score, Text};
use crate::rows::{Parts, Row};
use crate::space::{Point, Scope, Space};
use crate::specimen::Specimen;
use crate::{Result, Searcher, Term, Verdict};

/// How far below the best region another may fit and still be taken for part of the thing: in log odds,
/// and as a share of the similarity.
const TEXT_MARGIN: f32 = 0.8;
const EXAMPLE_MARGIN: f32 = 0.15;

pub(crate) enum Meaning {
    Text(Text),
    Examples {
        /// One or more.
        examples: Vec<Example>,
        /// What those were made from, and for a keyword also what it is not.
        specimens: Vec<(Specimen, Verdict)>,
    },
}

impl Searcher {
    pub(crate) fn meaning(&self, term: &Term) -> Result<Meaning> {
        Ok(match term {
            Term::Text(words) => Meaning::Text(Text::new(&self.library, words)?),
            _ => Meaning::of_examples(&self.space, self.library.examples_of(term)?),
        })
    }
}

impl Meaning {
    pub fn of_examples(space: &Space, specimens: Vec<(Specimen, Verdict)>) -> Self {
        let wanted = specimens.iter().filter(|(_, verdict)| *verdict == Verdict::Yes);
        Self::Examples {
            examples: wanted.map(|(specimen, _)| Example::new(space, specimen)).collect(),
            specimens,
        }
    }

    pub fn examples(&self) -> &[Example] {
        if let Self::Examples { examples, .. } = self { examples } else { &[] }
    }

    pub fn specimens(&self) -> &[(Specimen, Verdict)] {
        if let Self::Examples { specimens, .. } = self { specimens } else { &[] }
    }

    /// From zero for text or small things to one for whole photos.
    pub fn wholeness(&self) -> f32 {
        self.examples().iter().map(|example| example.wholeness / self.examples().len() as f32).sum()
    }

    /// Those of a text, end to end.
    pub fn vectors(&self) -> Vec<f32> {
        if let Self::Text(text) = self { text.vectors.concat() } else { Vec::new() }
    }

    /// The same for meanings that give the same scores.
    pub fn fingerprint(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytemuck::cast_slice(&self.vectors()));
        for (specimen, _) in self.specimens().iter().filter(|(_, verdict)| *verdict == Verdict::Yes) {
            hasher.update(&specimen.hash).update(&specimen.rows);
        }
        hasher.finalize()
    }

    pub fn scores(&self, space: &Space, photos: &[usize]) -> Vec<Score> {
        match self {
            Self::Text(text) => text.scores(space, photos),
            Self::Examples { examples, .. } => example::scores(space, examples, photos),
        }
    }

    pub fn forecast(&self, sieve: Sieve) -> Forecast {
        match self {
            Self::Text(text) => text.forecast(sieve),
            Self::Examples { examples, .. } => example::forecast(sieve, examples),
        }
    }

    /// The `best` region of a photo, then those that fit nearly as well.
    pub fn extent(&self, space: &Space, photo: Parts, best: usize) -> Vec<usize> {
        let fits = self.fits(space, photo);
        let least = fits[best]
            - if let Self::Text(_) = self { TEXT_MARGIN } else { EXAMPLE_MARGIN * fits[best].abs() };
        if fits.iter().filter(|&&fit| fit >= least).count() < 2 {
            return vec![best];
        }
        // The ground around a thing takes on its meaning, but lies on the other side of the photo's mean.
        let rows: Vec<Row> = photo.regions().collect();
        let mut points: Vec<Point> = rows.iter().map(|&row| space.point(row, Scope::Region)).collect();
        let mut mean = vec![0.0; space.dimensions()];
        points.iter().zip(&rows).for_each(|(point, row)| add_scaled(&mut mean, point, row.area));
        points.iter_mut().for_each(|point| add_scaled(point, &mean, -1.0));
        let belongs = |&region: &usize| {
            region != best && fits[region] >= least && dot(&points[region], &points[best]) > 0.0
        };
        [best].into_iter().chain((0..fits.len()).filter(belongs)).collect()
    }

    /// For each region, the log odds of a text or the similarity of the nearest example.
    fn fits(&self, space: &Space, photo: Parts) -> Vec<f32> {
        let mut reader = space.reader();
        let fit = |row| match self {
            Self::Text(text) => text.log_odds(row),
            _ => highest(self.examples().iter().map(|example| reader.similarity(row, &example.focus))).1,
        };
        photo.regions().map(fit).collect()
    }

    /// The region of `photo` that lies nearest, by plain similarity.
    pub fn nearest(&self, space: &Space, photo: Parts) -> Score {
        if let Self::Text(text) = self {
            return text.evidence(photo);
        }
        let (region, similarity) = highest(self.fits(space, photo));
        Score::new(example::evidence(similarity), region)
    }
}
