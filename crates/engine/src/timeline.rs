//! A library's photos by date.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::catalog::PhotoId;
use crate::{ContentId, Result, Searcher, path_to_text};

/// What it takes to lay a photo out.
#[derive(Clone, Debug)]
pub struct Photo {
    /// From its content.
    pub id: ContentId,
    /// The name of one of its files.
    pub name: String,
    /// Upright, in pixels.
    pub size: (u32, u32),
    /// On the camera's clock, or else its oldest file's time here.
    pub date: DateTime,
}

impl Photo {
    pub(crate) fn new(
        id: ContentId,
        size: (u32, u32),
        taken: Option<DateTime>,
        path: &Path,
        modified_ns: i64,
    ) -> Self {
        let name = path_to_text(path.file_name().unwrap_or_default());
        Self { id, name, size, date: date_of(taken, modified_ns, &TimeZone::system()) }
    }

    pub(crate) fn outside(id: ContentId, size: (u32, u32), bytes: &[u8]) -> Self {
        let taken = findspot_vision::date_taken(bytes);
        Self::new(id, size, taken, "upload".as_ref(), Timestamp::now().as_nanosecond() as i64)
    }
}

/// In whole seconds.
pub(crate) fn date_of(taken: Option<DateTime>, modified_ns: i64, zone: &TimeZone) -> DateTime {
    let modified = || Timestamp::from_second(modified_ns.div_euclid(1_000_000_000)).unwrap_or_default();
    taken.unwrap_or_else(|| zone.to_datetime(modified()))
}

/// The newest first.
pub(crate) type Timeline = Vec<(DateTime, PhotoId)>;

impl Searcher {
    /// How many photos it searches.
    pub fn photo_count(&self) -> usize {
        self.space.photos.len()
    }

    /// Up to `most` photos, the newest first, after the first `offset`.
    pub fn photos(&self, offset: usize, most: usize) -> Result<Vec<Photo>> {
        let (timeline, catalog) = (self.timeline()?, self.library.catalog());
        let listed = timeline.iter().skip(offset).take(most);
        catalog.read(|| listed.filter_map(|&(_, id)| catalog.photo_numbered(id).transpose()).collect())
    }

    /// Each year and month that has photos, the newest first, with their number.
    pub fn months(&self) -> Result<Vec<((i16, i8), usize)>> {
        let month = |(date, _): &(DateTime, PhotoId)| (date.year(), date.month());
        let months = self.timeline()?.chunk_by(|a, b| month(a) == month(b));
        Ok(months.map(|photos| (month(&photos[0]), photos.len())).collect())
    }

    fn timeline(&self) -> Result<&Timeline> {
        if let Some(timeline) = self.timeline.get() {
            return Ok(timeline);
        }
        let (zone, dates) = (TimeZone::system(), self.library.catalog().photo_dates()?);
        let present = dates.into_iter().filter(|(id, ..)| self.space.place_of(*id).is_some());
        let mut timeline: Timeline =
            present.map(|(id, taken, modified)| (date_of(taken, modified, &zone), id)).collect();
        timeline.sort_unstable_by_key(|&(date, id)| (std::cmp::Reverse(date), id));
        Ok(self.timeline.get_or_init(|| timeline))
    }
}
