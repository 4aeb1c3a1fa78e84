//! Who may ask.
//!
//! Any site that the user has open can send requests to a loopback address, and by pointing a name of
//! its own there can read the answers too. So the name that a request was sent to and the site that
//! sent it are both checked.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use serde::Deserialize;

use crate::Error;
use crate::failure::{Code, Failure};

pub(crate) const MIN_TOKEN: usize = 8;

const SAFEGUARDS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

const TOKEN_FORM: &str = r#"<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<title>findspot</title><h1>findspot</h1><form>
<p>Open the address that <code>findspot serve</code> printed, or enter its token.</p>
<label>Access token <input name="token" type="password" required autofocus></label> <button>Open</button></form>"#;

pub(crate) struct Guard {
    address: SocketAddr,
    token: Option<String>,
}

#[derive(Deserialize)]
struct Offer {
    token: String,
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_loopback(host: &Authority) -> bool {
    let name = host.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl Guard {
    pub fn new(address: SocketAddr, token: Option<String>) -> Result<Self, Error> {
        let fits_a_url = |character: char| character.is_ascii_alphanumeric() || "-._~".contains(character);
        let token = match token {
            Some(token) if token.len() < MIN_TOKEN || !token.chars().all(fits_a_url) => {
                return Err(Error::WeakToken);
            }
            None if !address.ip().is_loopback() => {
                let mut bytes = [0; 16];
                getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
                Some(format!("{:032x}", u128::from_le_bytes(bytes)))
            }
            token => token,
        };
        Ok(Self { address, token })
    }

    pub fn url(&self) -> String {
        let host = Some(self.address.ip()).filter(|host| !host.is_unspecified());
        let address = SocketAddr::new(host.unwrap_or(Ipv4Addr::LOCALHOST.into()), self.address.port());
        format!(
            "http://{address}/{}",
            self.token.as_ref().map_or(String::new(), |token| format!("?token={token}"))
        )
    }

    /// Cookies are not kept apart by port.
    fn cookie_name(&self) -> String {
        format!("findspot-{}", self.address.port())
    }

    fn is_token(&self, offered: &str) -> bool {
        self.token
            .as_ref()
            .is_some_and(|token| constant_time_eq::constant_time_eq(token.as_bytes(), offered.as_bytes()))
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let bearer = text(headers, "authorization").and_then(|value| value.split_once(' '));
        let mut cookies = Cookie::split_parse(text(headers, "cookie").unwrap_or_default()).flatten();
        bearer.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && self.is_token(token))
            || cookies.any(|cookie| cookie.name() == self.cookie_name() && self.is_token(cookie.value()))
    }

    /// The answer to a request that goes no further.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let (headers, is_api) = (request.headers(), crate::api::holds(request.uri().path()));
        let foreign = |message| Some(Failure::new(Code::Foreign, message).into_response());
        let Some(host) = text(headers, "host").and_then(|host| host.parse::<Authority>().ok()) else {
            return foreign("the request has no valid Host");
        };
        // Under a token any name will do, since another site's name has no cookie.
        if self.token.is_none() && !is_loopback(&host) {
            return foreign("this server answers only to localhost; with --token it answers to any name");
        }
        let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, site)| host == *site);
        let is_link = !is_api && request.method() == Method::GET;
        let is_from_elsewhere = matches!(text(headers, "sec-fetch-site"), Some("cross-site" | "same-site"));
        if !text(headers, "origin").is_none_or(is_own) || (is_from_elsewhere && !is_link) {
            return foreign("this server answers no request from another site");
        }
        self.token.as_ref()?;
        let offer =
            Query::<Offer>::try_from_uri(request.uri()).ok().filter(|offer| self.is_token(&offer.token));
        match offer {
            Some(Query(Offer { token })) if is_link => {
                let cookie = Cookie::build((self.cookie_name(), token)).path("/").http_only(true);
                let cookie = cookie.same_site(SameSite::Lax).permanent().to_string();
                Some(([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response())
            }
            _ if self.has_token(headers) => None,
            _ => {
                let refusal = match is_link {
                    true => Html(TOKEN_FORM).into_response(),
                    false => Failure::new(Code::Unauthorized, "send the header Authorization: Bearer TOKEN")
                        .into_response(),
                };
                Some(
                    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], refusal)
                        .into_response(),
                )
            }
        }
    }
}

pub(crate) async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.extend(
        SAFEGUARDS.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))),
    );
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
