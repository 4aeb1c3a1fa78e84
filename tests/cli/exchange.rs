use std::fs;

use serde_json::{Value, json};

use crate::sandbox::*;

#[test]
fn regions_move_to_another_library_with_no_photo_read_again() {
    let sandbox = Sandbox::with_library();
    sandbox.write("photos/copy.png", fs::read(sandbox.path("photos/red-0.png")).unwrap());
    sandbox.index("photos");
    fs::create_dir(sandbox.path("shards")).unwrap();
    assert_eq!(sandbox.json(&["export", "regions", "shards/all.parquet"])[0]["files"], 25);
    let other = |arguments: &[&str]| sandbox.json(&[&["--library", "other"], arguments].concat());
    assert_eq!(other(&["import", "regions", "shards"]), [json!({"added": 24, "known": 1})]);
    assert_eq!(other(&["import", "regions", "shards/all.parquet"]), [json!({"added": 0, "known": 25})]);
    let query = format!("like:photos/red-1.png{LEFT}");
    for arguments in [&["search", &query, "--all"][..], &["search", &query, "--via", "buckets"], &["folders"]]
    {
        assert_eq!(other(arguments), sandbox.json(arguments));
    }
    assert_eq!(other(&["index"])[0]["unchanged"], 25);
    assert_eq!(other(&["check"])[0]["repaired"], json!([]));

    // What the library has seen on disk since outranks the shard.
    sandbox.save("photos/red-2.png", &scene(77, None, Some(BLUE)));
    other(&["index"]);
    let expected = other(&["search", &query, "--all"]);
    other(&["import", "regions", "shards"]);
    assert_eq!(other(&["search", &query, "--all"]), expected);
}

#[test]
fn shards_of_another_extractor_and_other_files_change_nothing() {
    let sandbox = Sandbox::with_library();
    sandbox.json(&["export", "regions", "own.parquet"]);
    sandbox.paint_kinds("more", 6..7);
    sandbox.json(&["--library", "blobs", "index", "more", "--features", "blobworld"]);
    sandbox.json(&["--library", "blobs", "export", "regions", "blobs.parquet"]);
    sandbox.fails(&["import", "regions", "blobs.parquet"], "from the extractor blobworld");
    for (shard, message) in [
        ("blobs.parquet", "from the extractor blobworld"),
        ("photos/red-0.png", "not a Parquet file"),
        ("photos", "no .parquet file"),
        ("nowhere", "nowhere"),
    ] {
        sandbox.fails(&["--library", "new", "import", "regions", "own.parquet", shard], message);
    }
    assert!(sandbox.status()["photos"] == 24 && !sandbox.path("new").exists());
    sandbox.fails(&["--library", "new", "export", "regions", "none.parquet"], "no photos yet");
    for kind in ["regions", "coco"] {
        sandbox.fails(&["export", kind, "photos/red-0.png"], "one of your photos");
        sandbox.fails(&["export", kind, "library/catalog.sqlite"], "belongs to the library");
    }
}

#[test]
fn every_match_becomes_a_label_even_while_its_photo_is_offline() {
    let sandbox = Sandbox::with_work();
    let export = |arguments: &[&str]| {
        sandbox.json(&[&["export", "coco", "labels.json"], arguments].concat());
        serde_json::from_slice::<Value>(&fs::read(sandbox.path("labels.json")).unwrap()).unwrap()
    };
    let count = |labels: &Value, list: &str| labels[list].as_array().unwrap().len();
    let labels = export(&[]);
    assert_eq!((&labels["categories"][0]["name"], count(&labels, "images")), (&json!("Red"), 12));
    let whole = export(&["name:yellow-1", "--root", "."]);
    assert_eq!(
        whole["images"],
        json!([{"id": 1, "file_name": "photos/yellow-1.png", "width": 160, "height": 120}])
    );
    assert_eq!(whole["annotations"][0]["bbox"], json!([0.0, 0.0, 160.0, 120.0]));
    assert_eq!(whole["annotations"][0]["area"], 19200.0);
    fs::rename(sandbox.path("photos"), sandbox.path("away")).unwrap();
    assert_eq!(count(&export(&[]), "annotations"), count(&labels, "annotations"));
    sandbox.fails(&["export", "coco", "labels.json", "--root", "away"], "is not in");
    sandbox.fails(&["export", "coco", "labels.json", "keyword:red", "keyword:red"], "two categories");
    sandbox.fails(&["export", "coco", "labels.json", "--search", "none"], "no saved search");
    assert_eq!(sandbox.run(&["export", "coco", "labels.json", "name:none"]).code, 1);
}
