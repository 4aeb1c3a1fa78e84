use anyhow::Result;
use findspot_engine::{Judgement, Part, Verdict};

use super::listing::Listing;
use super::{Context, Outcome, keyword, learn, search};
use crate::arguments::Refine;
use crate::output::counted;

pub(super) fn run(arguments: &Refine, context: &mut Context) -> Result<Outcome> {
    let mut judgements = Vec::new();
    for (photos, verdict) in
        [(&arguments.yes, Some(Verdict::Yes)), (&arguments.no, Some(Verdict::No)), (&arguments.clear, None)]
    {
        for typed in photos {
            let (photo, part) = Part::split_from(typed)?;
            judgements.push(Judgement { photo, part, verdict });
        }
    }
    let (library, output) = (context.open_library()?, &mut context.output);
    let searcher = library.searcher()?;
    let mut search = searcher.saved(library.search_named(&arguments.name)?)?;
    search.options.limit = arguments.extent.limit();
    search.options.only_unjudged = arguments.unjudged;
    search.options.no_memory |= arguments.learning.no_memory;
    search.options.learner = arguments.learning.learner.unwrap_or(search.options.learner);
    if arguments.undo {
        output.remark(format!("took back {}", counted(search.undo()?, "judgement")))?;
    } else if !judgements.is_empty() {
        search.judge(&judgements)?;
    }
    if let Some(word) = &arguments.keyword {
        output.remark(format!("keyword {}", keyword::describe(&search.make_keyword(word)?)))?;
    }
    let results = search.results()?;
    learn::start_if_due(&library, &context.program)?;
    let sources = search
        .query()
        .examples()
        .chain(judgements.iter().filter_map(|judgement| judgement.photo.path()))
        .collect();
    search::show(
        &results,
        &search.options,
        Listing { library: &library, display: &arguments.display, output, sources },
    )
}
