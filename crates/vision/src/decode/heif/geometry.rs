//! The crops, turns and flips that make a HEIF picture upright, in the order in which the file lists them.

use heic_rs::props::simple::parse_clap;
use heic_rs::transform::crop_rect;
use image::DynamicImage;
use image::metadata::Orientation::{self, FlipHorizontal, FlipVertical, Rotate90, Rotate180, Rotate270};

use super::container::Picture;
use crate::decode::colour::DeepImage;
use crate::decode::{Size, turned};

pub(super) struct Geometry {
    steps: Vec<Step>,
    /// After all the steps.
    pub size: Size,
}

enum Step {
    Crop { corner: (u32, u32), size: Size },
    Turn(Orientation),
}

impl Geometry {
    pub fn of(picture: &Picture) -> Self {
        let (mut steps, mut size) = (Vec::new(), picture.size);
        for property in &picture.properties {
            let step = match (&property.boxtype, property.payload) {
                // The file counts quarter turns anticlockwise.
                (b"irot", [turns, ..]) if turns % 4 != 0 => {
                    Step::Turn([Rotate270, Rotate180, Rotate90][usize::from(turns % 4 - 1)])
                }
                (b"imir", [mode, ..]) => {
                    Step::Turn(if mode % 2 == 0 { FlipVertical } else { FlipHorizontal })
                }
                (b"clap", _) => match parse_clap(property).and_then(|crop| crop_rect(size.0, size.1, crop)) {
                    Ok((left, top, width, height)) => {
                        Step::Crop { corner: (left, top), size: (width, height) }
                    }
                    // Viewers ignore a crop that makes no sense.
                    Err(_) => continue,
                },
                _ => continue,
            };
            size = match step {
                Step::Crop { size, .. } => size,
                Step::Turn(turn) => turned(size, turn),
            };
            steps.push(step);
        }
        Self { steps, size }
    }

    /// Whether a thumbnail is large enough, is turned alike and has the same shape, so no bars.
    pub fn can_stand_in_for(&self, main: &Self, short_side: u32) -> bool {
        let shape = |(width, height): Size| f64::from(width) / f64::from(height);
        self.size.0.min(self.size.1) >= short_side
            && (shape(self.size) / shape(main.size) - 1.0).abs() < 0.005
            && self.turns().eq(main.turns())
    }

    /// `pixels` are the picture reduced by `factor`.
    pub fn apply(&self, pixels: DeepImage, factor: u32) -> DeepImage {
        let mut image = DynamicImage::from(pixels);
        for step in &self.steps {
            match *step {
                Step::Crop { corner: (left, top), size: (width, height) } => {
                    image = image.crop_imm(left / factor, top / factor, width / factor, height / factor);
                }
                Step::Turn(turn) => image.apply_orientation(turn),
            }
        }
        image.into_rgb16()
    }

    fn turns(&self) -> impl Iterator<Item = Orientation> {
        self.steps.iter().filter_map(|step| if let Step::Turn(turn) = step { Some(*turn) } else { None })
    }
}
