//! The commands and their options.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use findspot_engine::{Features, Learner, Limit, Via, path_to_text};
use serde::de::DeserializeOwned;

use crate::inline::Pictures;

/// Point at a thing in one photo; find it in all of them.
#[derive(Parser)]
#[command(name = "findspot", version, after_help = "Exit status: 0 done, 1 no match, 2 error.")]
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
    /// Open the web app, and index and watch the folders behind it
    Serve(Serve),
    /// Add the photos in folders to the library, or bring them up to date
    Index(Index),
    /// Find photos by text, by example, or by both
    #[command(after_help = QUERY_HELP)]
    Search(Search),
    /// Say yes or no to the hits of a saved search, and see the new ones
    Refine(Refine),
    /// List the saved searches, look into one, or forget one
    Searches {
        #[command(subcommand)]
        action: Option<Searches>,
    },
    /// List or draw the regions of a photo
    Regions(Regions),
    /// Walk the region tree or the photo tree, or list what is learnt or unusual
    Clusters(Clusters),
    /// Name things by example, then search for keyword:WORD
    #[command(subcommand)]
    Keyword(Keyword),
    /// Rebuild the trees and the semantic clusters now; they also keep up by themselves
    Learn(Learn),
    /// Count what the library holds
    Status(Status),
    /// List the library's folders, or leave one out
    Folders {
        #[command(subcommand)]
        action: Option<Folders>,
    },
    /// Find damage in the library and the model, and rebuild what is derived
    Check,
    /// Write your work, the regions, or matches as labels, to a file
    #[command(subcommand)]
    Export(Export),
    /// Merge exported files into the library
    #[command(subcommand)]
    Import(Import),
    /// Measure search quality on a labelled set, in a scratch library
    Eval(Eval),
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command
    Man {
        /// Where to write them all, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
}

const QUERY_HELP: &str = "\
Terms:
  red car                       text
  like:PHOTO                    a whole photo, in the library or not
  like:PHOTO#3                  one of its regions (see `findspot regions`)
  like:PHOTO@0.1,0.2,0.5,0.9    a box: left, top, right, bottom, from 0 to 1
  like:id:0123456789abcdef#3    a photo by its id, as --json and the web app give it
  cluster:17                    a node of a tree (see `findspot clusters`)
  keyword:rex                   what you named with `findspot keyword add`
Filters:
  in:FOLDER  name:IMG_20*  after:2023-05  before:2024
Combine them with AND, OR, NOT and ( ).";

fn features() -> impl TypedValueParser<Value = Features> {
    PossibleValuesParser::new(Features::ALL.map(Features::name))
        .try_map(|name| Features::named(&name).ok_or("unknown"))
}

/// One of `names`, as the engine spells them in JSON.
fn named<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &[&'static str],
) -> impl TypedValueParser<Value = T> + use<T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}

fn degree(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|degree| (0.0..f32::MAX).contains(degree)).ok_or("expected a number from 0 up")
}

#[derive(Args)]
pub struct Index {
    /// Folders of photos [default: those indexed before]
    #[arg(value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The extractor; another than before indexes anew and keeps your work [default: the library's own, at first siglip2]
    #[arg(long, value_name = "F", value_parser = features())]
    pub features: Option<Features>,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    pub index: Index,
    /// The port; 0 for any that is free [default: the first free one from 7468]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// The address to listen at. Any but a loopback one needs a token
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    pub host: IpAddr,
    /// The access token [default: none on loopback, or else a random one]
    #[arg(long, env = "FINDSPOT_TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// The most that thumbnails take on disk
    #[arg(long, value_name = "MB", default_value_t = 1000)]
    pub thumbnail_mb: u32,
    /// Do not open a browser
    #[arg(long)]
    pub no_open: bool,
}

/// Arguments that may hold a path that is not UTF-8.
fn with_paths() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(path_to_text)
}

#[derive(Args)]
pub struct Search {
    /// What to look for; several arguments are joined by spaces
    #[arg(required = true, value_parser = with_paths())]
    pub query: Vec<String>,
    #[command(flatten)]
    pub extent: Extent,
    /// Which photos to search; through a tree, all that it leads to count as matches
    #[arg(long, value_name = "V", default_value = "auto", value_parser = named::<Via>(&["auto", "exact", "buckets", "region-tree", "image-tree"]))]
    pub via: Via,
    /// Keep the search under this name, to judge its hits with `findspot refine`
    #[arg(long, value_name = "NAME")]
    pub save: Option<String>,
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten)]
    pub display: Display,
}

