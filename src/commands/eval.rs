use std::fs::File;
use std::io::{self, BufWriter, Write};

use anyhow::{Context as _, Result};
use findspot_engine::eval::{EvalEvent, EvalOptions, evaluate};

use super::{Context, Outcome};
use crate::arguments::Eval;

/// The columns of the two tables. Every row of a table has its last.
const RANKING_COLUMNS: [&str; 7] = ["mAP", "small", "P@10", "P@20", "P@30", "P@50", "searched"];
const CUT_OFF_COLUMNS: [&str; 3] = ["precision", "silent", "hits"];

pub(super) fn run(arguments: Eval, context: &mut Context) -> Result<Outcome> {
    let mut rankings: Box<dyn Write> = match &arguments.rankings {
        Some(path) => {
            Box::new(BufWriter::new(File::create(path).with_context(|| path.display().to_string())?))
        }
        None => Box::new(io::sink()),
    };
    let mut written = Ok(());
    let options = EvalOptions { features: arguments.features, keep: arguments.keep, full: arguments.full };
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

    for columns in [&RANKING_COLUMNS[..], &CUT_OFF_COLUMNS] {
        let mut rows = outcomes
            .iter()
            .filter(|outcome| outcome.figures.contains_key(columns[columns.len() - 1]))
            .peekable();
        let row = |query: &str, method: &str, count: &str, cell: &dyn Fn(&str) -> String| {
            let cells: String =
                columns.iter().map(|name| format!("{:>1$}", cell(name), name.len().max(6) + 2)).collect();
            format!("{query:<9}{method:<17}{count:>7}{cells}")
        };
        if rows.peek().is_some() {
            context.output.text(row("query", "method", "queries", &str::to_owned))?;
        }
        for outcome in rows {
            let cell =
                |name: &str| outcome.figures.get(name).map_or("-".into(), |value| format!("{value:.3}"));
            context
                .output
                .line(outcome, row(outcome.query, outcome.method, &outcome.queries.to_string(), &cell))?;
        }
    }
    Ok(Outcome::Done)
}
