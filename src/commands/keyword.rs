use anyhow::Result;
use findspot_engine::Query;
use serde_json::json;

use super::{Context, Outcome};
use crate::arguments::Keyword;
use crate::output::counted;

pub(super) fn run(arguments: &Keyword, context: &mut Context) -> Result<Outcome> {
    let (library, output) = (context.open_library()?, &mut context.output);
    let keywords = match arguments {
        Keyword::Add { word, terms } => {
            let terms: Vec<Query> = terms.iter().map(|term| Query::parse(term)).collect::<Result<_, _>>()?;
            vec![library.add_keyword(word, &terms)?]
        }
        Keyword::List => library.keywords()?,
        Keyword::Rename { old, new } => {
            library.rename_keyword(old, new)?;
            output.line(&json!({ "renamed": old, "word": new }), format!("renamed {old} to {new}"))?;
            Vec::new()
        }
        Keyword::Remove { word } => {
            library.remove_keyword(word)?;
            output.line(&json!({ "removed": word }), format!("removed {word}"))?;
            Vec::new()
        }
    };
    for keyword in keywords {
        output.line(&keyword, describe(&keyword))?;
    }
    Ok(Outcome::Done)
}

pub(super) fn describe(keyword: &findspot_engine::Keyword) -> String {
    let against = if keyword.counterexamples > 0 {
        format!(", {}", counted(keyword.counterexamples, "counterexample"))
    } else {
        String::new()
    };
    format!("{} ({}{against})", keyword.word, counted(keyword.examples, "example"))
}
