//! What requests hold, read so that every fault gets an answer in JSON.

use std::ops::Range;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::{IntoParams, ToSchema};

use crate::failure::{Code, Failure};

const MAX_LIMIT: usize = 500;

macro_rules! extractor {
    ($name:ident) => {
        pub(super) struct $name<T>(pub T);

        impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for $name<T> {
            type Rejection = Failure;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
                Ok(Self(axum::extract::$name::from_request_parts(parts, state).await?.0))
            }
        }
    };
}

extractor!(Path);
extractor!(Query);

pub(super) struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        Ok(Self(axum::Json::from_request(request, state).await?.0))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// How many to pass over.
    offset: Option<u32>,
    /// How many to list at most.
    #[param(maximum = 500, default = 60)]
    limit: Option<u32>,
}

impl Paging {
    pub fn range(&self) -> Result<Range<usize>, Failure> {
        match (self.offset.unwrap_or(0) as usize, self.limit.unwrap_or(60) as usize) {
            (offset, limit @ ..=MAX_LIMIT) => Ok(offset..offset + limit),
            _ => Err(Failure::new(Code::Invalid, format!("the limit is at most {MAX_LIMIT}"))),
        }
    }
}

/// Describes one of the engine's enums, which does the reading itself.
macro_rules! described {
    ($(#[$doc:meta])* $name:ident: $($variant:ident),*) => {
        $(#[$doc])*
        #[derive(ToSchema)]
        #[schema(rename_all = "kebab-case")]
        #[expect(dead_code)]
        pub(super) enum $name { $($variant),* }
    };
}

described!(
    /// A shorter side of 336, 720, 1440 or 3024 pixels at most.
    Size: Small, Medium, Large, Full
);
described!(
    /// Which photos are searched.
    Via: Auto, Exact, Buckets, RegionTree, ImageTree
);
described!(
    /// A family of clusters.
    Shelf: Regions, Photos, Learnt, Unusual
);
described!(Verdict: Yes, No);
