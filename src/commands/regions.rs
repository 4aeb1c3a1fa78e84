use anyhow::Result;
use findspot_engine::Rect;
use findspot_engine::picture::draw_regions;
use serde::Serialize;

use super::{Context, Outcome};
use crate::arguments::Regions;

#[derive(Serialize)]
struct Region {
    id: usize,
    #[serde(rename = "box")]
    bounds: Rect,
    area: f32,
}

pub(super) fn run(arguments: &Regions, context: &mut Context) -> Result<Outcome> {
    let library = context.open_library()?;
    let masks = library.regions(&arguments.photo.clone().into())?;
    if let Some(path) = &arguments.draw {
        library.save_picture(&draw_regions(&arguments.photo, &masks)?, path, &[&arguments.photo])?;
    }
    for (mask, id) in masks.iter().zip(1..) {
        let region = Region { id, bounds: mask.bounds(), area: mask.area() };
        let edges = region.bounds.edges().map(|edge| format!("{edge:.2}")).join(",");
        context.output.line(&region, format!("#{id:<2}  {:>4.1}%  @{edges}", region.area * 100.0))?;
    }
    Ok(Outcome::Done)
}
