//! The region tree and the photo tree of Ly and Duong. `docs/trees.md` has the method.

mod grow;
mod photo_tree;
mod region_tree;

use findspot_mining::Hierarchy;

pub(crate) use self::photo_tree::PhotoTree;
pub(crate) use self::region_tree::RegionTree;
use crate::catalog::{Catalog, Placement, StoredNode};
use crate::rows::RowWriter;
use crate::space::Space;
use crate::{Error, Library, Result, Searcher};

/// Branches that a descent follows at once. One alone often turns off too early.
const BEAM: usize = 4;
/// The trees are rebuilt once the library has grown or shrunk by this factor; until then new photos
/// join the nearest leaves. So all builds together cost a few times the last.
const REBUILD_FACTOR: f32 = 1.5;

/// One of the two trees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TreeKind {
    /// Regions that look alike.
    Regions = 0,
    /// Photos whose regions look alike.
    Photos = 1,
}

/// What both trees have.
pub(crate) struct Frame {
    pub shape: Hierarchy,
    pub nodes: Vec<StoredNode>,
}

impl Frame {
    fn new(nodes: Vec<StoredNode>) -> Self {
        Self { shape: Hierarchy::from_parents(nodes.iter().map(|node| node.parent).collect()), nodes }
    }

    pub fn node_of(&self, cluster: u32) -> Option<usize> {
        self.nodes.iter().position(|node| node.cluster == cluster)
    }
}

/// Both trees, and the place of each photo of a [`Space`] in them.
pub(crate) struct Trees {
    pub regions: RegionTree,
    pub photos: PhotoTree,
    /// `None` for a photo that a running `index` has only just stored.
    placements: Vec<Option<Placement>>,
}

impl Trees {
    fn load(library: &Library, space: &Space) -> Result<Option<Self>> {
        let catalog = library.catalog();
        let (regions, photos, stored) = catalog.read(|| {
            Ok((catalog.nodes(TreeKind::Regions)?, catalog.nodes(TreeKind::Photos)?, catalog.placements()?))
        })?;
        if regions.is_empty() {
            return Ok(None);
        }
        let mut placements = vec![None; space.photos.len()];
        for (id, placement) in stored {
            if let Some(photo) = space.place_of(id) {
                placements[photo] = Some(placement);
            }
        }
        let regions = RegionTree::new(Frame::new(regions));
        Ok(Some(Self { photos: PhotoTree::new(space, &regions, Frame::new(photos)), regions, placements }))
    }

    pub fn frame(&self, tree: TreeKind) -> &Frame {
        match tree {
            TreeKind::Regions => &self.regions.frame,
            TreeKind::Photos => &self.photos.frame,
        }
    }

    /// The leaves of a photo's regions, or the one leaf of the photo; none if it is not placed yet.
    pub fn leaves(&self, tree: TreeKind, photo: usize) -> &[u16] {
        match (&self.placements[photo], tree) {
            (None, _) => &[],
            (Some(placement), TreeKind::Regions) => &placement.region_leaves,
            (Some(placement), TreeKind::Photos) => std::slice::from_ref(&placement.photo_leaf),
        }
    }

    /// For each node, its members and the photos that they lie in.
    pub fn sizes(&self, tree: TreeKind) -> Vec<(usize, usize)> {
        let shape = &self.frame(tree).shape;
        let (mut sizes, mut last_photo) =
            (vec![(0, 0); shape.parents.len()], vec![usize::MAX; shape.parents.len()]);
        for photo in 0..self.placements.len() {
            for node in self.leaves(tree, photo).iter().flat_map(|&leaf| shape.lineage(leaf.into())) {
                sizes[node].0 += 1;
                sizes[node].1 += usize::from(std::mem::replace(&mut last_photo[node], photo) != photo);
            }
        }
        sizes
    }

