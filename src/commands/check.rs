use anyhow::{Result, bail};
use findspot_engine::Library;

use super::{Context, Outcome};
use crate::output::counted;

pub(super) fn run(context: &mut Context) -> Result<Outcome> {
    let (folder, store) = (context.library_folder()?, context.store.clone());
    let report = Library::check(&folder, store, &mut |event| context.progress.index(event))?;
    context.progress.finish();
    report.repaired.iter().try_for_each(|damage| context.output.text(format!("repaired: {damage}")))?;
    let verdict = if report.repaired.is_empty() { "found no damage in" } else { "the library now has" };
    context.output.line(&report, format!("{verdict} {}", counted(report.photos, "photo")))?;
    if !report.lost.is_empty() {
        bail!("{}\n`findspot import work` brings back what an earlier export holds", report.lost.join("\n"));
    }
    Ok(Outcome::Done)
}
