//! The two trees, and where each photo sits in them.

use std::collections::HashMap;

use super::{Catalog, PhotoId};
use crate::{Result, TreeKind};

/// A typical member of a cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Exemplar {
    pub photo: PhotoId,
    /// Counted from zero; `None` for the whole photo.
    pub region: Option<usize>,
}

pub(crate) struct StoredNode {
    /// The number that users see. It is given when the node is stored.
    pub cluster: u32,
    pub parent: usize,
    pub stage: usize,
    /// Rows that hold the members' mean.
    pub centre: Vec<u8>,
}

/// The leaves that hold one photo.
#[derive(Clone)]
pub(crate) struct Placement {
    pub photo_leaf: u16,
    pub region_leaves: Vec<u16>,
}

fn encode(exemplars: &[Exemplar]) -> Vec<u8> {
    let bytes = |exemplar: &Exemplar| {
        exemplar
            .photo
            .0
            .to_le_bytes()
            .into_iter()
            .chain([exemplar.region.map_or(0, |region| region as u8 + 1)])
    };
    exemplars.iter().flat_map(bytes).collect()
}

impl Catalog {
    /// `None` if there has never been such a cluster.
    pub fn exemplars(&self, cluster: u32) -> Result<Option<Vec<Exemplar>>> {
        let decode = |&[photo @ .., number]: &[u8; 9]| Exemplar {
            photo: PhotoId(i64::from_le_bytes(photo)),
            region: usize::from(number).checked_sub(1),
        };
        let stored = self
            .all("SELECT exemplars FROM clusters WHERE id = ?", [cluster], |row| row.get::<_, Vec<u8>>(0))?;
        Ok(stored.first().map(|bytes| bytes.as_chunks().0.iter().map(decode).collect()))
    }

    /// Empty before the first build.
    pub fn nodes(&self, tree: TreeKind) -> Result<Vec<StoredNode>> {
        let sql = "SELECT cluster, parent, stage, centre FROM nodes WHERE tree = ? ORDER BY node";
        self.all(sql, [tree as u8], |row| {
            let (cluster, parent, stage, centre): (_, u16, u8, _) = row.try_into()?;
            Ok(StoredNode { cluster, parent: parent.into(), stage: stage.into(), centre })
        })
    }

    /// A node whose exemplars are those of a node that it replaces keeps that number.
    pub fn replace_tree(
        &self,
        tree: TreeKind,
        nodes: &[StoredNode],
        exemplars: &[Vec<Exemplar>],
    ) -> Result<()> {
        let sql = "SELECT exemplars, cluster FROM nodes JOIN clusters ON id = cluster WHERE tree = ? ORDER BY node DESC";
        let mut numbers = HashMap::<Vec<u8>, Vec<u32>>::new();
        for (exemplars, cluster) in self.all(sql, [tree as u8], |row| <(Vec<u8>, u32)>::try_from(row))? {
            numbers.entry(exemplars).or_default().push(cluster);
        }
        self.run("DELETE FROM nodes WHERE tree = ?", [tree as u8])?;
        for ((node, exemplars), place) in nodes.iter().zip(exemplars).zip(0u32..) {
            let exemplars = encode(exemplars);
            let cluster = match numbers.get_mut(&exemplars).and_then(Vec::pop) {
                Some(cluster) => cluster,
                None => self.add_cluster(&exemplars)?,
            };
            let values = (tree as u8, place, node.parent as u32, node.stage as u32, cluster, &node.centre);
            self.run("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }

    /// The number of a cluster outside the trees: the same whenever its exemplars are.
    pub fn number_for(&self, exemplars: &[Exemplar]) -> Result<u32> {
        let sql =
            "SELECT id FROM clusters WHERE substr(exemplars, 1, 9) = substr(?1, 1, 9) AND exemplars = ?1
            AND id NOT IN (SELECT cluster FROM nodes)";
        match self.all(sql, [encode(exemplars)], |row| row.get(0))?.pop() {
            Some(cluster) => Ok(cluster),
            None => self.add_cluster(&encode(exemplars)),
        }
    }

    fn add_cluster(&self, exemplars: &[u8]) -> Result<u32> {
        self.one("INSERT INTO clusters (exemplars) VALUES (?) RETURNING id", [exemplars])
    }

    /// How many photos the trees were built from.
    pub fn tree_photos(&self) -> Result<usize> {
        Ok(self.one::<u32>("SELECT tree_photos FROM library", [])? as usize)
    }

    /// Notes a build from `photos` photos, which voids all placements.
    pub fn begin_placements(&self, photos: usize) -> Result<()> {
        self.run("UPDATE library SET tree_photos = ?", [photos as u32])?;
        self.run("DELETE FROM placements", []).map(drop)
    }

    pub fn place(&self, photo: PhotoId, placement: &Placement) -> Result<()> {
        let leaves = [&placement.photo_leaf].into_iter().chain(&placement.region_leaves);
        let bytes: Vec<u8> = leaves.flat_map(|leaf| leaf.to_le_bytes()).collect();
        self.run("REPLACE INTO placements VALUES (?, ?)", (photo.0, bytes)).map(drop)
    }

    pub fn placements(&self) -> Result<Vec<(PhotoId, Placement)>> {
        self.all("SELECT photo, leaves FROM placements", [], |row| {
            let (photo, bytes): (i64, Vec<u8>) = row.try_into()?;
            let mut leaves = bytes.as_chunks().0.iter().map(|&leaf| u16::from_le_bytes(leaf));
            Ok((
                PhotoId(photo),
                Placement { photo_leaf: leaves.next().unwrap_or_default(), region_leaves: leaves.collect() },
            ))
        })
    }

    pub fn has_unplaced_photos(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM files WHERE photo NOT IN (SELECT photo FROM placements)
            AND photo NOTNULL AND photo NOT IN (SELECT raw FROM stand_ins))";
        self.one(sql, [])
    }

    /// The next use of the trees or the search space builds them without reading the old ones.
    pub fn void_trees(&self) -> Result<()> {
        self.write(|| {
            self.0.execute_batch("DELETE FROM search_space; DELETE FROM microclusters")?;
            self.begin_placements(0)
        })
    }
}
