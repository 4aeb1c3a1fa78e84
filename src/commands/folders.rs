use anyhow::Result;
use findspot_engine::{Library, path_to_text};
use serde_json::json;

use super::{Context, Outcome};
use crate::arguments::Folders;
use crate::output::counted;

pub(super) fn run(action: Option<Folders>, context: &mut Context) -> Result<Outcome> {
    let (folder, files) = match action.unwrap_or(Folders::List) {
        Folders::List => return list(context),
        Folders::Remove { folder } => {
            context.open_library()?.remove_folder(&folder).map(|files| (folder, files))?
        }
        Folders::Exclude { folder } => {
            super::index::check_folders(&context.library_folder()?, std::slice::from_ref(&folder))?;
            let library = Library::create(&context.library_folder()?, None, context.store.clone())?;
            library.exclude_folder(&folder).map(|files| (folder, files))?
        }
        Folders::Include { folder } => {
            context.open_library()?.include_folder(&folder)?;
            let said = format!("{} is no longer excluded; `findspot index` takes it in", folder.display());
            context.output.line(&json!({ "included": path_to_text(&folder) }), said)?;
            return Ok(Outcome::Done);
        }
    };
    let said = format!("left out {}, with {}", folder.display(), counted(files, "file"));
    context.output.line(&json!({ "removed": path_to_text(&folder), "files": files }), said)?;
    Ok(Outcome::Done)
}

fn list(context: &mut Context) -> Result<Outcome> {
    let status = context.open_library()?.status()?;
    let indexed =
        status.folders.iter().map(|folder| (&folder.path, if folder.offline { "offline" } else { "online" }));
    for (path, state) in indexed.chain(status.excluded.iter().map(|path| (path, "excluded"))) {
        let line = json!({ "path": path_to_text(path), "state": state });
        context.output.line(&line, format!("{state:<8}  {}", path.display()))?;
    }
    Ok(Outcome::Done)
}
