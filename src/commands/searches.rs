use anyhow::Result;
use findspot_engine::{Gap, Verdict};
use serde_json::json;

use super::{Context, Outcome, learn};
use crate::arguments::Searches;

pub(super) fn run(action: Option<Searches>, context: &mut Context) -> Result<Outcome> {
    let (library, output) = (context.open_library()?, &mut context.output);
    match action.unwrap_or(Searches::List) {
        Searches::List => {
            for search in library.searches()? {
                output.line(
                    &search,
                    format!("{} ({} yes, {} no)  {}", search.name, search.yes, search.no, search.query),
                )?;
            }
        }
        Searches::Show { name } => {
            for (_, judgement) in library.judgements(library.search_named(&name)?)? {
                let verdict = if judgement.verdict == Some(Verdict::Yes) { "yes" } else { "no " };
                output.line(&judgement, format!("{verdict}  {}{}", judgement.photo, judgement.part))?;
            }
        }
        Searches::Remove { name } => {
            library.remove_search(library.search_named(&name)?)?;
            output.line(&json!({ "removed": name }), format!("removed {name}"))?;
            learn::start_if_due(&library, &context.program)?;
        }
        Searches::Report => {
            let report = library.searcher()?.log_report()?;
            output.line(
                &report,
                format!("distinct queries: {}, of which repeated: {}", report.queries, report.repeated),
            )?;
            output.text(format!("{:48}{:>7}{:>7}", "", "yes", "no"))?;
            let figures = |gap: &Gap| [gap.photos, gap.agreement, gap.among_nearest, gap.of_nearest];
            let names = [
                "photos so judged, for each query",
                "agreement between repeats",
                "their share that is among the 20 nearest",
                "the share of the 20 nearest so judged",
            ];
            for ((name, yes), no) in names.into_iter().zip(figures(&report.yes)).zip(figures(&report.no)) {
                let [yes, no] =
                    [yes, no].map(|figure| figure.map_or("-".into(), |value| format!("{value:.2}")));
                output.text(format!("{name:48}{yes:>7}{no:>7}"))?;
            }
        }
    }
    Ok(Outcome::Done)
}
