use std::process::{Command, Stdio};

use anyhow::Result;
use findspot_engine::{KeptOutliers, Library};

use super::{Context, Outcome};
use crate::arguments::Learn;
use crate::output::counted;

pub(super) fn run(arguments: &Learn, context: &mut Context) -> Result<Outcome> {
    let library = context.open_library()?;
    if arguments.if_due {
        library.learn_if_due()?;
        return Ok(Outcome::Done);
    }
    let report = library.learn(
        arguments
            .outlier_share
            .map(KeptOutliers::Share)
            .or(arguments.outlier_degree.map(KeptOutliers::Degree)),
    )?;
    let summary = format!(
        "arranged {} into {}, {}, {} and {} in {:.1} s",
        counted(report.photos, "photo"),
        counted(report.region_clusters, "region cluster"),
        counted(report.photo_clusters, "photo cluster"),
        counted(report.semantic_clusters, "semantic cluster"),
        counted(report.outlier_groups, "outlier group"),
        report.seconds
    );
    context.output.line(&report, summary)?;
    Ok(Outcome::Done)
}

/// In a process of its own, so that nobody waits for it. If that cannot start, the next round tries again.
pub(super) fn start_if_due(library: &Library) -> Result<()> {
    if let (true, Ok(program)) = (library.is_learning_due()?, std::env::current_exe()) {
        let mut command = Command::new(program);
        command
            .args(["learn", "--if-due", "--library"])
            .arg(library.folder())
            .current_dir(std::env::temp_dir());
        drop(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn());
    }
    Ok(())
}
