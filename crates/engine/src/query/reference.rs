//! The values that follow a prefix: paths, parts of photos and dates.

use std::path::{Path, PathBuf};

use findspot_vision::Rect;
use jiff::civil::Date;

use super::Part;
use crate::{PhotoName, paths};

/// A shell leaves `~` alone in the middle of a word.
pub(super) fn expand_home(path: &str) -> PathBuf {
    let in_home =
        path.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(paths::from_text(rest))));
    in_home.unwrap_or_else(|| paths::from_text(path))
}

/// An id or a path, from unquoted text. A file of the very name wins.
pub(super) fn photo(text: &str, exists: &dyn Fn(&Path) -> bool) -> PhotoName {
    let path = expand_home(text);
    let id = text.strip_prefix("id:").and_then(|id| id.parse().ok()).filter(|_| !exists(&path));
    id.map_or(PhotoName::Path(path), PhotoName::Id)
}

/// Splits off what looks like `#region` or `@box`. In `icon@2x.png` nothing does.
pub(super) fn split_part(text: &str) -> (&str, &str) {
    let path =
        text.trim_end_matches(|character: char| character.is_ascii_digit() || ".,-%".contains(character));
    text.split_at(path.strip_suffix(['#', '@']).filter(|path| !path.is_empty()).map_or(text.len(), str::len))
}

pub(super) fn part(suffix: &str) -> Result<Part, &'static str> {
    match suffix.split_at_checked(1) {
        Some(("#", number)) => {
            let number = number.parse().ok().filter(|&number| number > 0);
            number
                .map(Part::Region)
                .ok_or("expected a region's number, from 1, as `findspot regions` shows it")
        }
        Some(("@", edges)) => {
            let edges: Option<Vec<f32>> = edges.split(',').map(|edge| edge.parse().ok()).collect();
            edges.and_then(|edges| Rect::new(edges.try_into().ok()?)).map(Part::Box).ok_or(
                "expected a box as @left,top,right,bottom, in fractions from 0 to 1, with left < right and top < bottom",
            )
        }
        _ if suffix.is_empty() => Ok(Part::Whole),
        _ => Err("expected #region, @box or a space after the quoted path"),
    }
}

/// The first day of a year, a month or a day.
pub(super) fn date(text: &str) -> Option<Date> {
    let parts: Vec<&str> = text.split(['-', '/']).collect();
    let number = |at: usize| parts.get(at).map_or(Some(1), |part| part.parse().ok());
    (parts.len() <= 3 && parts[0].len() == 4)
        .then(|| Date::new(parts[0].parse().ok()?, number(1)?, number(2)?).ok())?
}
