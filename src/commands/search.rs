use std::path::Path;

use anyhow::Result;
use findspot_engine::picture::{MAX_TILES, Tile, sheet};
use findspot_engine::{Hit, Limit, Query, SearchOptions};

use super::{Context, Outcome};
use crate::arguments::Search;
use crate::inline::Pictures;
use crate::output::{Output, counted};

/// Hits side by side in a terminal, and how many get a picture there.
const INLINE_COLUMNS: usize = 3;
const INLINE_HITS: usize = 30;

pub(super) fn run(arguments: &Search, context: &mut Context) -> Result<Outcome> {
    let query = Query::parse(&arguments.query.join(" "))?;
    let (library, limit) = (context.open_library()?, arguments.extent.limit());
    let results = library.searcher()?.search(&query, &SearchOptions { limit })?;
    let output = &mut context.output;
    let tiles = || results.hits.iter().zip(1..).map(|(hit, rank)| Tile::ranked(rank, hit));
    if let Some(path) = &arguments.sheet {
        let examples: Vec<&Path> = query.examples().collect();
        library.save_picture(&sheet(&tiles().take(MAX_TILES).collect::<Vec<_>>(), None), path, &examples)?;
        if results.hits.len() > MAX_TILES {
            output.remark(format!("the sheet shows the first {MAX_TILES} hits"))?;
        }
    }

    let for_people = output.is_terminal && !output.json && !arguments.null;
    let pictures = if for_people { arguments.pictures.settled() } else { Pictures::Never };
    let inline: Vec<Tile> = tiles().take(if pictures == Pictures::Never { 0 } else { INLINE_HITS }).collect();
    let mut rows = inline.chunks(INLINE_COLUMNS);
    for (at, hit) in results.hits.iter().enumerate() {
        if let Some(row) = (at % INLINE_COLUMNS == 0).then(|| rows.next()).flatten() {
            pictures.show(&sheet(row, Some(INLINE_COLUMNS)), &mut output.stdout)?;
        }
        print_hit(output, hit, at + 1, arguments.null)?;
    }

    if results.hits.is_empty() {
        let hint = if matches!(limit, Limit::Matches(_)) { "; --top 10 shows the nearest" } else { "" };
        output.remark(format!("no match in {}{hint}", counted(results.photos, "photo")))?;
        return Ok(Outcome::NoMatch);
    }
    if limit == Limit::default() && results.matches > results.hits.len() {
        output.remark(format!("{} of {} matches; --matches lists them all", results.hits.len(), results.matches))?;
    }
    Ok(Outcome::Done)
}

fn print_hit(output: &mut Output, hit: &Hit, rank: usize, null: bool) -> std::io::Result<()> {
    if null || !(output.is_terminal || output.json) {
        return output.raw_path(&hit.path, if null { 0 } else { b'\n' });
    }
    let regions: String = hit.regions.iter().map(|region| format!(" #{}", region.id)).collect();
    let copies = if hit.copies.is_empty() { String::new() } else { format!("  (+{} the same)", hit.copies.len()) };
    output.line(hit, format!("{rank:>3}  {:.2}  {}{regions}{copies}", hit.score, hit.path.display()))
}
