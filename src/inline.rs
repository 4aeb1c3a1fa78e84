//! Pictures in terminals that can show them.

use std::io::{Cursor, Write};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::ValueEnum;
use icy_sixel::{DiffusionMethod, MethodForLargest, MethodForRep, PixelFormat, Quality};
use image::{ImageFormat, RgbImage};

/// The most that the kitty protocol takes in one escape sequence.
const KITTY_CHUNK: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Pictures {
    /// As this terminal allows
    #[default]
    Auto,
    /// For kitty and Ghostty
    Kitty,
    /// For iTerm2, WezTerm and Konsole
    Iterm,
    /// For foot, Windows Terminal and xterm
    Sixel,
    /// Text only
    Never,
}

impl Pictures {
    /// Settles `Auto` by what the terminal says of itself. Asking it would hang on one that does not answer.
    pub fn settled(self) -> Self {
        let has = |variable, names: &[&str]| {
            std::env::var(variable).is_ok_and(|value| names.iter().any(|name| value.contains(name)))
        };
        match self {
            // These swallow pictures, whatever terminal they run in.
            Self::Auto if has("TERM", &["tmux", "screen"]) || has("TMUX", &[""]) => Self::Never,
            Self::Auto if has("TERM", &["kitty", "ghostty"]) || has("KITTY_WINDOW_ID", &[""]) => Self::Kitty,
            Self::Auto if has("TERM_PROGRAM", &["iTerm", "WezTerm", "mintty", "rio", "Warp"]) => Self::Iterm,
            Self::Auto if has("LC_TERMINAL", &["iTerm"]) || has("KONSOLE_VERSION", &[""]) => Self::Iterm,
            Self::Auto if has("TERM", &["foot", "mlterm", "contour"]) || has("WT_SESSION", &[""]) => {
                Self::Sixel
            }
            Self::Auto => Self::Never,
            chosen => chosen,
        }
    }

    pub fn show(self, picture: &RgbImage, out: &mut impl Write) -> Result<()> {
        let encoded = |format| {
            let mut bytes = Cursor::new(Vec::new());
            picture.write_to(&mut bytes, format).map(|()| BASE64_STANDARD.encode(bytes.get_ref()))
        };
        match self {
            Self::Kitty => {
                let png = encoded(ImageFormat::Png)?;
                for start in (0..png.len()).step_by(KITTY_CHUNK) {
                    let end = png.len().min(start + KITTY_CHUNK);
                    let opening = if start == 0 { "a=T,f=100,q=2," } else { "" };
                    write!(out, "\x1b_G{opening}m={};{}\x1b\\", u8::from(end < png.len()), &png[start..end])?;
                }
            }
            Self::Iterm => write!(out, "\x1b]1337;File=inline=1:{}\x07", encoded(ImageFormat::Jpeg)?)?,
            Self::Sixel => {
                let sixels = icy_sixel::sixel_string(
                    picture,
                    picture.width() as i32,
                    picture.height() as i32,
                    PixelFormat::RGB888,
                    DiffusionMethod::Auto,
                    MethodForLargest::Auto,
                    MethodForRep::Auto,
                    Quality::AUTO,
                );
                out.write_all(sixels.map_err(|error| anyhow!("cannot draw sixels: {error}"))?.as_bytes())?;
            }
            Self::Auto | Self::Never => return Ok(()),
        }
        writeln!(out)?;
        Ok(out.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(pictures: Pictures) -> (RgbImage, String) {
        let mut rng = fastrand::Rng::with_seed(1);
        let (picture, mut out) =
            (RgbImage::from_fn(60, 48, |_, _| image::Rgb([rng.u8(..), 9, 200])), Vec::new());
        pictures.show(&picture, &mut out).unwrap();
        (picture, String::from_utf8(out).unwrap())
    }

    #[test]
    fn kitty_gets_the_picture_in_chunks_of_which_only_the_last_is_final() {
        let (picture, text) = shown(Pictures::Kitty);
        let chunks: Vec<_> =
            text.trim_end().split_terminator("\x1b\\").map(|chunk| chunk.split_once(';').unwrap()).collect();
        assert_eq!((chunks[0].0, chunks[chunks.len() - 1].0), ("\x1b_Ga=T,f=100,q=2,m=1", "\x1b_Gm=0"));
        let png = BASE64_STANDARD.decode(chunks.iter().map(|chunk| chunk.1).collect::<String>()).unwrap();
        assert_eq!(image::load_from_memory(&png).unwrap().into_rgb8(), picture);
    }

    #[test]
    fn iterm_and_sixel_get_one_sequence_of_the_right_size() {
        let text = shown(Pictures::Iterm).1;
        let data = text.strip_prefix("\x1b]1337;File=inline=1:").unwrap().strip_suffix("\x07\n").unwrap();
        assert_eq!(image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap()).unwrap().width(), 60);
        let text = shown(Pictures::Sixel).1;
        assert!(text.starts_with("\x1bP") && text.contains(";60;48") && text.ends_with("\x1b\\\n"));
    }
}
