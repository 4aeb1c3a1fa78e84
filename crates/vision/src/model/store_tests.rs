use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;

use tempfile::TempDir;

use super::*;

const CONTENT: &[u8] = b"The quick brown fox jumps over the lazy dog";
const MODEL: Model = Model {
    repository: "maker/tiny",
    revision: "abc",
    files: &[SourceFile {
        name: "weights",
        size: CONTENT.len() as u64,
        sha256: "d7a8fbb307d7809469ca9abcb0082e4f8d5651e46d3cdb762d02d0bf37c9e592",
    }],
    packed_name: "tiny.model",
    convert: |files, out| out.add("all", &fs::read(&files[0]).unwrap()),
};

/// A store in a temporary folder, with a hub of its own on loopback.
struct Setup {
    store: ModelStore,
    /// The path and first byte of each request.
    requests: Arc<Mutex<Vec<(String, usize)>>>,
    folder: TempDir,
}

impl Setup {
    /// `answer` maps a request's path and first byte to a status, a stated length and a body.
    fn new(answer: fn(&str, usize) -> (u16, usize, &'static [u8])) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let store = ModelStore {
            cache: folder.path().join("cache"),
            hub_cache: folder.path().join("hub"),
            folder: None,
            endpoint: format!("http://{}/", listener.local_addr().unwrap()),
            offline: false,
            only_if_ready: false,
            distrusts_cache: false,
            progress: Arc::new(|_| ()),
        };
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(|line| line.unwrap().to_lowercase());
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let range = head.iter().find_map(|line| line.strip_prefix("range: bytes="));
                let from = range.unwrap().trim_end_matches('-').parse().unwrap();
                log.lock().unwrap().push((path.to_owned(), from));
                let (status, length, body) = answer(path, from);
                let head =
                    format!("HTTP/1.1 {status} X\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
                stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
            }
        });
        Self { store, requests, folder }
    }

    fn honest() -> Self {
        Self::new(|_, from| (206, CONTENT.len() - from, &CONTENT[from..]))
    }

    fn load(&self) -> Result<Vec<u8>, Error> {
        self.store.load(&MODEL, |packed| Ok(packed.array::<u8>("all", CONTENT.len())?.to_vec()))
    }

    fn first_bytes(&self) -> Vec<usize> {
        self.requests.lock().unwrap().iter().map(|request| request.1).collect()
    }

    fn leave_partial(&self, bytes: &[u8]) {
        let folder = self.store.hub_cache.join("models--maker--tiny/snapshots/abc");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("weights.findspot-part"), bytes).unwrap();
    }
}

#[test]
fn downloads_once_and_then_needs_only_the_converted_file() {
    let setup = Setup::honest();
    assert_eq!(setup.load().unwrap(), CONTENT);
    fs::remove_dir_all(&setup.store.hub_cache).unwrap();
    assert_eq!(setup.load().unwrap(), CONTENT);
    assert_eq!(*setup.requests.lock().unwrap(), [("/maker/tiny/resolve/abc/weights".to_owned(), 0)]);
}

#[test]
fn a_model_with_one_wrong_byte_is_fetched_again() {
    let mut setup = Setup::honest();
    let path = setup.store.cache.join(MODEL.packed_name);
    // A write changes the file's time. Decay on the disk does not, and takes a check to find.
    for is_decay in [false, true] {
        setup.load().unwrap();
        fs::remove_dir_all(&setup.store.hub_cache).unwrap();
        let (mut bytes, time) = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        bytes[3] ^= 1;
        fs::write(&path, bytes).unwrap();
        let time = time + std::time::Duration::from_secs(u64::from(!is_decay));
        File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
        setup.store.distrusts_cache = is_decay;
        assert_eq!(setup.load().unwrap(), CONTENT);
    }
    assert_eq!(setup.first_bytes(), [0; 3]);
}

#[test]
fn resumes_after_each_dropped_connection() {
    let setup =
        Setup::new(|_, from| (206, CONTENT.len() - from, &CONTENT[from..CONTENT.len().min(from + 10)]));
    setup.leave_partial(&CONTENT[..5]);
    assert_eq!(setup.load().unwrap(), CONTENT);
    assert_eq!(setup.first_bytes(), [5, 15, 25, 35]);
}

#[test]
fn starts_over_when_the_server_ignores_ranges() {
    let setup = Setup::new(|_, _| (200, CONTENT.len(), CONTENT));
    setup.leave_partial(&CONTENT[..5]);
    assert_eq!(setup.load().unwrap(), CONTENT);
    assert_eq!(setup.first_bytes(), [5]);
}

#[test]
fn starts_over_when_the_part_on_disk_is_wrong() {
    let setup = Setup::honest();
    setup.leave_partial(b"wrong");
    assert_eq!(setup.load().unwrap(), CONTENT);
    assert_eq!(setup.first_bytes(), [5, 0]);
}

#[test]
fn takes_the_newest_revision_when_the_pinned_one_is_missing() {
    let setup =
        Setup::new(
            |path, _| if path.contains("/main/") { (200, CONTENT.len(), CONTENT) } else { (404, 0, b"") },
        );
    assert_eq!(setup.load().unwrap(), CONTENT);
}

#[test]
fn refuses_other_content_and_says_what_to_do() {
    let setup = Setup::new(|_, _| (200, CONTENT.len(), b"The quick brown fox jumps over the lazy cat"));
    let message = setup.load().unwrap_err().to_string();
    assert!(message.contains("SHA-256") && message.contains("FINDSPOT_MODEL_DIR"), "{message}");
    assert!(!setup.store.cache.join(MODEL.packed_name).exists());
}

#[test]
fn gives_up_on_a_failing_server() {
    let setup = Setup::new(|_, _| (503, 0, b""));
    let message = setup.load().unwrap_err().to_string();
    assert!(message.contains("503") && message.contains("HF_ENDPOINT"), "{message}");
}

#[test]
fn offline_takes_a_folder_and_asks_no_server() {
    let mut setup = Setup::honest();
    setup.store.offline = true;
    assert!(setup.load().unwrap_err().to_string().contains("HF_HUB_OFFLINE"));
    setup.store.folder = Some(setup.folder.path().to_owned());
    fs::write(setup.folder.path().join("weights"), &CONTENT[1..]).unwrap();
    assert!(setup.load().unwrap_err().to_string().contains("SHA-256"));
    fs::write(setup.folder.path().join("weights"), CONTENT).unwrap();
    assert_eq!(setup.load().unwrap(), CONTENT);
    assert!(setup.first_bytes().is_empty());
}

#[test]
fn converts_again_when_the_converted_file_is_cut_short() {
    let setup = Setup::honest();
    setup.load().unwrap();
    let path = setup.store.cache.join(MODEL.packed_name);
    for length in [60, 20, 0] {
        File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        assert_eq!(setup.load().unwrap(), CONTENT);
    }
    assert_eq!(setup.first_bytes(), [0]);
}
