//! What is known of one term, as bags of regions.

use findspot_mining::vector::{add_scaled, highest, normalize};

use super::Verdict;
use crate::catalog::Logged;
use crate::rows::{self, Parts, Row};
use crate::search::Meaning;
use crate::space::{Aim, Scope, Space};

/// What all of a term's own examples count beside each yes, in saying which regions are meant.
const QUERY_WEIGHT: f32 = 2.0;

/// A photo or example of which something is known, but not which of its regions that is about.
#[derive(Clone, Copy)]
pub(super) struct Bag<'a> {
    pub parts: Parts<'a>,
    pub photo: Option<usize>,
    /// From -1 for a sure no to 1 for a sure yes.
    pub vote: f32,
}

/// The bags that a log holds for one term.
pub(super) fn bags_from<'a>(
    space: &'a Space,
    log: &'a [Logged],
    term: usize,
) -> impl Iterator<Item = Bag<'a>> {
    log.iter().filter_map(move |entry| {
        let (vote, photo) =
            ((*entry.bearing.get(term)?)?.vote() as f32, entry.photo.and_then(|id| space.place_of(id)));
        // A part that was pointed at cannot be the one for each of several terms.
        let specimen = entry
            .specimen
            .as_ref()
            .filter(|_| photo.is_none() || entry.bearing.iter().flatten().count() == 1);
        let parts = specimen.map(|specimen| specimen.parts(space)).or_else(|| Some(space.parts(photo?)))?;
        Some(Bag { parts, photo, vote })
    })
}

/// The library's photos among those bags, each with its vote.
pub(super) fn votes_from(space: &Space, log: &[Logged], term: usize) -> Vec<(usize, f32)> {
    bags_from(space, log, term).filter_map(|bag| Some((bag.photo?, bag.vote))).collect()
}

/// All that is known of one term.
pub(super) struct Lesson<'a> {
    pub space: &'a Space,
    pub meaning: &'a Meaning,
    /// The term's own examples, then the judgements.
    pub bags: Vec<Bag<'a>>,
    /// The direction in which the wanted regions lie.
    anchor: Aim,
}

impl<'a> Lesson<'a> {
    pub fn new(space: &'a Space, meaning: &'a Meaning, judged: Vec<Bag<'a>>) -> Self {
        let own = meaning.specimens().iter().map(|(specimen, verdict)| Bag {
            parts: specimen.parts(space),
            photo: None,
            vote: verdict.vote() as f32,
        });
        let bags: Vec<Bag> = own.chain(judged).collect();
        let (own_weight, mut anchor) =
            ((QUERY_WEIGHT / meaning.examples().len() as f32).max(1.0), vec![0.0; space.dimensions()]);
        for (at, bag) in bags.iter().enumerate().filter(|(_, bag)| bag.vote > 0.0) {
            let weight = if at < meaning.specimens().len() { own_weight } else { bag.vote };
            let row = bag.parts.region(meaning.nearest(space, bag.parts).region);
            add_scaled(&mut anchor, &space.direction(row, Scope::Region), weight);
        }
        normalize(&mut anchor);
        Self { space, meaning, bags, anchor: space.aim(anchor, Scope::Region) }
    }

    /// The region that is most likely meant: the thing itself in a yes, and its look-alike in a no.
    pub fn telling_region<'p>(&self, parts: Parts<'p>) -> Row<'p> {
        parts.region(self.nearest(parts).0)
    }

    /// That region's number, and how near it lies to those that are wanted.
    pub fn nearest(&self, parts: Parts) -> (usize, f32) {
        highest(parts.regions().map(|row| self.space.along(row, &self.anchor)))
    }

    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Bag<'a>> {
        self.bags.iter().filter(move |bag| Verdict::of(bag.vote > 0.0) == verdict)
    }

    /// Rows for the mean region of the yeses, then of the noes if there are any. Empty without a yes.
    pub fn centres(&self) -> Vec<u8> {
        let regions =
            |verdict| self.with(verdict).map(|bag| self.telling_region(bag.parts)).collect::<Vec<_>>();
        let sides = [Verdict::Yes, Verdict::No].map(regions).into_iter().take_while(|rows| !rows.is_empty());
        sides.flat_map(|rows| rows::encode_vector(Row::mean(&rows).vector)).collect()
    }
}
