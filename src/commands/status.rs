use anyhow::Result;
use indicatif::DecimalBytes;

use super::{Context, Outcome};
use crate::arguments::Status;
use crate::output::counted;

pub(super) fn run(arguments: &Status, context: &mut Context) -> Result<Outcome> {
    let (library, output) = (context.open_library()?, &mut context.output);
    if arguments.skipped {
        for skipped in library.skipped()? {
            output.line(&skipped, format!("{}: {}", skipped.path.display(), skipped.cause))?;
        }
        return Ok(Outcome::Done);
    }
    let status = library.status()?;
    output
        .line(&status, format!("library   {} ({})", status.library.display(), DecimalBytes(status.bytes)))?;
    output.text(format!("features  {}", status.features))?;
    output.text(format!("photos    {} in {}", status.photos, counted(status.files, "file")))?;
    output.text(format!("regions   {}", status.regions))?;
    output.text(format!("offline   {}", status.offline))?;
    output.text(format!(
        "skipped   {}{}",
        status.skipped,
        if status.skipped > 0 { " (--skipped lists them)" } else { "" }
    ))?;
    for folder in &status.folders {
        output.text(format!(
            "folder    {}{}",
            folder.path.display(),
            if folder.offline { " (offline)" } else { "" }
        ))?;
    }
    Ok(Outcome::Done)
}
