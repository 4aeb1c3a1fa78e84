use std::fs::File;
use std::io::{self, BufWriter, Write};

use anyhow::{Context as _, Result};
use findspot_engine::eval::{EvalEvent, EvalOptions, evaluate};

use super::{Context, Outcome};
use crate::arguments::Eval;

const COLUMNS: [&str; 5] = ["mAP", "small", "P@10", "P@30", "P@50"];

pub(super) fn run(arguments: Eval, context: &mut Context) -> Result<Outcome> {
    let mut rankings: Box<dyn Write> = match &arguments.rankings {
        Some(path) => Box::new(BufWriter::new(File::create(path).with_context(|| path.display().to_string())?)),
        None => Box::new(io::sink()),
    };
    let mut written = Ok(());
    let options = EvalOptions { features: arguments.features, keep: arguments.keep };
    let outcomes = evaluate(&arguments.folder, &options, context.store.clone(), &mut |event| match event {
        EvalEvent::Indexing(event) => context.progress.index(event),
        EvalEvent::Ranked(ranking) => {
            context.progress.start("running the queries");
            if written.is_ok() {
                written = serde_json::to_writer(&mut rankings, &ranking).map_err(io::Error::from).and_then(|()| writeln!(rankings));
            }
        }
    })?;
    written.and_then(|()| rankings.flush()).context("cannot write the rankings")?;

    let row = |query: &str, method: &str, count: &str, cells: [String; COLUMNS.len()]| {
        format!("{query:<12}{method:<17}{count:>7}{}", cells.map(|cell| format!("{cell:>8}")).concat())
    };
    context.output.text(row("query", "method", "queries", COLUMNS.map(String::from)))?;
    for outcome in &outcomes {
        let cells = COLUMNS.map(|name| outcome.figures.get(name).map_or("-".into(), |value| format!("{value:.3}")));
        context.output.line(outcome, row(outcome.query, outcome.method, &outcome.queries.to_string(), cells))?;
    }
    Ok(Outcome::Done)
}
