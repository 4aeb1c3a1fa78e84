//! Walking the trees, the semantic clusters and the outlier groups.

use std::collections::HashSet;

use findspot_mining::vector::highest;
use serde::{Deserialize, Serialize};

use crate::rows::Row;
use crate::semantic::Microcluster;
use crate::space::Scope;
use crate::trees::Trees;
use crate::{Error, Hit, Result, Searcher, TreeKind};

/// The members that a cluster's names are drawn from.
const NAMING_SAMPLE: usize = 256;
const NAMES: usize = 3;
/// With more photos, a page would wait too long for a rebuild, and gets the last one.
const MOST_TO_LEARN_AT_ONCE: usize = 20_000;

/// A family of clusters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shelf {
    /// The region tree.
    Regions,
    /// The photo tree.
    Photos,
    /// The semantic clusters, one for each distinct query in the log.
    Learnt,
    /// The outlier groups.
    Unusual,
}

/// Regions or photos that belong together.
#[derive(Debug, Serialize)]
pub struct Cluster {
    /// Its number, which `cluster:` takes.
    pub id: u32,
    /// The family that it belongs to.
    pub shelf: Shelf,
    /// Its regions, or in the photo tree its photos.
    pub size: usize,
    /// The photos that its members lie in.
    pub photos: usize,
    /// The clusters right below it.
    pub children: usize,
    /// Words that fit it, the best first, if the extractor reads text.
    pub names: Vec<&'static str>,
    /// For a semantic cluster, the term that it was learnt from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub term: Option<String>,
    /// For an outlier group; lower is more outlying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degree: Option<f32>,
    /// A real member from near its centre.
    pub representative: Hit,
}

/// A photo, and outside the photo tree one of its regions.
type Member = (usize, Option<usize>);

/// Where a cluster is.
enum Place {
    Node(TreeKind, usize),
    Apart(Microcluster),
}

impl Searcher {
    /// The first `most` clusters on a shelf: for a tree those at its top. The largest come first,
    /// or the most unusual.
    pub fn clusters(&self, shelf: Shelf, most: usize) -> Result<Vec<Cluster>> {
        let mut clusters = match shelf {
            Shelf::Regions => self.below(TreeKind::Regions, 0)?,
            Shelf::Photos => self.below(TreeKind::Photos, 0)?,
            Shelf::Learnt | Shelf::Unusual => self.microclusters(shelf, most)?,
        };
        clusters.truncate(most);
        Ok(clusters)
    }

    /// The clusters right below one, the largest first.
    pub fn children(&self, cluster: u32) -> Result<Vec<Cluster>> {
        match self.locate(cluster)? {
            Place::Node(tree, node) => self.below(tree, node),
            Place::Apart(_) => Ok(Vec::new()),
        }
    }

    /// The clusters from the top of its shelf down to `cluster` itself. Empty if it has no member left.
    pub fn lineage(&self, cluster: u32) -> Result<Vec<Cluster>> {
        match self.locate(cluster)? {
            Place::Node(tree, node) => {
                let (trees, mut lineage) = (self.trees()?, Vec::new());
                let sizes = trees.sizes(tree);
                for node in
                    trees.frame(tree).shape.lineage(node).filter(|&above| above > 0 && sizes[node].0 > 0)
                {
                    lineage.splice(..0, self.describe_node(tree, node, &sizes)?);
                }
                Ok(lineage)
            }
            Place::Apart(microcluster) => Ok(self.describe_apart(&microcluster)?.into_iter().collect()),
        }
    }

    /// Up to `most` of the photos with a member in `cluster`, the most typical first, after the first `offset`.
    pub fn members(&self, cluster: u32, offset: usize, most: usize) -> Result<Vec<Hit>> {
        let mut ranked = self.by_typicality(match self.locate(cluster)? {
            Place::Node(tree, node) => self.members_of(self.trees()?, tree, node),
            Place::Apart(microcluster) => self.present_members(&microcluster),
        });
        let mut listed = vec![false; self.space.photos.len()];
        ranked.retain(|(_, (photo, _))| !std::mem::replace(&mut listed[*photo], true));
        ranked
            .into_iter()
            .skip(offset)
            .take(most)
            .filter_map(|(score, member)| self.member_hit(member, score, cluster).transpose())
            .collect()
    }

