use anyhow::Result;

use super::{Context, Outcome};
use crate::output::counted;

pub(super) fn run(context: &mut Context) -> Result<Outcome> {
    let report = context.open_library()?.learn()?;
    let summary = format!(
        "arranged {} into {} and {} in {:.1} s",
        counted(report.photos, "photo"),
        counted(report.region_clusters, "region cluster"),
        counted(report.photo_clusters, "photo cluster"),
        report.seconds
    );
    context.output.line(&report, summary)?;
    Ok(Outcome::Done)
}
