//! The search space of Liu, Chen and Zhang: clusters that follow the log, their outliers, and the
//! buckets that lead to both. `docs/semantic-clusters.md` has the method.

mod assign;
mod build;

use std::sync::Arc;

use findspot_mining::KdTree;
use findspot_mining::vector::{dot, lowest};
use serde::{Deserialize, Serialize};

pub(crate) use self::build::Recipe;
use crate::catalog::{LogState, PhotoId};
use crate::rows::Row;
use crate::search::Meaning;
use crate::space::{Point, Space};
use crate::{Result, Searcher, Term, locked};

/// Which candidate groups become microclusters of their own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KeptOutliers {
    /// The most outlying, up to this share of all regions.
    Share(f32),
    /// Those of at most this degree.
    Degree(f32),
}

impl Default for KeptOutliers {
    fn default() -> Self {
        Self::Share(0.02)
    }
}

/// A region, by numbers that outlast a [`Space`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Member {
    pub photo: u32,
    pub region: u32,
}

impl Member {
    /// `None` if its photo has gone.
    pub fn place_in(self, space: &Space) -> Option<usize> {
        space.place_of(PhotoId(self.photo.into()))
    }
}

/// The body of a cluster, or one of its outlier groups. See `schema.sql`.
#[derive(Clone)]
pub(crate) struct Microcluster {
    pub centre: Option<Vec<u8>>,
    pub term: Option<String>,
    pub degree: Option<f32>,
    pub cluster: Option<u32>,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub(crate) struct SearchSpace {
    pub log_state: LogState,
    /// Those that it covers, in ascending order.
    pub photos: Vec<PhotoId>,
    /// The vectors that project a point for the tree, end to end; none if it needs no projection.
    pub axes: Vec<f32>,
    pub tree: KdTree,
    /// For each bucket, the microclusters that have a member in it.
    pub buckets: Vec<Vec<u32>>,
    pub microclusters: Vec<Microcluster>,
}

fn project(axes: &[f32], point: &[f32]) -> Vec<f32> {
    if axes.is_empty() {
        point.to_vec()
    } else {
        axes.chunks_exact(point.len()).map(|axis| dot(axis, point)).collect()
    }
}

impl SearchSpace {
    /// The same with buckets of twice the size; `None` if there is only one.
    pub fn coarser(&self) -> Option<Self> {
        let splits = self.tree.splits[..(self.buckets.len() / 2).checked_sub(1)?].to_vec();
        Some(Self {
            tree: KdTree { splits },
            buckets: self.buckets.chunks(2).map(<[_]>::concat).collect(),
            ..self.clone()
        })
    }
}

impl Searcher {
    /// As it was last built, which is now if it never was.
    pub(crate) fn search_space(&self) -> Result<Arc<SearchSpace>> {
        let mut cached = locked(&self.search_space);
        if let Some(space) = &*cached {
            return Ok(space.clone());
        }
        let stored = {
            let catalog = self.library.catalog();
            catalog.read(|| catalog.search_space())?
        };
        Ok(cached.insert(Arc::new(stored.map_or_else(|| self.rebuild_search_space(), Ok)?)).clone())
    }

    pub(crate) fn use_search_space(&self, space: SearchSpace) {
        *locked(&self.search_space) = Some(Arc::new(space));
    }

    /// For each photo, whether any of `terms` leads to it. Photos newer than the search space always count.
    /// `yeses` are regions, in context, that have been found right.
    pub(crate) fn photos_around<'t>(
        &self,
        terms: impl Iterator<Item = (&'t Term, &'t Meaning)>,
        yeses: &[Point],
    ) -> Result<Vec<bool>> {
        let (space, search_space) = (&self.space, self.search_space()?);
        let SearchSpace { photos, axes, tree, buckets, microclusters, .. } = &*search_space;
        let centre = |body: &Microcluster| Some(Row::decode(body.centre.as_ref()?).description().vector);
        let centres: Vec<Point> = microclusters.iter().map_while(centre).collect();
        let mut chosen = vec![false; microclusters.len()];
        let own_cluster =
            |point: &Point| lowest(centres.iter().map(|centre| space.dissimilarity(centre, point))).0;
        let mut points: Vec<Point> = Vec::new();
        for (term, meaning) in terms {
            let term = Some(term.to_string());
            let own = microclusters.iter().position(|body| body.term == term);
            points.extend(match (meaning, own) {
                (Meaning::Text(_), Some(own)) => vec![centres[own].clone()],
                (Meaning::Text(text), None) => {
                    let tree = &self.trees()?.regions;
                    vec![tree.points[tree.fittest_leaf(|row| text.log_odds(row))].clone()]
                }
                _ => meaning.examples().iter().map(|example| example.central_point(space)).collect(),
            });
            own.into_iter().for_each(|own| chosen[own] = true);
        }
        points.extend((!yeses.is_empty()).then(|| space.mix(yeses.iter().map(|yes| (1.0, yes)))));
        let around = points
            .iter()
            .flat_map(|point| &buckets[tree.bucket_of(&project(axes, point))])
            .map(|&near| near as usize);
        around
            .chain(points.iter().chain(yeses).map(own_cluster))
            .for_each(|microcluster| chosen[microcluster] = true);
        let mut near: Vec<bool> =
            space.photos.iter().map(|photo| photos.binary_search(&photo.id).is_err()).collect();
        let members = microclusters
            .iter()
            .zip(chosen)
            .filter(|(_, chosen)| *chosen)
            .flat_map(|(chosen, _)| &chosen.members);
        members.filter_map(|member| member.place_in(space)).for_each(|photo| near[photo] = true);
        Ok(near)
    }
}