#[derive(Args)]
pub struct Learning {
    /// Keep the judgements of other searches out of this one
    #[arg(long)]
    pub no_memory: bool,
    /// What learns from judgements [default: the search's own, at first linear]
    #[arg(long, value_name = "L", value_parser = named::<Learner>(&["linear", "one-class", "means"]))]
    pub learner: Option<Learner>,
}

#[derive(Args)]
pub struct Refine {
    /// As given to `findspot search --save`
    pub name: String,
    /// A photo that is right: PHOTO, or PHOTO#3 or PHOTO@box to say where
    #[arg(long, value_name = "PHOTO", num_args = 1..)]
    pub yes: Vec<PathBuf>,
    /// A photo that is wrong
    #[arg(long, value_name = "PHOTO", num_args = 1..)]
    pub no: Vec<PathBuf>,
    /// Withdraw the judgement on a photo
    #[arg(long, value_name = "PHOTO", num_args = 1..)]
    pub clear: Vec<PathBuf>,
    /// Take back the last round of judgements
    #[arg(long, conflicts_with_all = ["yes", "no", "clear"])]
    pub undo: bool,
    /// Make all that the search has been taught a keyword
    #[arg(long, value_name = "WORD")]
    pub keyword: Option<String>,
    /// Leave out the photos that have been judged
    #[arg(long)]
    pub unjudged: bool,
    #[command(flatten)]
    pub extent: Extent,
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten)]
    pub display: Display,
}

#[derive(Subcommand)]
pub enum Searches {
    /// List them, the newest first (the default)
    List,
    /// List the judgements of one
    Show { name: String },
    /// Forget one, and all that it taught
    Remove { name: String },
    /// Say how far repeats agree, and how far judgements depart from plain distance
    Report,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Learn {
    /// From now on, part this share of all regions from their clusters as outliers [at first: 0.02]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    pub outlier_share: Option<f32>,
    /// From now on, part the groups of at most this degree
    #[arg(long, value_name = "D", value_parser = degree)]
    pub outlier_degree: Option<f32>,
    /// Only what the log or the library has outgrown
    #[arg(long)]
    pub if_due: bool,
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
    #[arg(long, group = "shelf")]
    pub photos: bool,
    /// List the semantic clusters, which your judgements have shaped
    #[arg(long, group = "shelf")]
    pub learnt: bool,
    /// List the outlier groups: unusual things in this library
    #[arg(long, group = "shelf")]
    pub unusual: bool,
    /// List this many at most [default: all, or 30 unusual ones]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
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
        #[arg(required = true, value_name = "TERM", value_parser = with_paths())]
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

#[derive(Subcommand)]
pub enum Folders {
    /// List them (the default)
    List,
    /// Take a folder's photos out of the library. No file is touched, and no work is lost
    Remove { folder: PathBuf },
    /// The same, and keep it out of any folder that is indexed later
    Exclude { folder: PathBuf },
    /// Undo an exclusion
    Include { folder: PathBuf },
}

#[derive(Subcommand)]
pub enum Export {
    /// Keywords, saved searches and judgements, as JSON Lines
    Work {
        /// A file, or - for stdout
        out: PathBuf,
    },
    /// Every photo's regions and vectors, as Parquet
    Regions { out: PathBuf },
    /// Every match of keywords, queries or saved searches, as COCO labels
    Coco {
        out: PathBuf,
        /// One for each category [default: every keyword]
        #[arg(value_name = "QUERY", value_parser = with_paths())]
        queries: Vec<String>,
        /// A saved search, as a category
        #[arg(long = "search", value_name = "NAME")]
        searches: Vec<String>,
        /// Give file names relative to this folder [default: absolute ones]
        #[arg(long, value_name = "DIR")]
        root: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum Import {
    /// Keywords, saved searches and judgements; a second import changes nothing
    Work {
        #[arg(required = true, value_name = "IN")]
        files: Vec<PathBuf>,
    },
    /// Regions and vectors from Parquet shards, in any order; a second import changes nothing
    Regions {
        /// Shards, or folders of them
        #[arg(required = true, value_name = "IN")]
        shards: Vec<PathBuf>,
    },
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
    /// Also measure simulated feedback, memory and the semantic clusters
    #[arg(long)]
    pub feedback: bool,
    /// Also run the semantic clustering paper's experiment, after N simulated searches
    #[arg(long, value_name = "N")]
    pub log: Option<usize>,
    /// Also run its baseline of clusters by distance alone, from a JSON list of [image, region] to cluster around
    #[arg(long, value_name = "FILE")]
    pub centres: Option<PathBuf>,
    /// Keep the scratch library here, so that the next run need not index again
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
    /// Write every ranking as JSON Lines, for scoring elsewhere
    #[arg(long, value_name = "OUT.jsonl")]
    pub rankings: Option<PathBuf>,
}
