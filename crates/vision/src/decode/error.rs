//! Why a file gave no photo.

use super::MAX_FILE_BYTES;
use super::memory::{MAX_BYTES, MAX_PIXELS};

/// Why a file gave no photo.
#[derive(Debug, thiserror::Error, PartialEq)]
#[expect(missing_docs, reason = "the messages say what each case is")]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("the content is not a JPEG, HEIF, AVIF, JPEG XL, PNG, WebP, TIFF, GIF, BMP or camera RAW image")]
    NotAnImage,
    #[error("the image is of a kind that is not supported: {0}")]
    Unsupported(String),
    #[error("the RAW file holds no preview that can be read")]
    NoPreview,
    #[error("the file ends before the image does; it may be half copied")]
    Truncated,
    #[error("the file is larger than {} GiB", MAX_FILE_BYTES >> 30)]
    FileTooLarge,
    #[error(
        "the image has more than {} megapixels or would take more than {} GiB to decode",
        MAX_PIXELS / 1_000_000,
        MAX_BYTES >> 30
    )]
    TooManyPixels,
    /// The machine's doing rather than the file's, so it is worth another try later.
    #[error("the system has not the {} MiB of memory that the image needs", .0 >> 20)]
    OutOfMemory(u64),
    #[error("the image is damaged: {0}")]
    Damaged(String),
    /// A panic, with its place in the source.
    #[error("the image is damaged: the decoder gave up at {0}")]
    DecoderFailed(String),
}

impl DecodeError {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string().trim().to_owned())
    }

    pub(super) fn unsupported(kind: impl ToString) -> Self {
        Self::Unsupported(kind.to_string())
    }
}

impl From<std::io::Error> for DecodeError {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::damaged(error) }
    }
}
