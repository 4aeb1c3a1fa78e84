use std::fs;

use serde_json::{Value, json};

use crate::sandbox::*;
use crate::served::*;

fn served() -> (Sandbox, Served) {
    let sandbox = Sandbox::with_library();
    let server = Served::start(&sandbox, &[]);
    server.await_photos(24);
    (sandbox, server)
}

/// With those in stacks.
fn paths(results: &Value) -> Vec<Value> {
    let hits = results["hits"].as_array().unwrap().iter();
    hits.flat_map(|hit| [hit].into_iter().chain(hit["stack"].as_array().unwrap()))
        .map(|hit| hit["path"].clone())
        .collect()
}

#[test]
fn pages_of_hits_join_up_to_what_the_command_line_finds() {
    let (sandbox, server) = served();
    let query = format!("like:id:{}{LEFT} AND NOT name:both", server.id("red-0.png"));
    let expected: Vec<Value> =
        sandbox.json(&["search", &query, "--all"]).iter().map(|hit| hit["path"].clone()).collect();
    for stack in [false, true] {
        let page = |offset, limit| {
            server.get(&format!("search?q={}&stack={stack}&offset={offset}&limit={limit}", escaped(&query)))
        };
        let (whole, mut joined) = (page(0, 500), Vec::new());
        for offset in (0..).step_by(4) {
            joined.extend(paths(&page(offset, 4)));
            if page(offset, 4)["has_more"] == false {
                break;
            }
        }
        assert_eq!((joined.len(), &joined), (18, &paths(&whole)));
        assert!(stack || joined == expected);
        assert_eq!(whole["matches"], 6);
    }
}

#[test]
fn near_copies_fold_and_other_scenes_do_not() {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("photos", 0..1);
    let mut retouched = scene(0, Some(RED), None);
    retouched[(3, 3)].0 = [255; 3];
    sandbox.save("photos/retouched.png", &retouched);
    sandbox.index("photos");
    let server = Served::start(&sandbox, &[]);
    let results = server.get(&format!("search?q=like:id:{}", server.id("red-0.png")));
    assert_eq!(results["hits"].as_array().unwrap().len(), 4);
    assert_eq!(results["hits"][0]["stack"][0]["photo"]["name"], "retouched.png");
}

#[test]
fn it_indexes_and_follows_its_folders_beside_the_command_line() {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("photos", 0..2);
    let server = Served::start(&sandbox, &["photos", "--features", "correlogram"]);
    server.await_photos(8);
    sandbox.paint_kinds("photos/new", 2..3);
    fs::remove_file(sandbox.path("photos/red-0.png")).unwrap();
    server.await_photos(11);
    sandbox.paint_kinds("more", 3..4);
    sandbox.json(&["index", "more"]);
    sandbox.json(&["keyword", "add", "red", &format!("like:more/red-3.png{LEFT}")]);
    sandbox.json(&["learn"]);
    assert_eq!(server.get("search?q=keyword:red")["matches"], 7);
    sandbox.json(&["index", "--features", "blobworld"]);
    assert_eq!(server.get("status")["features"], "blobworld");
    assert_eq!(server.get("search?q=keyword:red")["photos"], 15);
}

#[test]
fn no_judgement_of_many_clients_is_lost_even_to_a_kill() {
    let (sandbox, server) = served();
    let photos = server.get("photos")["items"].as_array().unwrap().clone();
    let search = server
        .post("searches", json!({"query": format!("like:id:{}#1", server.id("red-0.png")), "name": "s"}));
    let path = format!("searches/{}/judgements", search["id"]);
    std::thread::scope(|scope| {
        for (photo, verdict) in photos.iter().zip(["yes", "no"].into_iter().cycle()) {
            let (server, path) = (&server, &path);
            scope.spawn(move || {
                server.post(path, json!({"judgements": [{"photo": photo["id"], "judgement": verdict}]}))
            });
        }
    });
    assert_eq!(server.get(&path)["total"], 24);
    server.post(&format!("searches/{}/undo", search["id"]), json!(null));
    drop(server);
    assert_eq!(sandbox.json(&["searches", "show", "s"]).len(), 23);
}

