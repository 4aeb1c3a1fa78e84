//! Resumable downloads, checked by hash.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use super::SourceFile;

const PATIENCE: Duration = Duration::from_secs(60);
/// Attempts in a row that may bring nothing new.
const FRUITLESS_ATTEMPTS: usize = 3;

/// Fetches the first of `urls` that exists. `path` appears only once its hash is right.
pub(super) fn download(
    urls: &[String],
    file: &SourceFile,
    path: &Path,
    report: &dyn Fn(u64),
) -> io::Result<()> {
    let partial_path = path.with_added_extension("findspot-part");
    let folder = path.parent().expect("a file lies in a folder");
    fs::create_dir_all(folder).map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))?;
    let mut partial = File::options().create(true).append(true).open(&partial_path)?;
    partial.lock()?;
    let mut resumed = partial.metadata()?.len() > 0;
    let agent = agent();
    loop {
        complete(&agent, urls, &mut partial, file.size, report)?;
        if file.is_at(&partial_path)? {
            partial.sync_all()?;
            return fs::rename(&partial_path, path);
        }
        partial.set_len(0)?;
        // The fault may lie in what an earlier run left, so that case gets one clean try.
        if !std::mem::take(&mut resumed) {
            return Err(io::Error::other(format!("what arrived does not have the SHA-256 {}", file.sha256)));
        }
    }
}

#[allow(deprecated, reason = "ring builds in seconds, and what it fetches is public and checked by hash")]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("findspot/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(PATIENCE / 4))
        .timeout_per_read(Some(PATIENCE))
        .build()
        .new_agent()
}

/// Lengthens `partial` to `size`, reconnecting for as long as that brings more.
fn complete(
    agent: &Agent,
    urls: &[String],
    partial: &mut File,
    size: u64,
    report: &dyn Fn(u64),
) -> io::Result<()> {
    let (mut furthest, mut fruitless) = (partial.metadata()?.len(), 0);
    while furthest < size {
        let outcome = append(agent, urls, partial, size, report);
        let length = partial.metadata()?.len();
        fruitless = if length > furthest { 0 } else { fruitless + 1 };
        furthest = furthest.max(length);
        if fruitless == FRUITLESS_ATTEMPTS {
            outcome?;
            return Err(io::Error::other(format!("the server sent {length} of {size} bytes")));
        }
        std::thread::sleep(Duration::from_millis(300) * fruitless as u32);
    }
    Ok(())
}

fn append(
    agent: &Agent,
    urls: &[String],
    partial: &mut File,
    size: u64,
    report: &dyn Fn(u64),
) -> io::Result<()> {
    let mut done = partial.metadata()?.len();
    let mut response = Err(ureq::Error::StatusCode(404));
    for url in urls {
        if matches!(response, Err(ureq::Error::StatusCode(403 | 404))) {
            response = agent.get(url).header("Range", format!("bytes={done}-")).call();
        }
    }
    let response = response.map_err(ureq::Error::into_io)?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        partial.set_len(0)?;
        done = 0;
    }
    let mut body = response.into_body().into_reader().take(size - done);
    let mut buffer = vec![0; 1 << 18];
    report(done);
    while let count @ 1.. = body.read(&mut buffer)? {
        partial.write_all(&buffer[..count])?;
        done += count as u64;
        report(done);
    }
    Ok(())
}
