//! A running `findspot serve`, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use crate::sandbox::Sandbox;

pub struct Served {
    /// As it was printed.
    pub url: String,
    agent: ureq::Agent,
    child: Child,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&self.body)))
    }

    /// The status, and the code of the failure.
    pub fn refusal(&self) -> (u16, String) {
        (self.status, self.json()["code"].as_str().unwrap_or_default().into())
    }
}

/// Every byte escaped.
pub fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02x}")).collect()
}

impl Served {
    pub fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["--json", "serve", "--port", "0"], arguments].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().to_owned();
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        Self { url, agent: config.build().into(), child }
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let origin = &self.url[..self.url.rfind('/').unwrap()];
        let request = Request::builder().method(method).uri(format!("{origin}{path}"));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let mut response = match method {
            "GET" | "DELETE" => self.agent.run(request.body(()).unwrap()).unwrap(),
            _ => self.agent.run(request.body(body).unwrap()).unwrap(),
        };
        let body = response.body_mut().read_to_vec().unwrap();
        Reply { status: response.status().as_u16(), headers: response.headers().clone(), body }
    }

    pub fn fetch(&self, path: &str) -> Reply {
        self.send("GET", &format!("/api/{path}"), &[], &[])
    }

    pub fn submit(&self, method: &str, path: &str, body: Value) -> Reply {
        let headers = [("content-type", "application/json")];
        self.send(method, &format!("/api/{path}"), &headers, body.to_string().as_bytes())
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        succeeded(self.fetch(path))
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        succeeded(self.submit("POST", path, body))
    }

    /// Until the library has this many photos, and nothing is left to do.
    #[track_caller]
    pub fn await_photos(&self, count: usize) {
        let started = Instant::now();
        loop {
            let activity = self.get("activity");
            if activity["photos"] == count && activity["state"] == "idle" {
                return;
            }
            assert!(started.elapsed() < Duration::from_secs(120), "{activity}");
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    /// Of the photo with this file name.
    pub fn id(&self, name: &str) -> String {
        let photos = self.get("photos?limit=500");
        let photo = photos["items"].as_array().unwrap().iter().find(|photo| photo["name"] == name);
        photo.unwrap()["id"].as_str().unwrap().into()
    }
}

#[track_caller]
fn succeeded(reply: Reply) -> Value {
    assert!(reply.status < 300, "{} {}", reply.status, reply.json());
    reply.json()
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