    /// Each with its likeness to them all, the highest first.
    pub(crate) fn by_typicality(&self, members: Vec<Member>) -> Vec<(f32, Member)> {
        let scope =
            if members.iter().any(|member| member.1.is_some()) { Scope::Region } else { Scope::Whole };
        let (space, centre) = (&self.space, self.space.point_of(&self.mean_vector(&members), scope));
        let likeness =
            |member: Member| space.similarity(&space.point(self.row(member), scope), &centre).clamp(0.0, 1.0);
        let mut ranked: Vec<(f32, Member)> =
            members.into_iter().map(|member| (likeness(member), member)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
    }

    pub(crate) fn present_members(&self, microcluster: &Microcluster) -> Vec<Member> {
        microcluster
            .members
            .iter()
            .filter_map(|member| Some((member.place_in(&self.space)?, Some(member.region as usize))))
            .collect()
    }

    fn below(&self, tree: TreeKind, parent: usize) -> Result<Vec<Cluster>> {
        let trees = self.trees()?;
        let (sizes, mut clusters) = (trees.sizes(tree), Vec::new());
        for &node in trees.frame(tree).shape.children[parent].iter().filter(|&&child| sizes[child].0 > 0) {
            clusters.extend(self.describe_node(tree, node, &sizes)?);
        }
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.size));
        Ok(clusters)
    }

    fn describe_node(
        &self,
        tree: TreeKind,
        node: usize,
        sizes: &[(usize, usize)],
    ) -> Result<Option<Cluster>> {
        let (trees, shelf) =
            (self.trees()?, if tree == TreeKind::Regions { Shelf::Regions } else { Shelf::Photos });
        let frame = trees.frame(tree);
        let children = frame.shape.children[node].iter().filter(|&&child| sizes[child].0 > 0).count();
        let cluster = self.describe(frame.nodes[node].cluster, shelf, &self.members_of(trees, tree, node))?;
        Ok(cluster.map(|cluster| Cluster { children, ..cluster }))
    }

    fn describe_apart(&self, part: &Microcluster) -> Result<Option<Cluster>> {
        let shelf = if part.term.is_some() { Shelf::Learnt } else { Shelf::Unusual };
        let cluster =
            part.cluster.map_or(Ok(None), |id| self.describe(id, shelf, &self.present_members(part)))?;
        Ok(cluster.map(|cluster| Cluster { term: part.term.clone(), degree: part.degree, ..cluster }))
    }

    fn microclusters(&self, shelf: Shelf, most: usize) -> Result<Vec<Cluster>> {
        // Someone who asks what has been learnt expects their last judgement to be in it.
        let can_wait = !self.library.is_confined() || self.space.photos.len() <= MOST_TO_LEARN_AT_ONCE;
        if shelf == Shelf::Learnt
            && can_wait
            && self.search_space()?.log_state != self.library.catalog().log_state()?
        {
            self.use_search_space(self.rebuild_search_space()?);
        }
        let search_space = self.search_space()?;
        let is_shelved = |part: &&Microcluster| {
            if shelf == Shelf::Learnt { part.term.is_some() } else { part.degree.is_some() }
        };
        let mut shelved: Vec<&Microcluster> = search_space.microclusters.iter().filter(is_shelved).collect();
        if shelf == Shelf::Learnt {
            shelved.sort_by_key(|body| std::cmp::Reverse(body.members.len()));
        } else {
            // An odd photo has many odd regions, and is shown for the oddest.
            let mut shown = HashSet::new();
            shelved
                .retain(|group| group.members.iter().filter(|member| shown.insert(member.photo)).count() > 0);
        }
        shelved.into_iter().filter_map(|part| self.describe_apart(part).transpose()).take(most).collect()
    }

    /// `None` if no member is left to show.
    fn describe(&self, id: u32, shelf: Shelf, members: &[Member]) -> Result<Option<Cluster>> {
        let exemplars = self.library.catalog().exemplars(id)?.unwrap_or_default();
        let present = exemplars
            .iter()
            .filter_map(|exemplar| Some((self.space.place_of(exemplar.photo)?, exemplar.region)));
        let mut typical: Vec<Member> = present.filter(|exemplar| members.contains(exemplar)).collect();
        if typical.is_empty() {
            typical.extend(members.first());
        }
        let shown: Vec<Hit> = typical
            .iter()
            .filter_map(|&member| self.member_hit(member, 1.0, id).transpose())
            .collect::<Result<_>>()?;
        let photos = members.iter().map(|member| member.0).collect::<HashSet<_>>().len();
        Ok(shown.get(highest(shown.iter().map(clarity)).0).cloned().map(|representative| {
            let (size, names) = (members.len(), self.names(members));
            Cluster { id, shelf, size, photos, children: 0, names, term: None, degree: None, representative }
        }))
    }

    fn locate(&self, cluster: u32) -> Result<Place> {
        let (trees, mut kinds) = (self.trees()?, [TreeKind::Regions, TreeKind::Photos].into_iter());
        if let Some(place) =
            kinds.find_map(|tree| Some(Place::Node(tree, trees.frame(tree).node_of(cluster)?)))
        {
            return Ok(place);
        }
        self.library.catalog().exemplars(cluster)?.ok_or(Error::NoSuchCluster(cluster))?;
        let search_space = self.search_space()?;
        let microcluster = search_space.microclusters.iter().find(|part| part.cluster == Some(cluster));
        Ok(Place::Apart(microcluster.ok_or(Error::RetiredCluster(cluster))?.clone()))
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
        Row::mean(&members.iter().take(NAMING_SAMPLE).map(|&member| self.row(member)).collect::<Vec<_>>())
            .vector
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
        self.hit_on(
            &self.library.catalog(),
            photo,
            score,
            region.map(|region| (vec![region], format!("cluster:{cluster}"))),
            None,
        )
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
