//! Places in a photo.

use serde::Serialize;

/// A box, in fractions of the upright photo's width and height.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "[f32; 4]")]
pub struct Rect {
    x0: f32,
    y0: f32,
    x1: f32,
    y1: f32,
}

impl Rect {
    /// The whole photo.
    pub const WHOLE: Self = Self { x0: 0.0, y0: 0.0, x1: 1.0, y1: 1.0 };

    /// From left, top, right and bottom. `None` unless the box has an area and lies in the photo.
    pub fn new([x0, y0, x1, y1]: [f32; 4]) -> Option<Self> {
        let spans = |low, high| 0.0 <= low && low < high && high <= 1.0;
        (spans(x0, x1) && spans(y0, y1)).then_some(Self { x0, y0, x1, y1 })
    }

    /// Left, top, right and bottom.
    pub fn edges(self) -> [f32; 4] {
        [self.x0, self.y0, self.x1, self.y1]
    }

    /// The share of the photo that the box covers.
    pub fn area(self) -> f32 {
        (self.x1 - self.x0) * (self.y1 - self.y0)
    }

    /// The area of the intersection of two boxes as a share of that of their union.
    pub fn overlap(self, other: Self) -> f32 {
        let edges =
            [self.x0.max(other.x0), self.y0.max(other.y0), self.x1.min(other.x1), self.y1.min(other.y1)];
        Self::new(edges).map_or(0.0, |both| both.area() / (self.area() + other.area() - both.area()))
    }

    /// The share of the box that lies in each cell of a grid over the photo, row by row.
    pub fn shares(self, columns: usize, rows: usize) -> Vec<f32> {
        let along = |low: f32, high: f32, cells: usize| -> Vec<f32> {
            let before = |cell: usize| (cell as f32 / cells as f32).clamp(low, high);
            (0..cells).map(|cell| (before(cell + 1) - before(cell)) / (high - low)).collect()
        };
        let (across, down) = (along(self.x0, self.x1, columns), along(self.y0, self.y1, rows));
        down.iter().flat_map(|down| across.iter().map(move |across| across * down)).collect()
    }
}

impl From<Rect> for [f32; 4] {
    /// Rounded for people to read.
    fn from(rect: Rect) -> Self {
        rect.edges().map(|edge| (edge * 1e4).round() / 1e4)
    }
}

/// Some of the cells of a grid laid over the whole photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    /// Columns, rows, then one bit for each cell, row by row.
    bytes: Vec<u8>,
}

impl Mask {
    /// The cells, numbered row by row, for which `holds` is true.
    pub fn from_fn(columns: u8, rows: u8, holds: impl Fn(usize) -> bool) -> Self {
        let cells = usize::from(columns) * usize::from(rows);
        let mut bytes = vec![columns, rows];
        bytes.resize(2 + cells.div_ceil(8), 0);
        (0..cells).filter(|&cell| holds(cell)).for_each(|cell| bytes[2 + cell / 8] |= 1 << (cell % 8));
        Self { bytes }
    }

    /// The cells that a box covers well; at least one.
    pub(crate) fn of_box(columns: u8, rows: u8, rect: Rect) -> Self {
        let shares = rect.shares(columns.into(), rows.into());
        let most = shares.iter().fold(0f32, |most, &share| most.max(share));
        Self::from_fn(columns, rows, |cell| shares[cell] >= most / 2.0)
    }

    /// One mask for each label from zero up, given each cell's label; the largest first.
    pub(crate) fn of_labels(columns: u8, rows: u8, labels: &[usize]) -> Vec<Self> {
        let count = labels.iter().max().map_or(0, |last| last + 1);
        let mut masks: Vec<Self> =
            (0..count).map(|label| Self::from_fn(columns, rows, |cell| labels[cell] == label)).collect();
        masks.sort_by(|a, b| b.area().total_cmp(&a.area()));
        masks
    }

