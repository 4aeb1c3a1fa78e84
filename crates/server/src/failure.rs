//! Errors as the API reports them.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::{BytesRejection, JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use findspot_engine::{Error, VisionError};
use serde::Serialize;
use utoipa::ToSchema;

/// The kind of a failure.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    Invalid,
    Syntax,
    Unauthorized,
    Foreign,
    NotFound,
    Offline,
    WrongMethod,
    EmptyLibrary,
    NotReady,
    Retired,
    TooLarge,
    BadPhoto,
    NoText,
    Refused,
    Internal,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Failure {
    code: Code,
    /// For people.
    message: String,
    /// For a syntax error, the characters of the query before the fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    place: Option<usize>,
}

impl Failure {
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: message.to_string(), place: None }
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(Code::Internal, cause)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::Invalid | Code::Syntax => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Foreign => StatusCode::FORBIDDEN,
            Code::NotFound | Code::Offline => StatusCode::NOT_FOUND,
            Code::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Code::EmptyLibrary | Code::NotReady => StatusCode::CONFLICT,
            Code::Retired => StatusCode::GONE,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::BadPhoto | Code::NoText | Code::Refused => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self)).into_response()
    }
}

impl From<Error> for Failure {
    /// Where the engine's message points to a command, the page gets one of its own.
    fn from(error: Error) -> Self {
        match &error {
            Error::Syntax(syntax) => {
                Self { place: Some(syntax.place), ..Self::new(Code::Syntax, &syntax.message) }
            }
            Error::BadPhoto { cause, .. } => Self::new(Code::BadPhoto, cause),
            Error::NoSuchPhoto(_) | Error::NoSuchRegion { .. } => Self::new(Code::NotFound, error),
            Error::NoSuchCluster(id) => Self::new(Code::NotFound, format!("there is no cluster {id}")),
            Error::NoSuchSearch(name) => {
                Self::new(Code::NotFound, format!("there is no saved search {name}"))
            }
            Error::NoSuchKeyword(word) => Self::new(Code::NotFound, format!("there is no keyword “{word}”")),
            Error::Offline(_) => Self::new(Code::Offline, error),
            Error::RetiredCluster(_) => Self::new(Code::Retired, error),
            Error::EmptyLibrary(_) => Self::new(Code::EmptyLibrary, "the library has no photos yet"),
            Error::Vision(VisionError::ModelNotReady) | Error::Busy(_) | Error::Switched => {
                Self::new(Code::NotReady, error)
            }
            Error::Vision(VisionError::NoText(features)) => Self::new(
                Code::NoText,
                format!("{features} cannot search by text; point at a thing, or use a keyword"),
            ),
            Error::Refused(_) | Error::Undescribed(_) | Error::Vision(VisionError::TextTooLong { .. }) => {
                Self::new(Code::Refused, error)
            }
            _ => Self::internal(error),
        }
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Failure {
            fn from(rejection: $rejection) -> Self {
                match rejection.status() {
                    StatusCode::PAYLOAD_TOO_LARGE => Self::new(Code::TooLarge, crate::api::body_limits()),
                    _ => Self::new(Code::Invalid, rejection.body_text()),
                }
            }
        }
    )*};
}

from_rejections!(BytesRejection, JsonRejection, PathRejection, QueryRejection);
