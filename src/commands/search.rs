use anyhow::Result;
use findspot_engine::{Limit, Query, Results, SearchOptions, Via};

use super::listing::Listing;
use super::{Context, Outcome};
use crate::arguments::Search;
use crate::output::counted;

pub(super) fn run(arguments: &Search, context: &mut Context) -> Result<Outcome> {
    let (query, library) = (Query::parse(&arguments.query.join(" "))?, context.open_library()?);
    let options = SearchOptions {
        limit: arguments.extent.limit(),
        via: arguments.via,
        no_memory: arguments.learning.no_memory,
        learner: arguments.learning.learner.unwrap_or_default(),
        ..SearchOptions::default()
    };
    let (searcher, output) = (library.searcher()?, &mut context.output);
    let results = match &arguments.save {
        Some(name) => {
            let (search, displaced) = searcher.save(Some(name), &query, &options)?;
            if let Some(kept) = displaced {
                output.remark(format!("the earlier search of that name is kept as {kept}"))?;
            }
            search.results()?
        }
        None => searcher.search(&query, &options)?,
    };
    show(
        &results,
        &options,
        Listing {
            library: &library,
            display: &arguments.display,
            output,
            sources: query.examples().collect(),
        },
    )
}

/// The hits, and on stderr what there is to say of them.
pub(super) fn show(results: &Results, options: &SearchOptions, mut listing: Listing) -> Result<Outcome> {
    listing.hits(&results.hits)?;
    let (output, photos) = (listing.output, counted(results.photos, "photo"));
    if !matches!(options.via, Via::Auto | Via::Exact) {
        let share = 100.0 * results.searched as f32 / results.photos as f32;
        output.remark(format!("searched {} of {photos} ({share:.1}%)", results.searched))?;
    }
    if results.recalled > 0 {
        let searches = if results.recalled == 1 { "search" } else { "searches" };
        output.remark(format!(
            "with what {} earlier {searches} taught; --no-memory leaves that out",
            results.recalled
        ))?;
    }
    if results.hits.is_empty() {
        let has_nearest = matches!(options.limit, Limit::Matches(_))
            && !matches!(options.via, Via::RegionTree | Via::ImageTree);
        let kind = if options.only_unjudged { "new match" } else { "match" };
        output.remark(format!(
            "no {kind} in {photos}{}",
            if has_nearest { "; --top 10 shows the nearest" } else { "" }
        ))?;
        return Ok(Outcome::NoMatch);
    }
    if options.limit == Limit::default() && results.matches > results.hits.len() {
        let new_ones = if results.hits[0].judgement.is_some() { ", and --unjudged the new ones" } else { "" };
        output.remark(format!(
            "{} of {}{} matches; --matches lists them all{new_ones}",
            results.hits.len(),
            if results.more_matches { "at least " } else { "" },
            results.matches
        ))?;
    }
    Ok(Outcome::Done)
}
