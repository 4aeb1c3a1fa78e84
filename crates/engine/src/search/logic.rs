//! AND, OR and NOT over confidences.

use crate::{Filter, Query, Term};

/// A query with its terms and filters replaced by their places in a [`Plan`].
#[derive(Clone)]
pub(crate) enum Node {
    Term(usize),
    Filter(usize),
    And(Vec<Node>),
    Or(Vec<Node>),
    Not(Box<Node>),
}

/// A query taken apart for evaluation.
#[derive(Clone)]
pub(crate) struct Plan {
    pub root: Node,
    /// Each distinct term once.
    pub terms: Vec<Term>,
    /// The terms that stand somewhere under an even number of NOTs.
    pub positive: Vec<usize>,
    pub filters: Vec<Filter>,
}

impl Plan {
    pub fn new(query: &Query) -> Self {
        let mut plan = Self {
            root: Node::And(Vec::new()),
            terms: Vec::new(),
            positive: Vec::new(),
            filters: Vec::new(),
        };
        plan.root = plan.node(query, true);
        plan
    }

    fn node(&mut self, query: &Query, positive: bool) -> Node {
        match query {
            Query::Term(term) => {
                let place = place_in(&mut self.terms, term.clone());
                if positive {
                    place_in(&mut self.positive, place);
                }
                Node::Term(place)
            }
            Query::Filter(filter) => {
                self.filters.push(filter.clone());
                Node::Filter(self.filters.len() - 1)
            }
            Query::And(parts) => Node::And(parts.iter().map(|part| self.node(part, positive)).collect()),
            Query::Or(parts) => Node::Or(parts.iter().map(|part| self.node(part, positive)).collect()),
            Query::Not(inner) => Node::Not(Box::new(self.node(inner, !positive))),
        }
    }
}

/// Adds `item` unless it is there.
fn place_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// The lower of two log odds, less a little where they are close, as it is for the product of two chances.
fn softest(a: f32, b: f32) -> f32 {
    a.min(b) - (0.7 - 0.25 * (a - b).abs()).max(0.0)
}

/// What is known of one photo.
pub(crate) trait Evidence {
    /// A confidence; exactly 0 or 1 only for what is certain. A term under one NOT is not `positive`.
    fn term(&self, term: usize, positive: bool) -> f64;
    fn filter(&self, filter: usize) -> bool;
}

impl Node {
    /// Joins confidences with `and` for AND, and its mirror image for OR.
    fn evaluate(&self, photo: &impl Evidence, positive: bool, and: fn(f64, f64) -> f64) -> f64 {
        match self {
            Self::Term(term) => photo.term(*term, positive),
            Self::Filter(filter) => photo.filter(*filter).into(),
            Self::And(parts) => parts.iter().map(|part| part.evaluate(photo, positive, and)).fold(1.0, and),
            Self::Or(parts) => {
                1.0 - parts.iter().map(|part| 1.0 - part.evaluate(photo, positive, and)).fold(1.0, and)
            }
            Self::Not(inner) => 1.0 - inner.evaluate(photo, !positive, and),
        }
    }

    /// The confidence of the weakest link. It reaches a half just when the terms that do make the
    /// query true, and is zero just when certainties make it false.
    pub fn truth(&self, photo: &impl Evidence) -> f64 {
        self.evaluate(photo, true, f64::min)
    }

    /// The chance that the query is true if its terms are independent. Unlike [`truth`](Self::truth),
    /// it gains from every term, so it ranks better.
    pub fn chance(&self, photo: &impl Evidence) -> f64 {
        self.evaluate(photo, true, |a, b| a * b)
    }

    /// [`truth`](Self::truth) for evidence in log odds, where certainty is infinite.
    pub fn log_odds(&self, photo: &impl Evidence) -> f32 {
        match self {
            Self::Term(term) => photo.term(*term, true) as f32,
            Self::Filter(filter) if photo.filter(*filter) => f32::INFINITY,
            Self::Filter(_) => f32::NEG_INFINITY,
            Self::And(parts) => parts.iter().map(|part| part.log_odds(photo)).fold(f32::INFINITY, softest),
            Self::Or(parts) => -parts.iter().map(|part| -part.log_odds(photo)).fold(f32::INFINITY, softest),
            Self::Not(inner) => -inner.log_odds(photo),
        }
    }

    /// The terms that help the query by being present. Among alternatives, those are the ones that
    /// `photo` matches, or else the nearest.
    pub fn positive_terms(&self, photo: &impl Evidence) -> Vec<usize> {
        let mut terms = Vec::new();
        self.collect_terms(photo, true, &mut terms);
        terms
    }

    /// Notes what it says of each term that the query is, or is not, `wanted` of `photo`. Where any
    /// one part would explain that, the likeliest gets the credit.
    pub fn explain(&self, photo: &impl Evidence, wanted: bool, terms: &mut [Option<bool>]) {
        match (self, wanted) {
            (Self::Term(term), _) => terms[*term] = Some(wanted),
            (Self::Filter(_), _) => {}
            (Self::Not(inner), _) => inner.explain(photo, !wanted, terms),
            (Self::And(parts), true) | (Self::Or(parts), false) => {
                parts.iter().for_each(|part| part.explain(photo, wanted, terms))
            }
            (Self::And(parts) | Self::Or(parts), _) => {
                let doubt = |part: &Self| (part.truth(photo) - f64::from(wanted)).abs();
                parts
                    .iter()
                    .min_by(|a, b| doubt(a).total_cmp(&doubt(b)))
                    .inspect(|part| part.explain(photo, wanted, terms));
            }
        }
    }

    fn collect_terms(&self, photo: &impl Evidence, positive: bool, terms: &mut Vec<usize>) {
        match self {
            Self::Term(term) if positive && !terms.contains(term) => terms.push(*term),
            Self::Term(_) | Self::Filter(_) => {}
            Self::Not(inner) => inner.collect_terms(photo, !positive, terms),
            Self::And(parts) | Self::Or(parts) => {
                let met = |node: &Self| match node.evaluate(photo, positive, f64::min) {
                    truth if positive => truth,
                    truth => 1.0 - truth,
                };
                // Where all parts are needed, none falls below the node itself.
                let bar = met(self).min(super::MATCH) - f64::EPSILON;
                parts
                    .iter()
                    .filter(|part| met(part) >= bar)
                    .for_each(|part| part.collect_terms(photo, positive, terms));
            }
        }
    }
}
