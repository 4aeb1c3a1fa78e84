//! Matches as labels, in the JSON of the COCO data set.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use findspot_vision::Ring;
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    Error, Hit, Limit, PhotoName, Query, Result, SearchOptions, Searcher, Term, Verdict, path_to_text,
};

/// A piece with less than this share of the area of a hit's largest is a stray, not a second thing.
const LEAST_PIECE: f32 = 0.25;
/// The hits that are outlined between two reports of progress.
const BATCH: usize = 64;

/// What to export. With no query and no search, it is every keyword.
#[derive(Default)]
pub struct CocoOptions {
    /// Each becomes a category.
    pub queries: Vec<String>,
    /// So does each of these saved searches.
    pub searches: Vec<String>,
    /// What file names are relative to; without it they are absolute.
    pub root: Option<PathBuf>,
    /// How the queries are searched.
    pub way: SearchOptions,
}

/// Labels, which serialise as COCO has them.
#[derive(Serialize)]
pub struct Coco {
    info: Info,
    licenses: [(); 0],
    categories: Vec<Category>,
    images: Vec<Image>,
    annotations: Vec<Annotation>,
}

/// What [`Searcher::export_coco`] wrote.
#[derive(Debug, Serialize)]
pub struct CocoReport {
    /// Keywords, queries and searches.
    pub categories: usize,
    /// Photos that match any.
    pub photos: usize,
    /// Outlines in those.
    pub annotations: usize,
}

#[derive(Serialize)]
struct Info {
    description: &'static str,
    version: &'static str,
}

#[derive(Serialize)]
struct Category {
    id: usize,
    name: String,
    supercategory: &'static str,
}

#[derive(Serialize)]
struct Image {
    id: usize,
    file_name: String,
    width: u32,
    height: u32,
}

#[derive(Serialize)]
struct Annotation {
    id: usize,
    image_id: usize,
    category_id: usize,
    #[serde(flatten)]
    shape: Shape,
    iscrowd: u8,
    score: f32,
    /// Whether the user said yes to the photo.
    confirmed: bool,
}

/// In pixels.
#[derive(Clone, PartialEq, Serialize)]
struct Shape {
    segmentation: [Vec<f32>; 1],
    bbox: [f32; 4],
    area: f32,
}

impl Shape {
    fn of(ring: &Ring, (width, height): (u32, u32)) -> Self {
        let tenths = |value: f32| (value * 10.0).round() / 10.0;
        let points: Vec<[f32; 2]> =
            ring.iter().map(|[x, y]| [x * width as f32, y * height as f32].map(tenths)).collect();
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
            points
                .iter()
                .fold((f32::MAX, 0f32), |(low, high), point| (low.min(point[axis]), high.max(point[axis])))
        });
        let sides = points.iter().zip(points.iter().cycle().skip(1));
        let area = sides.map(|(a, b)| (b[0] - a[0]) * (2.0 * top - a[1] - b[1]) / 2.0).sum();
        Self {
            bbox: [left, top, right - left, bottom - top].map(tenths),
            area: tenths(area),
            segmentation: [points.concat()],
        }
    }
}

impl Searcher {
    /// Writes every match with its outlines. `progress` hears how many hits of how many have theirs.
    pub fn export_coco(
        &self,
        path: &Path,
        options: &CocoOptions,
        progress: &mut dyn FnMut(usize, usize),
    ) -> Result<CocoReport> {
        self.library.write_file(path, |out| {
            let labels = self.coco(options, progress)?;
            serde_json::to_writer(out, &labels).map_err(|error| Error::io(path)(error.into()))?;
            let Coco { categories, images, annotations, .. } = labels;
            Ok(CocoReport {
                categories: categories.len(),
                photos: images.len(),
                annotations: annotations.len(),
            })
        })
    }

