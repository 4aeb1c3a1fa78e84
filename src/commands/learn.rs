use std::ffi::OsString;
use std::process::{Command, Stdio};

use anyhow::Result;
use findspot_engine::{KeptOutliers, Library};

use super::{Context, Outcome};
use crate::arguments::Learn;
use crate::output::counted;

pub(super) fn run(arguments: &Learn, context: &mut Context) -> Result<Outcome> {
    let library = context.open_library()?;
    if arguments.if_due {
        library.arrange(&mut |_| ())?;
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

pub(super) fn start_if_due(library: &Library, program: &[OsString]) -> Result<()> {
    if library.is_learning_due()? {
        start_in_background(library, program);
    }
    Ok(())
}

/// In a process of its own, so that nobody waits for it. If that cannot start, a later command tries again.
pub(super) fn start_in_background(library: &Library, program: &[OsString]) {
    if let [program, arguments @ ..] = program {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .args(["learn", "--if-due", "--library"])
            .arg(library.folder())
            .current_dir(library.folder());
        drop(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn());
    }
}
