//! When a photo was taken.

use exif::{In, Tag, Value};
use jiff::civil::Date;

/// The day on the camera's clock, from EXIF.
pub fn date_taken(bytes: &[u8]) -> Option<Date> {
    let mut reader = exif::Reader::new();
    let read = reader.continue_on_error(true).read_from_container(&mut std::io::Cursor::new(bytes));
    let fields = read.or_else(|error| error.distill_partial_result(|_| ())).ok()?;
    [Tag::DateTimeOriginal, Tag::DateTimeDigitized, Tag::DateTime].into_iter().find_map(|tag| {
        let Value::Ascii(texts) = &fields.get_field(tag, In::PRIMARY)?.value else { return None };
        let time = exif::DateTime::from_ascii(texts.first()?).ok()?;
        Date::new(time.year as i16, time.month as i8, time.day as i8).ok()
    })
}