#[test]
fn an_upload_is_searched_by_and_named_but_never_added() {
    let (sandbox, server) = served();
    sandbox.save("outside.png", &scene(9, None, Some(BLUE)));
    let photo =
        server.send("POST", "/api/uploads", &[], &fs::read(sandbox.path("outside.png")).unwrap()).json();
    let (id, word) = (photo["id"].as_str().unwrap(), "<b>\"a/../b\"</b>");
    let keyword = server.post("keywords", json!({"word": word, "query": format!("like:id:{id}{RIGHT}")}));
    fs::remove_dir_all(sandbox.path("library/uploads")).unwrap();
    let results = server.get(&format!("search?q={}", escaped(keyword["term"].as_str().unwrap())));
    assert_eq!((&results["matches"], &results["photos"]), (&json!(12), &json!(24)));
    assert_eq!(
        image::load_from_memory(&server.fetch(&format!("photos/{id}/image")).body).unwrap().width(),
        160
    );
    assert_eq!(server.send("DELETE", &format!("/api/keywords?word={}", escaped(word)), &[], &[]).status, 204);
    assert_eq!(server.fetch(&format!("photos/{id}/image")).status, 404);
    assert_eq!(server.send("POST", "/api/uploads", &[], b"text").refusal(), (422, "bad_photo".into()));
}

#[test]
fn no_request_reads_a_file_outside_the_folders() {
    let (sandbox, server) = served();
    sandbox.save("secret.png", &scene(9, Some(RED), None));
    let search =
        |path: &str| server.fetch(&format!("search?q={}", escaped(&format!("like:\"{path}\"{LEFT}"))));
    let root = sandbox.root.display();
    assert_eq!(search(&format!("{root}/photos/red-1.png")).status, 200);
    for path in [
        "secret.png".into(),
        format!("{root}/secret.png"),
        format!("{root}/photos/../secret.png"),
        format!("{root}/none"),
    ] {
        assert_eq!(search(&path).json()["message"], format!("{path} is not a photo of this library"));
        let query = format!("like:\"{path}\"");
        assert_eq!(server.submit("POST", "searches", json!({"query": query})).status, 404);
        assert_eq!(server.submit("POST", "keywords", json!({"word": "w", "query": query})).status, 404);
        assert_eq!(server.get(&format!("query?q={}", escaped(&query)))["chips"][0].get("photo"), None);
    }
    let id = server.id("red-0.png");
    assert_eq!(
        server.fetch(&format!("photos/{id}/original")).body,
        fs::read(sandbox.path("photos/red-0.png")).unwrap()
    );
    fs::write(sandbox.path("photos/red-0.png"), "something else now").unwrap();
    assert_eq!(server.fetch(&format!("photos/{id}/original")).status, 404);
    assert!(!server.send("GET", "/assets/../../Cargo.toml", &[], &[]).body.starts_with(b"[package]"));
}

