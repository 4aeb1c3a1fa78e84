use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use findspot_engine::eval::{EvalEvent, EvalOptions, evaluate};

use super::{Context, Outcome};
use crate::arguments::Eval;

/// The columns of each table. A row goes into the first whose first column it has.
const TABLES: [&[&str]; 7] = [
    &["P@6", "P@12", "P@18", "P@24", "P@30", "share"],
    &["share", "mAP", "P@10", "P@30", "P@50"],
    &["mAP", "small", "P@10", "P@20", "P@30", "P@50", "searched"],
    &["hits", "precision", "silent"],
    &["first", "last", "worse", "new first", "new last", "precision", "recall", "ms"],
    &["before", "after", "new before", "new after"],
    &["clusters", "microclusters", "buckets"],
];

pub(super) fn run(arguments: Eval, context: &mut Context) -> Result<Outcome> {
    let mut rankings: Box<dyn Write> = match &arguments.rankings {
        Some(path) => {
            Box::new(BufWriter::new(File::create(path).with_context(|| path.display().to_string())?))
        }
        None => Box::new(io::sink()),
    };
    let mut written = Ok(());
    let read = |path: &PathBuf| -> Result<_> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
    let centres =
        arguments.centres.as_ref().map(|path| read(path).with_context(|| path.display().to_string()));
    let Eval { features, keep, full, feedback, log, .. } = arguments;
    let options = EvalOptions {
        features,
        keep,
        full,
        feedback,
        log,
        centres: centres.transpose()?.unwrap_or_default(),
    };
    let outcomes = evaluate(&arguments.folder, &options, context.store.clone(), &mut |event| match event {
        EvalEvent::Indexing(event) => context.progress.index(event),
        EvalEvent::Ranked(ranking) => {
            context.progress.start("running the queries");
            if written.is_ok() {
                written = serde_json::to_writer(&mut rankings, &ranking)
                    .map_err(io::Error::from)
                    .and_then(|()| writeln!(rankings));
            }
        }
    })?;
    written.and_then(|()| rankings.flush()).context("cannot write the rankings")?;

    let mut last_table = None;
    for outcome in &outcomes {
        let table =
            TABLES.into_iter().find(|columns| outcome.figures.contains_key(columns[0])).unwrap_or_default();
        let row = |query: &str, method: &str, count: &str, cell: &dyn Fn(&str) -> String| {
            let cells: String =
                table.iter().map(|name| format!("{:>1$}", cell(name), name.len().max(7) + 2)).collect();
            format!("{query:<10}{method:<21}{count:>7}{cells}")
        };
        if last_table.replace(table) != Some(table) {
            context.output.text(row("query", "method", "queries", &str::to_owned))?;
        }
        let cell = |name: &str| outcome.figures.get(name).map_or("-".into(), |value| format!("{value:.3}"));
        let method =
            outcome.round.map_or(outcome.method.into(), |round| format!("{}, round {round}", outcome.method));
        context.output.line(outcome, row(outcome.query, &method, &outcome.queries.to_string(), &cell))?;
    }
    Ok(Outcome::Done)
}
