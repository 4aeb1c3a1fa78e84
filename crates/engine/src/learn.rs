//! Keeps what is derived from the photos and the log up to date.

use std::fs::File;
use std::time::Instant;

use serde::Serialize;

use crate::{Error, KeptOutliers, Library, Result};

/// The search space is due once the photos or the log have changed by this share, so that all
/// builds together cost a few times the last.
const DUE_SHARE: f32 = 0.15;
/// Fewer judgements are not worth a build. Memory has them at once anyway.
const DUE_JUDGEMENTS: f32 = 20.0;

/// What [`Library::learn`] built.
#[derive(Debug, Serialize)]
pub struct LearnReport {
    /// Photos in the trees.
    pub photos: usize,
    /// Nodes of the region tree.
    pub region_clusters: usize,
    /// Nodes of the photo tree.
    pub photo_clusters: usize,
    /// Clusters around the queries of the log.
    pub semantic_clusters: usize,
    /// Groups that were parted from their clusters.
    pub outlier_groups: usize,
    /// Those two, and the clusters around leaves of the region tree.
    pub microclusters: usize,
    /// Leaves of the kd-tree.
    pub buckets: usize,
    /// How long the two trees took.
    pub tree_seconds: f32,
    /// How long the codes took.
    pub code_seconds: f32,
    /// How long it all took.
    pub seconds: f32,
}

impl Library {
    /// Rebuilds the trees, the codes and the search space now. `outliers` holds for later builds too.
    pub fn learn(&self, outliers: Option<KeptOutliers>) -> Result<LearnReport> {
        // A library without photos may have no folder to lock.
        drop(self.searcher()?);
        let started = Instant::now();
        let learning = self.learning_lock()?;
        learning.lock().map_err(Error::io(self.folder()))?;
        self.update_codes(&self.row_writer()?, true)?;
        let (code_seconds, searcher) = (started.elapsed().as_secs_f32(), self.searcher()?);
        searcher.rebuild_trees(&self.row_writer()?)?;
        let tree_seconds = started.elapsed().as_secs_f32() - code_seconds;
        outliers.map_or(Ok(()), |kept| self.catalog().set_kept_outliers(kept))?;
        let (built, trees) = (searcher.rebuild_search_space()?, searcher.trees()?);
        Ok(LearnReport {
            photos: built.photos.len(),
            region_clusters: trees.regions.frame.nodes.len() - 1,
            photo_clusters: trees.photos.frame.nodes.len() - 1,
            semantic_clusters: built.microclusters.iter().filter(|body| body.term.is_some()).count(),
            outlier_groups: built.microclusters.iter().filter(|group| group.degree.is_some()).count(),
            microclusters: built.microclusters.len(),
            buckets: built.buckets.len(),
            tree_seconds,
            code_seconds,
            seconds: started.elapsed().as_secs_f32(),
        })
    }

    /// Whether the photos or the log have changed enough for [`learn_if_due`](Self::learn_if_due).
    pub fn is_learning_due(&self) -> Result<bool> {
        let catalog = self.catalog();
        let (photos, (size, last)) = (catalog.photos()?, catalog.log_state()?);
        let Some(((old_size, old_last), covered)) = catalog.search_space_basis()? else {
            return Ok(!photos.is_empty());
        };
        let new_photos = photos.iter().filter(|photo| covered.binary_search(&photo.id).is_err()).count();
        let changed_photos = new_photos.max(covered.len() + new_photos - photos.len());
        let changed_entries = size.abs_diff(old_size).max(last.saturating_sub(old_last));
        let by_photos = changed_photos as f32 > DUE_SHARE * covered.len() as f32;
        Ok(!photos.is_empty()
            && (by_photos || changed_entries as f32 >= DUE_JUDGEMENTS.max(DUE_SHARE * old_size as f32)))
    }

    /// Rebuilds the search space if that is due and nobody else is at it. Searches and judgements go on meanwhile.
    pub fn learn_if_due(&self) -> Result<()> {
        if self.is_learning_due()? {
            let learning = self.learning_lock()?;
            if learning.try_lock().is_ok() {
                self.searcher()?.rebuild_search_space()?;
            }
        }
        Ok(())
    }

    fn learning_lock(&self) -> Result<File> {
        let path = self.folder().join("learn.lock");
        File::create(&path).map_err(Error::io(&path))
    }
}
