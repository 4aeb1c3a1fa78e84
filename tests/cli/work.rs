use std::fs;

use serde_json::json;

use crate::sandbox::*;

fn export(sandbox: &Sandbox) -> String {
    sandbox.run(&["export", "work", "-"]).text().to_owned()
}

#[test]
fn work_moves_to_another_machine_before_or_after_its_photos_and_twice_is_once() {
    let home = Sandbox::with_work();
    let (work, expected) = (export(&home), home.json(&["refine", "blue", "--all"]));
    for photos_first in [true, false] {
        let other = Sandbox::new();
        other.paint_kinds("elsewhere", 0..6);
        other.write("work.jsonl", &work);
        photos_first.then(|| other.index("elsewhere"));
        assert_eq!(
            other.json(&["import", "work", "work.jsonl"]),
            [json!({"keywords": 1, "searches": 1, "judgements": 3})]
        );
        other.index("elsewhere");
        assert_eq!(
            other.json(&["import", "work", "work.jsonl"]),
            [json!({"keywords": 0, "searches": 0, "judgements": 0})]
        );
        assert_eq!(export(&other), work);
        let hits = other.json(&["refine", "blue", "--all"]);
        assert!(hits.iter().zip(&expected).all(|(a, b)| a["id"] == b["id"] && a["score"] == b["score"]));
        assert_eq!(other.kinds(&["keyword:red"]), "both:6 red:6");
        assert!(
            other
                .run(&["search", &format!("like:elsewhere/blue-3.png{RIGHT}")])
                .stderr
                .contains("1 earlier search")
        );
    }
}

#[test]
fn an_import_overrules_no_later_work_and_takes_no_name() {
    let sandbox = Sandbox::with_work();
    sandbox.json(&["export", "work", "work.jsonl"]);
    sandbox.json(&["refine", "blue", "--no", "photos/blue-1.png", "--all"]);
    sandbox.json(&["import", "work", "work.jsonl"]);
    assert_eq!(sandbox.json(&["searches"])[0]["no"], 2);
    sandbox.json(&["searches", "remove", "blue"]);
    sandbox.json(&["search", "like:photos/yellow-0.png", "--save", "blue"]);
    sandbox.json(&["import", "work", "work.jsonl", "work.jsonl"]);
    let searches = sandbox.json(&["searches"]);
    assert_eq!((searches.len(), &searches[0]["name"], &searches[0]["yes"]), (2, &json!("Blue~1"), &json!(2)));
}

#[test]
fn a_file_as_editors_save_it_is_read_and_a_bad_one_changes_nothing() {
    let work = export(&Sandbox::with_work());
    let sandbox = Sandbox::with_library();
    for (text, message) in [
        (work[..work.len() - 50].to_owned(), "half copied"),
        (work.replace("\"version\":1", "\"version\":2"), "newer findspot"),
        (work.replace("\"bearing\":\"n\"", "\"bearing\":\"nn\""), "line 3: a judgement's bearing"),
        (work.replace("[0.6,", "[1.6,"), "line 3: a box is"),
        ("a,b\n1,2\n".into(), "expected the first line"),
        (String::new(), "expected the first line"),
    ] {
        sandbox.write("bad.jsonl", text);
        sandbox.fails(&["import", "work", "bad.jsonl"], message);
        assert!(sandbox.json(&["keyword", "list"]).is_empty());
    }
    let from_windows = format!("\u{feff}{}", work.replace('\n', "\r\n\r\n"));
    sandbox.write("work.txt", from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    sandbox.json(&["import", "work", "work.txt"]);
    assert_eq!(export(&sandbox), work);
}

#[test]
fn an_export_replaces_no_photo_and_nothing_of_the_library() {
    let sandbox = Sandbox::with_work();
    sandbox.fails(&["export", "work", "photos/red-0.png"], "one of your photos");
    sandbox.fails(&["export", "work", "library/catalog.sqlite"], "belongs to the library");
}

#[test]
fn another_extractor_keeps_the_work_even_of_photos_that_are_gone() {
    let sandbox = Sandbox::with_work();
    sandbox.paint_kinds("more", 6..7);
    sandbox.index("more");
    let work = export(&sandbox);
    ["red-0", "blue-0"]
        .iter()
        .for_each(|name| fs::remove_file(sandbox.path(format!("photos/{name}.png"))).unwrap());
    assert_eq!(sandbox.json(&["index", "--features", "blobworld", "photos"])[0]["added"], 26);
    assert_eq!((&sandbox.status()["features"], export(&sandbox)), (&json!("blobworld"), work));
    assert!(
        sandbox
            .found(&["keyword:red", "--top", "5"])
            .iter()
            .all(|name| name.starts_with("red") || name.starts_with("both"))
    );
    let refined = sandbox.stems(&["refine", "blue", "--all"]);
    assert!(refined[..2].contains(&"blue-1".into()) && refined[25] == "red-2", "{refined:?}");
}

#[test]
fn an_extractor_that_cannot_be_had_costs_nothing() {
    let sandbox = Sandbox::with_work();
    let mut command = sandbox.command(&["index", "--features", "siglip2", "--model-dir", "nowhere"]);
    assert_eq!(Run::of(command.env("FINDSPOT_CACHE", sandbox.path("cache"))).code, 2);
    assert_eq!(sandbox.kinds(&["keyword:red"]), "both:6 red:6");
}
