use anyhow::Result;
use findspot_engine::picture::Tile;
use findspot_engine::{Cluster, Shelf};

use super::listing::{Listing, ranked};
use super::{Context, Outcome};
use crate::arguments::Clusters;
use crate::output::counted;

/// The members on the sheet of a cluster that has none below it.
const LEAF_SHEET: usize = 36;
const UNUSUAL: usize = 30;

pub(super) fn run(arguments: &Clusters, context: &mut Context) -> Result<Outcome> {
    let library = context.open_library()?;
    let searcher = library.searcher()?;
    let mut listing = Listing {
        library: &library,
        display: &arguments.display,
        output: &mut context.output,
        sources: Vec::new(),
    };
    let most = arguments.top.unwrap_or(if arguments.unusual && arguments.id.is_none() {
        UNUSUAL
    } else {
        usize::MAX
    });
    if let (Some(id), true) = (arguments.id, arguments.members) {
        listing.hits(&searcher.members(id, 0, most)?)?;
        return Ok(Outcome::Done);
    }
    let shelf = match arguments {
        Clusters { photos: true, .. } => Shelf::Photos,
        Clusters { learnt: true, .. } => Shelf::Learnt,
        Clusters { unusual: true, .. } => Shelf::Unusual,
        _ => Shelf::Regions,
    };
    let mut clusters =
        arguments.id.map_or_else(|| searcher.clusters(shelf, most), |id| searcher.children(id))?;
    clusters.truncate(most);
    if arguments.id.is_none() && clusters.is_empty() {
        let learnt = "nothing has been learnt yet; `findspot search --save` and `findspot refine` teach it";
        listing.output.remark(if shelf == Shelf::Learnt { learnt } else { "there is none" })?;
    }
    if let (Some(id), true) = (arguments.id, clusters.is_empty()) {
        listing.write_sheet(&ranked(&searcher.members(id, 0, LEAF_SHEET)?))?;
        listing
            .output
            .remark(format!("cluster {id} has no clusters below it; --members lists its photos"))?;
        return Ok(Outcome::Done);
    }
    let tiles: Vec<Tile> = clusters.iter().map(tile).collect();
    listing.tiles(&tiles, |output, at| output.line(&clusters[at], describe(&clusters[at])))?;
    Ok(Outcome::Done)
}

fn tile(cluster: &Cluster) -> Tile<'_> {
    let names = cluster.names.iter().take(2).copied().collect::<Vec<_>>().join(", ");
    Tile { hit: &cluster.representative, caption: format!("{}: {names} ({})", cluster.id, cluster.size) }
}

fn describe(cluster: &Cluster) -> String {
    let (photos, example) = (counted(cluster.photos, "photo"), &cluster.representative);
    let (size, region) = match example.regions.first() {
        Some(region) => {
            (format!("{} in {photos}", counted(cluster.size, "region")), format!("#{}", region.id))
        }
        None => (photos, String::new()),
    };
    let more = if cluster.children > 0 { '+' } else { ' ' };
    let names =
        if cluster.names.is_empty() { String::new() } else { format!("{:<34}  ", cluster.names.join(", ")) };
    let term = cluster.term.as_ref().map_or(String::new(), |term| format!("  from {term}"));
    format!("{:>5}{more} {size:<29}  {names}{}{region}{term}", cluster.id, example.path.display())
}
