//! The commands and their options.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use findspot_engine::{Features, Limit, Via};

use crate::inline::Pictures;

/// Point at a thing in one photo; find it in all of them.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 done, 1 no match, 2 error.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The library's folder [default: in the platform's data folder]
    #[arg(
        long,
        global = true,
        env = "FINDSPOT_LIBRARY",
        value_name = "DIR",
        help_heading = "Common options"
    )]
    pub library: Option<PathBuf>,
    /// A folder with the model's files, in place of a download
    #[arg(
        long,
        global = true,
        env = "FINDSPOT_MODEL_DIR",
        value_name = "DIR",
        help_heading = "Common options"
    )]
    pub model_dir: Option<PathBuf>,
    /// Print JSON Lines
    #[arg(long, global = true, help_heading = "Common options")]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add the photos in folders to the library, or bring them up to date
    Index(Index),
    /// Find photos by text, by example, or by both
    #[command(after_help = QUERY_HELP)]
    Search(Search),
    /// List or draw the regions of a photo
    Regions(Regions),
    /// Walk the region tree, or the photo tree
    Clusters(Clusters),
    /// Name things by example, then search for keyword:WORD
    #[command(subcommand)]
    Keyword(Keyword),
    /// Rebuild the trees now; they also keep up by themselves
    Learn,
    /// Count what the library holds
    Status(Status),
    /// Measure search quality on a labelled set, in a scratch library
    Eval(Eval),
}

const QUERY_HELP: &str = "\
Terms:
  red car                       text
  like:PHOTO                    a whole photo, in the library or not
  like:PHOTO#3                  one of its regions (see `findspot regions`)
  like:PHOTO@0.1,0.2,0.5,0.9    a box: left, top, right, bottom, from 0 to 1
  cluster:17                    a node of a tree (see `findspot clusters`)
  keyword:rex                   what you named with `findspot keyword add`
Filters:
  in:FOLDER  name:IMG_20*  after:2023-05  before:2024
Combine them with AND, OR, NOT and ( ).";

fn features() -> impl TypedValueParser<Value = Features> {
    PossibleValuesParser::new(Features::ALL.map(Features::name))
        .try_map(|name| Features::named(&name).ok_or("unknown"))
}

fn via() -> impl TypedValueParser<Value = Via> {
    const WAYS: [(&str, Via); 4] = [
        ("auto", Via::Auto),
        ("exact", Via::Exact),
        ("region-tree", Via::RegionTree),
        ("image-tree", Via::ImageTree),
    ];
    let named = |name: String| WAYS.iter().find(|way| way.0 == name).map(|way| way.1).ok_or("unknown");
    PossibleValuesParser::new(WAYS.map(|way| way.0)).try_map(named)
}

#[derive(Args)]
pub struct Index {
    /// Folders of photos [default: those indexed before]
    #[arg(value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The extractor [default: the library's own, at first siglip2]
    #[arg(long, value_name = "F", value_parser = features())]
    pub features: Option<Features>,
}

#[derive(Args)]
pub struct Search {
    /// What to look for; several arguments are joined by spaces
    #[arg(required = true)]
    pub query: Vec<String>,
    #[command(flatten)]
    pub extent: Extent,
    /// Which photos to search; through a tree, all that it leads to count as matches
    #[arg(long, value_name = "V", default_value = "auto", value_parser = via())]
    pub via: Via,
    #[command(flatten)]
    pub display: Display,
}

#[derive(Args)]
pub struct Display {
    /// Write a contact sheet with the regions outlined
    #[arg(long, value_name = "OUT.png")]
    pub sheet: Option<PathBuf>,
    /// How to show pictures in the terminal
    #[arg(long, value_enum, default_value_t, env = "FINDSPOT_PICTURES", value_name = "HOW")]
    pub pictures: Pictures,
    /// End each path with a NUL, for `xargs -0`
    #[arg(short = '0', long, conflicts_with = "json")]
    pub null: bool,
}

#[derive(Args)]
pub struct Clusters {
    /// The cluster to look into [default: the top of the tree]
    pub id: Option<u32>,
    /// Start from the photo tree
    #[arg(long)]
    pub photos: bool,
    /// List the photos in the cluster, not the clusters below it
    #[arg(long, requires = "id")]
    pub members: bool,
    #[command(flatten)]
    pub display: Display,
}

#[derive(Subcommand)]
pub enum Keyword {
    /// Define a word, or give it more examples
    Add {
        /// In any script; letter case does not matter in searches
        word: String,
        /// like:PHOTO#3, like:PHOTO@box, like:PHOTO, cluster:17 or keyword:WORD
        #[arg(required = true, value_name = "TERM")]
        terms: Vec<String>,
    },
    /// List the keywords
    List,
    /// Change a keyword's word
    Rename { old: String, new: String },
    /// Forget a keyword
    Remove { word: String },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Extent {
    /// The N best photos, matches or not [default: matches only, 30 at most]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    top: Option<usize>,
    /// Every match
    #[arg(long)]
    matches: bool,
    /// Every photo searched, best first
    #[arg(long)]
    all: bool,
}

impl Extent {
    pub fn limit(&self) -> Limit {
        match self {
            Self { top: Some(count), .. } => Limit::Top(*count),
            Self { matches: true, .. } => Limit::Matches(usize::MAX),
            Self { all: true, .. } => Limit::Top(usize::MAX),
            _ => Limit::default(),
        }
    }
}

#[derive(Args)]
pub struct Regions {
    /// A photo, in the library or not
    pub photo: PathBuf,
    /// Write the photo with its regions outlined and numbered
    #[arg(long, value_name = "OUT.png")]
    pub draw: Option<PathBuf>,
}

#[derive(Args)]
pub struct Status {
    /// List the images that could not be read, with causes
    #[arg(long)]
    pub skipped: bool,
}

#[derive(Args)]
pub struct Eval {
    /// A folder with images/, objects.csv and queries.csv
    #[arg(value_name = "DATA_SET_FOLDER")]
    pub folder: PathBuf,
    /// The extractor [default: siglip2]
    #[arg(long, value_name = "F", value_parser = features())]
    pub features: Option<Features>,
    /// Also measure the trees, Boolean queries, the cut-off and keywords
    #[arg(long)]
    pub full: bool,
    /// Keep the scratch library here, so that the next run need not index again
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
    /// Write every ranking as JSON Lines, for scoring elsewhere
    #[arg(long, value_name = "OUT.jsonl")]
    pub rankings: Option<PathBuf>,
}
