//! Walking the trees.

use findspot_mining::vector::{highest, mean};
use serde::Serialize;

use super::{TreeKind, Trees};
use crate::rows::Row;
use crate::space::Scope;
use crate::{Error, Hit, Result, Searcher};

/// The members that a cluster's names are drawn from.
const NAMING_SAMPLE: usize = 256;
const NAMES: usize = 3;

/// A node of a tree.
#[derive(Debug, Serialize)]
pub struct Cluster {
    /// Its number, which `cluster:` takes.
    pub id: u32,
    /// The tree that it belongs to.
    pub tree: TreeKind,
    /// Its regions, or in the photo tree its photos.
    pub size: usize,
    /// The photos that its members lie in.
    pub photos: usize,
    /// The clusters right below it.
    pub children: usize,
    /// Words that fit it, the best first, if the extractor reads text.
    pub names: Vec<&'static str>,
    /// A real member from near its centre.
    pub representative: Hit,
}

/// A photo, and in the region tree one of its regions.
type Member = (usize, Option<usize>);

impl Searcher<'_> {
    /// The clusters right below `parent`, or at the top of `tree`, the largest first. A parent's
    /// number says which tree is meant.
    pub fn clusters(&self, tree: TreeKind, parent: Option<u32>) -> Result<Vec<Cluster>> {
        let trees = self.trees()?;
        let (tree, parent) = parent.map_or(Ok((tree, 0)), |cluster| self.locate(trees, cluster))?;
        let (frame, sizes, mut clusters) = (trees.frame(tree), trees.sizes(tree), Vec::new());
        let filled =
            |node: usize| frame.shape.children[node].iter().copied().filter(|&child| sizes[child].0 > 0);
        for node in filled(parent) {
            let (id, members) = (frame.nodes[node].cluster, self.members_of(trees, tree, node));
            let exemplars = self.library.catalog().exemplars(id)?.unwrap_or_default();
            let present = exemplars
                .iter()
                .filter_map(|exemplar| Some((self.space.place_of(exemplar.photo)?, exemplar.region)));
            let mut typical: Vec<Member> = present.filter(|exemplar| members.contains(exemplar)).collect();
            if typical.is_empty() {
                typical.push(members[0]);
            }
            let shown = typical.iter().filter_map(|&member| self.member_hit(member, 1.0, id).transpose());
            let shown: Vec<Hit> = shown.collect::<Result<_>>()?;
            let Some(representative) = shown.get(highest(shown.iter().map(clarity)).0).cloned() else {
                continue;
            };
            let ((size, photos), children) = (sizes[node], filled(node).count());
            clusters.push(Cluster {
                id,
                tree,
                size,
                photos,
                children,
                names: self.names(&members),
                representative,
            });
        }
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.size));
        Ok(clusters)
    }

    /// Up to `most` of the photos with a member in `cluster`, the most typical first.
    pub fn members(&self, cluster: u32, most: usize) -> Result<Vec<Hit>> {
        let (trees, space) = (self.trees()?, &self.space);
        let (tree, node) = self.locate(trees, cluster)?;
        let scope = if tree == TreeKind::Regions { Scope::Region } else { Scope::Whole };
        let members = self.members_of(trees, tree, node);
        let centre = space.point_of(&self.mean_vector(&members), scope);
        let likeness =
            |member: Member| space.similarity(&space.point(self.row(member), scope), &centre).clamp(0.0, 1.0);
        let mut ranked: Vec<(f32, Member)> =
            members.into_iter().map(|member| (likeness(member), member)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut listed = vec![false; space.photos.len()];
        ranked.retain(|(_, (photo, _))| !std::mem::replace(&mut listed[*photo], true));
        ranked
            .into_iter()
            .take(most)
            .filter_map(|(score, member)| self.member_hit(member, score, cluster).transpose())
            .collect()
    }

    fn locate(&self, trees: &Trees, cluster: u32) -> Result<(TreeKind, usize)> {
        let mut kinds = [TreeKind::Regions, TreeKind::Photos].into_iter();
        match kinds.find_map(|tree| Some((tree, trees.frame(tree).node_of(cluster)?))) {
            Some(place) => Ok(place),
            None if self.library.catalog().exemplars(cluster)?.is_some() => {
                Err(Error::RetiredCluster(cluster))
            }
            None => Err(Error::NoSuchCluster(cluster)),
        }
    }

    /// In an order that does not depend on the order of indexing.
    fn members_of(&self, trees: &Trees, tree: TreeKind, node: usize) -> Vec<Member> {
        let (below, mut members) = (trees.below(tree, &[node]), Vec::new());
        for photo in 0..self.space.photos.len() {
            let inside =
                trees.leaves(tree, photo).iter().enumerate().filter(|&(_, &leaf)| below[usize::from(leaf)]);
            members.extend(inside.map(|(region, _)| (photo, (tree == TreeKind::Regions).then_some(region))));
        }
        members.sort_by_key(|&(photo, _)| self.space.photos[photo].key);
        members
    }

    fn row(&self, (photo, region): Member) -> Row<'_> {
        region.map_or_else(|| self.space.whole(photo), |region| self.space.region(photo, region))
    }

    fn mean_vector(&self, members: &[Member]) -> Vec<f32> {
        mean(members.iter().take(NAMING_SAMPLE).map(|&member| self.row(member).description().vector))
    }

    fn names(&self, members: &[Member]) -> Vec<&'static str> {
        let scope = if members[0].1.is_some() { Scope::Region } else { Scope::Whole };
        // Centred, so that words that fit every picture a little do not win everywhere.
        let centre = self.space.point_of(&self.mean_vector(members), scope);
        self.library
            .features()
            .vocabulary()
            .map_or(Vec::new(), |vocabulary| vocabulary.best_words(&centre, NAMES))
    }

    fn member_hit(&self, (photo, region): Member, score: f32, cluster: u32) -> Result<Option<Hit>> {
        self.hit_on(photo, score, region.map(|region| (region, format!("cluster:{cluster}"))), None)
    }
}

/// How easily a person sees what a region is: best if it is solid, not tiny, and clear of the
/// photo's edges. All whole photos are equal.
fn clarity(hit: &Hit) -> f32 {
    const AMPLE_AREA: f32 = 0.12;
    let Some(region) = hit.regions.first() else { return 0.0 };
    let area = hit.masks[region.id - 1].area();
    let edges_touched = region.bounds.edges().iter().filter(|&&edge| edge == 0.0 || edge == 1.0).count();
    area / region.bounds.area() * area.min(AMPLE_AREA).sqrt() / (2 + edges_touched) as f32
}