    /// What [`export_coco`](Self::export_coco) writes.
    pub fn coco(&self, options: &CocoOptions, progress: &mut dyn FnMut(usize, usize)) -> Result<Coco> {
        let root = options.root.as_deref().map(crate::folders::spelled).transpose()?;
        let (named, mut done) = (self.matches_by_name(options)?, 0);
        let total = named.iter().map(|(_, hits)| hits.len()).sum();
        let (mut categories, mut images, mut annotations) = (Vec::new(), Vec::new(), Vec::new());
        let mut image_ids = HashMap::new();
        for ((name, hits), category_id) in named.into_iter().zip(1..) {
            categories.push(Category { id: category_id, name, supercategory: "" });
            for hits in hits.chunks(BATCH) {
                let shapes: Vec<_> = hits.par_iter().map(|hit| self.shapes(hit)).collect::<Result<_>>()?;
                for (hit, shapes) in hits.iter().zip(shapes) {
                    let image_id = *image_ids.entry(hit.photo.id).or_insert(images.len() + 1);
                    if image_id > images.len() {
                        let (width, height) = hit.photo.size;
                        images.push(Image {
                            id: image_id,
                            file_name: file_name(hit, root.as_deref())?,
                            width,
                            height,
                        });
                    }
                    for shape in shapes {
                        let (id, confirmed) = (annotations.len() + 1, hit.judgement == Some(Verdict::Yes));
                        annotations.push(Annotation {
                            id,
                            image_id,
                            category_id,
                            shape,
                            iscrowd: 0,
                            score: hit.score,
                            confirmed,
                        });
                    }
                }
                done += hits.len();
                progress(done, total);
            }
        }
        let info = Info { description: "Model-labelled by findspot", version: env!("CARGO_PKG_VERSION") };
        Ok(Coco { info, licenses: [], categories, images, annotations })
    }

    fn matches_by_name(
        &self,
        CocoOptions { queries, searches, way, .. }: &CocoOptions,
    ) -> Result<Vec<(String, Vec<Hit>)>> {
        let (library, mut named) = (&self.library, Vec::new());
        let every = |way: SearchOptions| SearchOptions {
            limit: Limit::Matches(usize::MAX),
            with_extents: true,
            ..way
        };
        let mut queries: Vec<(String, Query)> = queries
            .iter()
            .map(|text| Ok((crate::words::tidy(text), library.parse(text)?)))
            .collect::<Result<_>>()?;
        if queries.is_empty() && searches.is_empty() {
            let keywords = library.keywords()?.into_iter();
            queries.extend(keywords.map(|keyword| (String::new(), Query::Term(Term::Keyword(keyword.word)))));
            if queries.is_empty() {
                return Err(Error::Refused(
                    "the library has no keywords; name a query or a saved search to export".into(),
                ));
            }
        }
        for (typed, query) in queries {
            let hits = self.search(&query, &every(*way))?.hits;
            named.push((
                if let Query::Term(Term::Keyword(word) | Term::Text(word)) = query { word } else { typed },
                hits,
            ));
        }
        for name in searches {
            let mut search = self.saved(library.search_named(name)?)?;
            search.options = every(search.options);
            named.push((name.clone(), search.results()?.hits));
        }
        match named
            .iter()
            .enumerate()
            .find(|&(at, (name, _))| named[..at].iter().any(|(other, _)| other == name))
        {
            Some((_, (name, _))) => Err(Error::Refused(format!("two categories would be named {name:?}"))),
            None => Ok(named),
        }
    }

    /// One for each connected piece of the hit. A hit that has no region is its whole photo.
    fn shapes(&self, hit: &Hit) -> Result<Vec<Shape>> {
        let extents: Vec<Vec<usize>> = hit.regions.iter().map(|region| region.extent.clone()).collect();
        let outlines = match extents.is_empty() {
            true => vec![vec![vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]]],
            false => self.library.outlines(&PhotoName::Id(hit.photo.id), &extents)?,
        };
        let mut shapes = Vec::new();
        for (mut rings, extent) in outlines.into_iter().zip(extents.iter().map(Some).chain([None])) {
            // The photo's edges can squeeze a small region out of the fine outlines.
            if let Some(extent) = extent.filter(|_| rings.is_empty()) {
                rings =
                    findspot_vision::Mask::union(extent.iter().map(|number| &hit.masks[number - 1])).rings();
            }
            // COCO's polygons have no holes, and the ring of a hole has a negative area.
            let pieces: Vec<Shape> = rings.iter().map(|ring| Shape::of(ring, hit.photo.size)).collect();
            let least = LEAST_PIECE * pieces.iter().map(|piece| piece.area).fold(0.0, f32::max);
            for piece in pieces.into_iter().filter(|piece| piece.area >= least) {
                shapes.extend((!shapes.contains(&piece)).then_some(piece));
            }
        }
        Ok(shapes)
    }
}

fn file_name(hit: &Hit, root: Option<&Path>) -> Result<String> {
    let Some(root) = root else { return Ok(path_to_text(&hit.path)) };
    let inside = [&hit.path].into_iter().chain(&hit.copies).find_map(|path| path.strip_prefix(root).ok());
    inside.map(path_to_text).ok_or_else(|| {
        Error::Refused(format!(
            "{} is not in {}; add in:FOLDER to the query",
            hit.path.display(),
            root.display()
        ))
    })
}
