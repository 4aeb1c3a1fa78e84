//! What the server is doing behind the page.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use findspot_engine::ModelProgress;
use serde::Serialize;
use utoipa::ToSchema;

use crate::locked;

/// A rate taken over less time says little.
const SETTLING: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Default, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Task {
    Idle,
    #[default]
    Scanning,
    Downloading,
    Preparing,
    Indexing,
    Arranging,
    Failed,
}

#[derive(Clone, Default, Serialize, ToSchema)]
pub(crate) struct Progress {
    pub state: Task,
    /// Bytes while downloading, and files while indexing.
    done: u64,
    total: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    seconds_left: Option<u64>,
    /// Why it has failed. It tries again by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    message: Option<String>,
    /// When the task began, and how much was done then.
    #[serde(skip)]
    start: Option<(Instant, u64)>,
}

#[derive(Default)]
pub(crate) struct Tracker(Mutex<Progress>);

impl Tracker {
    pub fn progress(&self) -> Progress {
        locked(&self.0).clone()
    }

    pub fn begin(&self, state: Task) {
        *locked(&self.0) = Progress { state, ..Progress::default() };
    }

    pub fn fail(&self, message: String) {
        *locked(&self.0) = Progress { state: Task::Failed, message: Some(message), ..Progress::default() };
    }

    pub fn advance(&self, state: Task, done: u64, total: u64) {
        let mut progress = locked(&self.0);
        let start = progress.start.filter(|_| progress.state == state && progress.done <= done);
        let (began, at_first) = start.unwrap_or((Instant::now(), done));
        let seconds_left = (began.elapsed() >= SETTLING && done > at_first).then(|| {
            began.elapsed().mul_f64(total.saturating_sub(done) as f64 / (done - at_first) as f64).as_secs()
        });
        *progress =
            Progress { state, done, total, seconds_left, message: None, start: Some((began, at_first)) };
    }

    pub fn model(&self, step: ModelProgress) {
        match step {
            ModelProgress::Downloading { done, total, .. } => self.advance(Task::Downloading, done, total),
            ModelProgress::Waiting | ModelProgress::Converting => self.begin(Task::Preparing),
            ModelProgress::Done => {}
        }
    }
}
