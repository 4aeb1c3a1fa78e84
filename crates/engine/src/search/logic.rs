//! AND, OR and NOT over confidences.

use super::filter::FileTest;
use crate::{Query, Term};

/// A query with its terms and filters replaced by their places in a [`Plan`].
pub(super) enum Node {
    Term(usize),
    Filter(usize),
    And(Vec<Node>),
    Or(Vec<Node>),
    Not(Box<Node>),
}

/// A query taken apart for evaluation.
pub(super) struct Plan<'q> {
    pub root: Node,
    /// Each distinct term once.
    pub terms: Vec<&'q Term>,
    pub filters: Vec<FileTest>,
}

impl<'q> Plan<'q> {
    pub fn new(query: &'q Query) -> Self {
        let mut plan = Self { root: Node::And(Vec::new()), terms: Vec::new(), filters: Vec::new() };
        plan.root = plan.node(query);
        plan
    }

    fn node(&mut self, query: &'q Query) -> Node {
        match query {
            Query::Term(term) => Node::Term(self.terms.iter().position(|known| *known == term).unwrap_or_else(|| {
                self.terms.push(term);
                self.terms.len() - 1
            })),
            Query::Filter(filter) => {
                self.filters.push(FileTest::new(filter));
                Node::Filter(self.filters.len() - 1)
            }
            Query::And(parts) => Node::And(parts.iter().map(|part| self.node(part)).collect()),
            Query::Or(parts) => Node::Or(parts.iter().map(|part| self.node(part)).collect()),
            Query::Not(inner) => Node::Not(Box::new(self.node(inner))),
        }
    }
}

/// What is known of one photo.
pub(super) trait Evidence {
    /// A confidence; exactly 0 or 1 only for what is certain.
    fn term(&self, term: usize) -> f32;
    fn filter(&self, filter: usize) -> bool;
}

impl Node {
    /// The confidence that the photo meets the query. Minimum and maximum keep a half as the line
    /// between match and no match, so a photo matches just when its terms do in Boolean logic.
    pub fn confidence(&self, photo: &impl Evidence) -> f32 {
        match self {
            Self::Term(term) => photo.term(*term),
            Self::Filter(filter) => photo.filter(*filter).into(),
            Self::And(parts) => parts.iter().map(|part| part.confidence(photo)).fold(1.0, f32::min),
            Self::Or(parts) => parts.iter().map(|part| part.confidence(photo)).fold(0.0, f32::max),
            Self::Not(inner) => 1.0 - inner.confidence(photo),
        }
    }

    /// Adds the terms that make this node `wanted` by being present. Among alternatives, those are
    /// the ones that match, or else the one that comes nearest.
    pub fn positive_terms(&self, photo: &impl Evidence, wanted: bool, terms: &mut Vec<usize>) {
        match self {
            Self::Term(term) if wanted && !terms.contains(term) => terms.push(*term),
            Self::Term(_) | Self::Filter(_) => {}
            Self::Not(inner) => inner.positive_terms(photo, !wanted, terms),
            Self::And(parts) | Self::Or(parts) => {
                let met = |node: &Self| if wanted { node.confidence(photo) } else { 1.0 - node.confidence(photo) };
                // Where all parts are needed, none is below the node's own confidence.
                let bar = met(self).min(super::MATCH);
                parts.iter().filter(|part| met(part) >= bar).for_each(|part| part.positive_terms(photo, wanted, terms));
            }
        }
    }
}
