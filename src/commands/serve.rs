use std::io::Write;

use anyhow::Result;
use findspot_server::{Server, Settings};
use serde_json::json;

use super::{Context, Outcome, index};
use crate::arguments::Serve;

pub(super) fn run(arguments: Serve, context: &mut Context) -> Result<Outcome> {
    let Serve { index: to_index, host, port, token, thumbnail_mb, no_open } = arguments;
    let library = context.library_folder()?;
    index::check_folders(&library, &to_index.folders)?;
    let (folders, features, thumbnail_bytes) =
        (to_index.folders, to_index.features, u64::from(thumbnail_mb) * 1_000_000);
    let settings = Settings { folders, features, host, port, token, thumbnail_bytes };
    let server = Server::bind(&library, context.store.clone(), settings)?;
    let (url, output) = (server.url(), &mut context.output);
    output.line(&json!({ "url": url }), format!("findspot is at {url}"))?;
    output.stdout.flush()?;
    if output.is_terminal && !no_open {
        // Without a browser, the address above is all there is to say.
        std::thread::spawn(move || webbrowser::open(&url));
    }
    let progress = context.progress.clone();
    server.run(move |event| match event {
        Some(event) => progress.index(event),
        None => progress.finish(),
    })?;
    Ok(Outcome::Done)
}