    /// The cells that any of `masks`, which share a grid, holds.
    pub fn union<'a>(masks: impl IntoIterator<Item = &'a Self>) -> Self {
        let both =
            |a: Self, b: Self| Self::from_fn(a.bytes[0], a.bytes[1], |cell| a.holds(cell) || b.holds(cell));
        masks.into_iter().cloned().reduce(both).unwrap_or_else(|| Self::from_fn(1, 1, |_| false))
    }

    /// The stored form.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads one stored mask off the front of `bytes`.
    pub fn take_from(bytes: &mut &[u8]) -> Option<Self> {
        let cells = usize::from(*bytes.first()?) * usize::from(*bytes.get(1)?);
        Some(Self { bytes: bytes.split_off(..2 + cells.div_ceil(8))?.to_vec() })
    }

    /// The grid's columns and rows.
    pub fn grid(&self) -> (usize, usize) {
        (self.bytes[0].into(), self.bytes[1].into())
    }

    /// Whether the mask holds a cell.
    pub fn holds(&self, cell: usize) -> bool {
        self.bytes[2 + cell / 8] & (1 << (cell % 8)) != 0
    }

    /// The cells held, in order.
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = usize> {
        let (columns, rows) = self.grid();
        (0..columns * rows).filter(|&cell| self.holds(cell))
    }

    /// The share of the photo that the mask covers.
    pub fn area(&self) -> f32 {
        let (columns, rows) = self.grid();
        self.bytes[2..].iter().map(|byte| byte.count_ones()).sum::<u32>() as f32 / (columns * rows) as f32
    }

    /// Smooth lines around the cells.
    pub fn rings(&self) -> Vec<crate::Ring> {
        let (columns, rows) = self.grid();
        crate::contour::rings(columns, rows, |cell| self.holds(cell))
    }

    /// The smallest box around the mask.
    pub fn bounds(&self) -> Rect {
        let (columns, rows) = self.grid();
        let (first, last) = (self.cells().next().unwrap_or(0), self.cells().next_back().unwrap_or(0));
        let (y0, y1) = (first / columns, last / columns + 1);
        let is_used = |&x: &usize| (y0..y1).any(|y| self.holds(y * columns + x));
        let (x0, x1) =
            ((0..columns).find(is_used).unwrap_or(0), (0..columns).rfind(is_used).map_or(0, |x| x + 1));
        let share = |cells: usize, of: usize| cells as f32 / of as f32;
        Rect::new([share(x0, columns), share(y0, rows), share(x1, columns), share(y1, rows)])
            .unwrap_or(Rect::WHOLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_needs_an_area_inside_the_photo() {
        for edges in
            [[0.5, 0.0, 0.5, 1.0], [0.6, 0.0, 0.5, 1.0], [0.0, -0.1, 1.0, 1.0], [0.0, 0.0, 1.0, f32::NAN]]
        {
            assert_eq!(Rect::new(edges), None);
        }
    }

    #[test]
    fn a_box_is_shared_among_cells_by_area() {
        let shares = Rect::new([0.25, 0.5, 1.0, 1.0]).unwrap().shares(2, 2);
        assert_eq!(shares, [0.0, 0.0, 1.0 / 3.0, 2.0 / 3.0]);
        assert_eq!(Rect::new([0.0, 0.0, 1e-30, 1e-30]).unwrap().shares(2, 1), [1.0, 0.0]);
    }

    #[test]
    fn masks_survive_storage_and_know_their_bounds() {
        let masks = [Mask::from_fn(5, 4, |cell| [6, 13].contains(&cell)), Mask::from_fn(1, 1, |_| true)];
        assert_eq!(masks[0].bounds().edges(), [0.2, 0.25, 0.8, 0.75]);
        assert_eq!(masks[0].area(), 0.1);
        let stored = [masks[0].as_bytes(), masks[1].as_bytes()].concat();
        let mut rest = stored.as_slice();
        assert_eq!(std::iter::from_fn(|| Mask::take_from(&mut rest)).collect::<Vec<_>>(), masks);
    }
}
