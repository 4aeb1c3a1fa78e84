use anyhow::Result;
use findspot_engine::{Limit, Query, SearchOptions, Via};

use super::listing::Listing;
use super::{Context, Outcome};
use crate::arguments::Search;
use crate::output::counted;

pub(super) fn run(arguments: &Search, context: &mut Context) -> Result<Outcome> {
    let query = Query::parse(&arguments.query.join(" "))?;
    let (library, limit, via) = (context.open_library()?, arguments.extent.limit(), arguments.via);
    let results = library.searcher()?.search(&query, &SearchOptions { limit, via })?;
    let output = &mut context.output;
    Listing { library: &library, display: &arguments.display, output, sources: query.examples().collect() }
        .hits(&results.hits)?;

    let (photos, through_tree) =
        (counted(results.photos, "photo"), matches!(via, Via::RegionTree | Via::ImageTree));
    if through_tree {
        let share = 100.0 * results.searched as f32 / results.photos as f32;
        output.remark(format!("searched {} of {photos} ({share:.1}%)", results.searched))?;
    }
    if results.hits.is_empty() {
        let has_nearest = matches!(limit, Limit::Matches(_)) && !through_tree;
        output.remark(format!(
            "no match in {photos}{}",
            if has_nearest { "; --top 10 shows the nearest" } else { "" }
        ))?;
        return Ok(Outcome::NoMatch);
    }
    if limit == Limit::default() && results.matches > results.hits.len() {
        output.remark(format!(
            "{} of {} matches; --matches lists them all",
            results.hits.len(),
            results.matches
        ))?;
    }
    Ok(Outcome::Done)
}
