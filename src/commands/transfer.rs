//! `export` and `import`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use findspot_engine::{CocoOptions, IndexEvent, Library, Shard, Work, WorkReport};

use super::{Context, Outcome, learn};
use crate::arguments::{Export, Import};
use crate::output::counted;

fn summary(verb: &str, report: &WorkReport) -> String {
    let WorkReport { keywords, searches, judgements } = *report;
    let searches = format!("{searches} saved search{}", if searches == 1 { "" } else { "es" });
    format!("{verb} {}, {searches} and {}", counted(keywords, "keyword"), counted(judgements, "judgement"))
}

pub(super) fn export(what: Export, context: &mut Context) -> Result<Outcome> {
    let library = context.open_library()?;
    match what {
        Export::Work { out } => export_work(&library, &out, context),
        Export::Regions { out } => export_regions(&library, named(&out)?, context),
        Export::Coco { out, queries, searches, root } => export_coco(
            &library,
            &out,
            &CocoOptions { queries, searches, root, ..CocoOptions::default() },
            context,
        ),
    }
}

fn named(out: &Path) -> Result<&Path> {
    ensure!(out.as_os_str() != "-", "name a file to write to");
    Ok(out)
}

fn export_work(library: &Library, out: &Path, Context { output, .. }: &mut Context) -> Result<Outcome> {
    if out.as_os_str() == "-" {
        let report = library.export_work(&mut output.stdout)?;
        output.remark(summary("exported", &report))?;
    } else {
        let report = library.write_file(out, |file| library.export_work(file))?;
        output.line(&report, summary("exported", &report))?;
    }
    Ok(Outcome::Done)
}

fn export_regions(library: &Library, out: &Path, context: &mut Context) -> Result<Outcome> {
    let report =
        library.export_regions(out, &mut |done, total| context.progress.share("exporting", done, total))?;
    context.progress.finish();
    let summary =
        format!("exported {} of {}", counted(report.regions, "region"), counted(report.files, "file"));
    context.output.line(&report, summary)?;
    Ok(Outcome::Done)
}

fn export_coco(
    library: &Library,
    out: &Path,
    options: &CocoOptions,
    context: &mut Context,
) -> Result<Outcome> {
    let searcher = library.searcher()?;
    let report = searcher.export_coco(named(out)?, options, &mut |done, total| {
        context.progress.share("outlining", done, total)
    })?;
    context.progress.finish();
    let summary =
        format!("exported {} in {}", counted(report.annotations, "outline"), counted(report.photos, "photo"));
    context.output.line(&report, summary)?;
    Ok(if report.photos == 0 { Outcome::NoMatch } else { Outcome::Done })
}

pub(super) fn import(what: Import, context: &mut Context) -> Result<Outcome> {
    match what {
        Import::Work { files } => import_work(&files, context),
        Import::Regions { shards } => import_regions(&shards, context),
    }?;
    Ok(Outcome::Done)
}

fn import_work(files: &[PathBuf], context: &mut Context) -> Result<()> {
    let files: Vec<Work> = files.iter().map(|path| Work::read(path)).collect::<Result<_, _>>()?;
    let report =
        Library::create(&context.library_folder()?, None, context.store.clone())?.import_work(&files)?;
    Ok(context.output.line(&report, summary("added", &report))?)
}

fn import_regions(paths: &[PathBuf], context: &mut Context) -> Result<()> {
    let (started, shards) = (Instant::now(), Shard::all_in(paths)?);
    let library = Library::create_for(&shards, &context.library_folder()?, context.store.clone())?;
    let report = library.import_regions(&shards, &false.into(), &mut |event| {
        if let IndexEvent::Progress { done, total } = event {
            context.progress.share("importing", done, total);
        }
    })?;
    context.progress.finish();
    let known = if report.known > 0 { format!(", {} known already", report.known) } else { String::new() };
    let seconds = started.elapsed().as_secs_f32();
    context
        .output
        .line(&report, format!("added {} in {seconds:.1} s{known}", counted(report.added, "photo")))?;
    if library.are_codes_due()? {
        learn::start_in_background(&library, &context.program);
        context.output.remark(
            "they can be searched now, and faster once a process in the background has arranged them",
        )?;
    }
    Ok(())
}