    /// For each node, whether it is one of `tops` or lies below one.
    pub fn below(&self, tree: TreeKind, tops: &[usize]) -> Vec<bool> {
        let parents = &self.frame(tree).shape.parents;
        let mut below = vec![false; parents.len()];
        tops.iter().for_each(|&top| below[top] = true);
        (1..parents.len()).for_each(|node| below[node] |= below[parents[node]]);
        below
    }

    fn place(&self, space: &Space, photo: usize) -> Placement {
        let region_leaves = self.regions.leaves_of(space, photo);
        let profile = self.photos.basis.profile(
            region_leaves.iter().zip(space.regions(photo)).map(|(&leaf, row)| (leaf.into(), row.area)),
        );
        Placement { photo_leaf: self.photos.nearest_leaf(&profile) as u16, region_leaves }
    }
}

impl RegionTree {
    fn leaves_of(&self, space: &Space, photo: usize) -> Vec<u16> {
        space.regions_in_context(photo).map(|point| self.nearest_leaf(space, &point) as u16).collect()
    }
}

impl Searcher {
    /// The trees, brought up to date first unless another process is busy with the library.
    pub(crate) fn trees(&self) -> Result<&Trees> {
        if let Some(trees) = self.trees.get() {
            return Ok(trees);
        }
        let (library, load) = (&self.library, || Trees::load(&self.library, &self.space));
        let mut trees = load()?;
        if trees.as_ref().is_none_or(|trees| trees.placements.iter().any(Option::is_none)) {
            let lock = if trees.is_some() { RowWriter::try_lock } else { RowWriter::lock };
            match lock(library.folder(), library.features().dimensions()) {
                Err(Error::Busy(_)) => {}
                lock => trees = self.update_trees(&lock?).and_then(|()| load())?,
            }
        }
        let trees = trees.ok_or_else(|| Error::Busy(library.folder().to_owned()))?;
        Ok(self.trees.get_or_init(|| trees))
    }

    /// Takes new photos into the trees. The writer's lock keeps other builders out.
    pub(crate) fn update_trees(&self, lock: &RowWriter) -> Result<()> {
        let growth = self.space.photos.len() as f32 / self.library.catalog().tree_photos()? as f32;
        let is_fresh = (REBUILD_FACTOR.recip()..REBUILD_FACTOR).contains(&growth);
        match is_fresh.then(|| Trees::load(&self.library, &self.space)).transpose()?.flatten() {
            Some(trees) => self.store_placements(&trees, |_| Ok(())),
            None => self.rebuild_trees(lock),
        }
    }

    pub(crate) fn rebuild_trees(&self, _lock: &RowWriter) -> Result<()> {
        let (regions, region_exemplars) = RegionTree::grow(&self.space);
        let (photos, photo_exemplars) = PhotoTree::grow(&self.space, &regions);
        let trees = Trees { regions, photos, placements: vec![None; self.space.photos.len()] };
        self.store_placements(&trees, |catalog| {
            catalog.replace_tree(TreeKind::Regions, &trees.regions.frame.nodes, &region_exemplars)?;
            catalog.replace_tree(TreeKind::Photos, &trees.photos.frame.nodes, &photo_exemplars)?;
            catalog.begin_placements(self.space.photos.len())
        })
    }

    /// Places the photos that are not in `trees`, and stores that in one transaction with `first`.
    fn store_placements(&self, trees: &Trees, first: impl FnOnce(&Catalog) -> Result<()>) -> Result<()> {
        let space = &self.space;
        let new: Vec<usize> =
            (0..space.photos.len()).filter(|&photo| trees.placements[photo].is_none()).collect();
        let placements = space.scan(&new, |_, photo| trees.place(space, photo));
        let catalog = self.library.catalog();
        catalog.write(|| {
            first(&catalog)?;
            catalog.revise()?;
            new.iter()
                .zip(&placements)
                .try_for_each(|(&photo, placement)| catalog.place(space.photos[photo].id, placement))
        })
    }
}
