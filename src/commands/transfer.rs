//! `export` and `import`.

use anyhow::Result;
use findspot_engine::{Library, Work, WorkReport};

use super::{Context, Outcome};
use crate::arguments::{Export, Import};
use crate::output::counted;

fn summary(verb: &str, report: &WorkReport) -> String {
    let WorkReport { keywords, searches, judgements } = *report;
    let searches = format!("{searches} saved search{}", if searches == 1 { "" } else { "es" });
    format!("{verb} {}, {searches} and {}", counted(keywords, "keyword"), counted(judgements, "judgement"))
}

pub(super) fn export(Export::Work { out }: Export, context: &mut Context) -> Result<Outcome> {
    let (library, output) = (context.open_library()?, &mut context.output);
    if out.as_os_str() == "-" {
        let report = library.export_work(&mut output.stdout)?;
        output.remark(summary("exported", &report))?;
    } else {
        let report = library.write_file(&out, |file| library.export_work(file))?;
        output.line(&report, summary("exported", &report))?;
    }
    Ok(Outcome::Done)
}

pub(super) fn import(Import::Work { files }: Import, context: &mut Context) -> Result<Outcome> {
    let files: Vec<Work> = files.iter().map(|path| Work::read(path)).collect::<Result<_, _>>()?;
    let report =
        Library::create(&context.library_folder()?, None, context.store.clone())?.import_work(&files)?;
    context.output.line(&report, summary("added", &report))?;
    Ok(Outcome::Done)
}