#[test]
fn other_sites_and_names_are_refused() {
    let (_sandbox, server) = served();
    let status = |path, headers: &[(&str, &str)]| server.send("GET", path, headers, &[]).status;
    let own = server.url.trim_end_matches('/');
    assert_eq!(
        [status("/api/status", &[("origin", own)]), status("/api/status", &[("host", "localhost:9")])],
        [200; 2]
    );
    for header in [
        ("host", "photos.example"),
        ("host", "localhost.example"),
        ("origin", "http://photos.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
    ] {
        assert_eq!(status("/api/status", &[header]), 403, "{header:?}");
    }
    let page = server.send("GET", "/search?q=a", &[("sec-fetch-site", "cross-site")], &[]);
    assert!(
        page.status == 200
            && page.headers["content-security-policy"].as_bytes().starts_with(b"default-src 'self'")
    );
}

#[test]
fn any_address_but_loopback_needs_a_token() {
    let sandbox = Sandbox::with_library();
    sandbox.fails(&["serve", "--token", "short"], "at least 8");
    let server = Served::start(&sandbox, &["--host", "0.0.0.0"]);
    let token = server.url.split_once("?token=").unwrap().1;
    let status = |path, header: (&str, &str)| server.send("GET", path, &[header], &[]).status;
    for path in ["/", "/api/status", "/api/openapi.json"] {
        assert_eq!(status(path, ("authorization", "Bearer 0123456789")), 401);
        assert_eq!(status(path, ("authorization", &format!("Bearer {token}"))), 200);
    }
    let welcome = server.send("GET", &format!("/?token={token}"), &[], &[]);
    let cookie = welcome.headers["set-cookie"].to_str().unwrap();
    assert!(welcome.status == 303 && cookie.contains("HttpOnly"));
    assert_eq!(status("/api/status", ("cookie", cookie.split(';').next().unwrap())), 200);
}

#[test]
fn faults_get_a_status_and_a_code() {
    let (_sandbox, server) = served();
    for (path, status, code) in [
        ("search?q=(a", 400, "syntax"),
        ("search?q=cat", 422, "no_text"),
        ("search", 400, "invalid"),
        ("search?q=keyword:none", 404, "not_found"),
        ("photos?limit=501", 400, "invalid"),
        ("photos/xyz", 400, "invalid"),
        ("photos/0123456789abcdef/image", 404, "not_found"),
        ("searches/7/hits", 404, "not_found"),
        ("clusters/999999", 404, "not_found"),
        ("uploads", 405, "wrong_method"),
        ("nothing", 404, "not_found"),
    ] {
        assert_eq!(server.fetch(path).refusal(), (status, code.into()), "{path}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_stay_text_in_exports_and_headers() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    let names: [&[u8]; 3] = [b"=HYPERLINK(\"a\",1).png", b"new\r\nline, #1.png", b"latin\xe9.png"];
    for (name, seed) in names.iter().zip(0..) {
        sandbox.save(
            sandbox.path("photos").join(std::ffi::OsStr::from_bytes(name)),
            &scene(seed, Some(RED), None),
        );
    }
    sandbox.index("photos");
    let server = Served::start(&sandbox, &[]);
    let list = server.fetch("export?q=name:png&format=list0").body;
    assert!(names.iter().all(|name| list.split(|&byte| byte == 0).any(|path| path.ends_with(name))));
    assert_eq!(server.get("export?q=name:png&format=coco")["images"].as_array().unwrap().len(), 3);
    let table = server.fetch("export?q=name:png").body;
    let rows: Vec<_> = csv::Reader::from_reader(&table[..]).records().map(Result::unwrap).collect();
    assert!(rows.len() == 3 && rows.iter().any(|row| &row[2] == "'=HYPERLINK(\"a\",1).png"));
    for hit in server.get("search?q=name:png&stack=false")["hits"].as_array().unwrap() {
        let by_path = format!("like:\"{}\"", hit["path"].as_str().unwrap().replace('"', "\"\""));
        assert_eq!(server.get(&format!("search?q={}", escaped(&by_path)))["hits"][0]["path"], hit["path"]);
        let original = server.fetch(&format!("photos/{}/original", hit["photo"]["id"].as_str().unwrap()));
        assert!(!original.headers["content-disposition"].to_str().unwrap().contains(['"', '\n', ',']));
    }
}

#[test]
fn thumbnails_stay_under_their_cap() {
    let sandbox = Sandbox::new();
    let mut rng = fastrand::Rng::with_seed(0);
    for at in 0..16 {
        sandbox.save(
            format!("photos/{at}.bmp"),
            &image::RgbImage::from_fn(500, 400, |_, _| [rng.u8(..); 3].into()),
        );
    }
    let server = Served::start(&sandbox, &["photos", "--features", "correlogram", "--thumbnail-mb", "1"]);
    server.await_photos(16);
    for at in 0..16 {
        let jpeg = server.fetch(&format!("photos/{}/image", server.id(&format!("{at}.bmp")))).body;
        assert!(jpeg.len() > 70_000 && image::load_from_memory(&jpeg).unwrap().height() == 336);
    }
    let shards = fs::read_dir(sandbox.path("library/thumbnails")).unwrap().flatten();
    let files = shards.flat_map(|shard| fs::read_dir(shard.path()).into_iter().flatten().flatten());
    assert!((500_000..=1_000_000).contains(&files.map(|file| file.metadata().unwrap().len()).sum::<u64>()));
}
