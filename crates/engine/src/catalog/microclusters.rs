//! The search space: microclusters, and the buckets that lead to them.

use findspot_mining::KdTree;

use super::{Catalog, Json, LogState, PhotoId, from_words, to_words};
use crate::semantic::{Member, Microcluster, SearchSpace};
use crate::{KeptOutliers, Result};

impl Catalog {
    pub fn kept_outliers(&self) -> Result<KeptOutliers> {
        let stored: Option<Json<KeptOutliers>> = self.one("SELECT outliers FROM library", [])?;
        Ok(stored.map(|Json(kept)| kept).unwrap_or_default())
    }

    pub fn set_kept_outliers(&self, kept: KeptOutliers) -> Result<()> {
        self.run("UPDATE library SET outliers = ?", [Json(kept)]).map(drop)
    }

    /// The state of the log that the search space was built from, and the photos that it covers.
    pub fn search_space_basis(&self) -> Result<Option<(LogState, Vec<PhotoId>)>> {
        let read = |row: &rusqlite::Row| {
            let ids = from_words::<u32>(row.get_ref(2)?.as_blob()?).into_iter().map(|id| PhotoId(id.into()));
            Ok(((row.get(0)?, row.get(1)?), ids.collect()))
        };
        Ok(self.all("SELECT judgements, last_judgement, photos FROM search_space", [], read)?.pop())
    }

    /// `None` before the first build.
    pub fn search_space(&self) -> Result<Option<SearchSpace>> {
        let Some((log_state, photos)) = self.search_space_basis()? else { return Ok(None) };
        let sql = "SELECT centre, term, degree, cluster, members FROM microclusters ORDER BY id";
        let microclusters = self.all(sql, [], |row| {
            let numbers = from_words::<u32>(row.get_ref(4)?.as_blob()?);
            let members =
                numbers.as_chunks().0.iter().map(|&[photo, region]| Member { photo, region }).collect();
            Ok(Microcluster {
                centre: row.get(0)?,
                term: row.get(1)?,
                degree: row.get(2)?,
                cluster: row.get(3)?,
                members,
            })
        })?;
        let (axes, splits, lists): (Vec<u8>, Vec<u8>, Vec<u8>) =
            self.0.query_row("SELECT axes, splits, buckets FROM search_space", [], |row| row.try_into())?;
        let splits = from_words::<u32>(&splits)
            .as_chunks()
            .0
            .iter()
            .map(|&[axis, from]| (axis as usize, f32::from_bits(from)))
            .collect();
        let mut lists = from_words::<u32>(&lists).into_iter();
        let buckets =
            std::iter::from_fn(|| lists.next().map(|count| lists.by_ref().take(count as usize).collect()))
                .collect();
        Ok(Some(SearchSpace {
            log_state,
            photos,
            axes: from_words(&axes),
            tree: KdTree { splits },
            buckets,
            microclusters,
        }))
    }

    pub fn replace_search_space(&self, space: &SearchSpace) -> Result<()> {
        self.0.execute_batch("DELETE FROM search_space; DELETE FROM microclusters")?;
        self.revise()?;
        let photos: Vec<u32> = space.photos.iter().map(|photo| photo.0 as u32).collect();
        let splits: Vec<u32> =
            space.tree.splits.iter().flat_map(|&(axis, from)| [axis as u32, from.to_bits()]).collect();
        let lists: Vec<u32> = space
            .buckets
            .iter()
            .flat_map(|list| [list.len() as u32].into_iter().chain(list.iter().copied()))
            .collect();
        let (judgements, last) = space.log_state;
        let values =
            (judgements, last, to_words(&photos), to_words(&space.axes), to_words(&splits), to_words(&lists));
        self.run("INSERT INTO search_space VALUES (?, ?, ?, ?, ?, ?)", values)?;
        space.microclusters.iter().zip(0u32..).try_for_each(
            |(Microcluster { centre, term, degree, cluster, members }, id)| {
                let members: Vec<u32> =
                    members.iter().flat_map(|member| [member.photo, member.region]).collect();
                self.run(
                    "INSERT INTO microclusters VALUES (?, ?, ?, ?, ?, ?)",
                    (id, centre, term, degree, cluster, to_words(&members)),
                )
                .map(drop)
            },
        )
    }
}
