use serde_json::json;

use crate::sandbox::*;

fn red() -> String {
    format!("like:photos/red-0.png{LEFT}")
}

/// The file stems that `refine` lists.
fn refined(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    sandbox.stems(&[&["refine", "s"], arguments].concat())
}

/// A search for red things that has been told that it wants them beside blue ones.
fn taught(features: &str, options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("photos", 0..9);
    sandbox.json(&["index", "--features", features, "photos"]);
    sandbox.found(&[&["like:photos/both-0.png@0.1,0.3,0.4,0.7", "--save", "s"], options].concat());
    refined(&sandbox, &["--yes", "photos/both-1.png", "photos/both-2.png", "--yes", "photos/both-3.png"]);
    refined(&sandbox, &["--no", "photos/red-0.png", "photos/red-1.png", "photos/red-2.png"]);
    sandbox
}

fn all_are(names: &[String], kind: &str) -> bool {
    !names.is_empty() && names.iter().all(|name| name.starts_with(kind))
}

#[test]
fn judgements_carry_over_to_unjudged_photos_on_every_extractor() {
    for features in ["correlogram", "blobworld"] {
        let sandbox = taught(features, &[]);
        let all = refined(&sandbox, &["--all"]);
        assert!(all.len() == 36 && all_are(&all[..9], "both"), "{features}: {all:?}");
        assert!(all[33..].iter().all(|name| ["red-0", "red-1", "red-2"].contains(&&**name)));
        let new = refined(&sandbox, &["--unjudged", "--top", "6"]);
        assert!(all_are(&new, "both") && !new.contains(&"both-1".into()), "{features}: {new:?}");
        let first = &sandbox.json(&["refine", "s"])[0];
        assert_eq!((&first["judgement"], &first["score"]), (&json!("yes"), &json!(1.0)));
    }
}

#[test]
fn every_learner_and_way_takes_judgements() {
    let sandbox = Sandbox::with_library();
    for options in
        ["--learner one-class", "--learner means", "--via buckets", "--via region-tree", "--via image-tree"]
    {
        sandbox.found(&[&[&*red(), "--save", "s"][..], &options.split(' ').collect::<Vec<_>>()].concat());
        let all = refined(&sandbox, &["--yes", "photos/yellow-1.png", "--no", "photos/red-0.png", "--all"]);
        assert_eq!([&all[0], &all[all.len() - 1]], ["yellow-1", "red-0"], "{options}");
        assert!(!refined(&sandbox, &[]).contains(&"red-0".into()), "{options}");
    }
}

#[test]
fn judgements_are_changed_withdrawn_and_undone() {
    let sandbox = Sandbox::with_library();
    let first = sandbox.found(&[&red(), "--save", "s", "--all"]);
    let standing = || {
        let line = |row: &serde_json::Value| {
            format!("{} {}", row["path"].as_str().unwrap().rsplit('/').next().unwrap(), row["judgement"])
        };
        sandbox.json(&["searches", "show", "S"]).iter().map(line).collect::<Vec<_>>().join(", ")
    };
    refined(&sandbox, &["--yes", "photos/red-1.png#2", "--no", "photos/blue-1.png"]);
    refined(&sandbox, &["--no", "photos/red-1.png", "--clear", "./photos/../photos/blue-1.png"]);
    assert_eq!(standing(), r#"red-1.png "no""#);
    refined(&sandbox, &["--undo"]);
    assert_eq!(standing(), r#"red-1.png "yes", blue-1.png "no""#);

    // A round is logged whole or not at all.
    for (bad, message) in [
        ("nowhere.png", "nowhere.png"),
        ("photos/red-3.png#99", "no region 99"),
        ("photos/red-3.png@1,0,0,1", "expected a box"),
        ("photos/red-2.png", "both ways"),
    ] {
        sandbox.fails(&["refine", "s", "--yes", "photos/red-2.png", "--no", bad], message);
    }
    assert_eq!(
        sandbox.json(&["searches"]),
        [
            json!({"name": "s", "query": red().replace("photos/red-0.png", "\"photos/red-0.png\""), "yes": 1, "no": 1})
        ]
    );
    assert_eq!(refined(&sandbox, &["--undo", "--all"]), first);
    sandbox.fails(&["refine", "other"], "no saved search");
}

#[test]
fn reusing_a_name_loses_no_judgement() {
    let sandbox = taught("correlogram", &[]);
    for _ in 0..2 {
        sandbox.found(&["like:photos/blue-0.png", "--save", "S"]);
    }
    let names: Vec<_> = sandbox
        .json(&["searches"])
        .iter()
        .map(|search| (search["name"].clone(), search["yes"].clone()))
        .collect();
    assert_eq!(names, [(json!("S"), json!(0)), (json!("S~1"), json!(3))]);
}

#[test]
fn a_saved_search_outlives_its_example_its_keyword_its_folder_and_the_rows() {
    let sandbox = Sandbox::with_library();
    sandbox.save("outside.png", &scene(9, Some(RED), None));
    sandbox.save("also outside.png", &scene(10, Some(RED), None));
    sandbox.json(&["keyword", "add", "blue", "like:photos/blue-0.png#2"]);
    sandbox.found(&[&format!("like:outside.png{LEFT} NOT keyword:blue in:./photos"), "--save", "s"]);
    let before = refined(
        &sandbox,
        &["--yes", "also outside.png", "--no", "photos/red-1.png", "--yes", "photos/red-2.png"],
    );
    assert!(all_are(&before, "red") && before.len() == 5, "{before:?}");

    sandbox.json(&["keyword", "remove", "blue"]);
    for file in ["outside.png", "also outside.png", "library/regions.bin"] {
        std::fs::remove_file(sandbox.path(file)).unwrap();
    }
    std::fs::rename(sandbox.path("photos/red-1.png"), sandbox.path("photos/moved.png")).unwrap();
    sandbox.index("photos");
    assert_eq!(refined(&sandbox, &[]), before);
    let elsewhere = Run::of(sandbox.command(&["refine", "s"]).current_dir(sandbox.path("library")));
    assert_eq!(elsewhere.text().lines().count(), 5);

    std::fs::rename(sandbox.path("photos"), sandbox.path("unmounted")).unwrap();
    assert!(!refined(&sandbox, &["--no", "photos/red-3.png"]).contains(&"red-3".into()));
}

#[test]
fn a_no_under_and_teaches_only_the_term_that_failed() {
    let sandbox = Sandbox::with_library();
    sandbox.found(&[&format!("{} AND like:photos/blue-0.png{RIGHT}", red()), "--save", "s"]);
    let hits = refined(
        &sandbox,
        &["--no", "photos/red-1.png", "photos/red-2.png", "photos/blue-1.png", "--yes", "photos/both-1.png"],
    );
    assert!(all_are(&hits, "both") && hits.len() == 6, "{hits:?}");
    assert_eq!(sandbox.kinds(&[&red()]), "both:6 red:6");
}

#[test]
fn memory_serves_a_repeat_and_leaves_other_things_alone() {
    let sandbox = taught("correlogram", &["--no-memory"]);
    let repeat = "like:photos/both-0.png@0.11,0.3,0.4,0.71";
    let (with, without) =
        (sandbox.found(&[repeat, "--all"]), sandbox.found(&[repeat, "--all", "--no-memory"]));
    let pairs = |names: &[String]| names[..10].iter().filter(|name| name.starts_with("both")).count();
    assert!(pairs(&with) == 9 && pairs(&without) < 8, "{with:?}");
    assert!(!sandbox.found(&[repeat]).contains(&"red-1".into()), "a no is remembered");

    let yellow = format!("like:photos/yellow-0.png{LEFT}");
    assert_eq!(
        sandbox.json(&["search", &yellow, "--all"]),
        sandbox.json(&["search", &yellow, "--all", "--no-memory"])
    );
    assert_eq!(
        sandbox.kinds(&[&format!("like:photos/red-5.png{LEFT}")]),
        "both:9 red:9",
        "the wider search is not spoilt"
    );

    sandbox.json(&["searches", "remove", "s"]);
    assert_eq!(sandbox.found(&[repeat, "--all"]), without);
}

#[test]
fn a_keyword_from_judgements_goes_on_finding_new_photos() {
    let sandbox = taught("correlogram", &[]);
    refined(&sandbox, &["--keyword", "my pair"]);
    sandbox.json(&["searches", "remove", "s"]);
    assert_eq!(
        sandbox.json(&["keyword", "list"]),
        [json!({"word": "my pair", "examples": 4, "counterexamples": 3})]
    );
    sandbox.paint_kinds("new", 20..23);
    sandbox.index("new");
    let found = sandbox.found(&["keyword:\"my pair\" in:new", "--top", "3"]);
    assert!(all_are(&found, "both"), "{found:?}");
}

#[test]
fn the_report_counts_as_worked_out_by_hand() {
    let sandbox = Sandbox::with_library();
    for (name, query, judgements) in [
        ("a", red(), "--yes photos/red-1.png photos/red-2.png photos/red-3.png --no photos/blue-1.png"),
        ("b", red().replace("0.7", "0.69"), "--yes photos/red-3.png photos/red-4.png --no photos/blue-1.png"),
        ("c", format!("like:photos/blue-0.png{RIGHT}"), "--yes photos/blue-1.png photos/blue-2.png"),
    ] {
        sandbox.found(&[&query, "--save", name]);
        sandbox.json(&[&["refine", name][..], &judgements.split(' ').collect::<Vec<_>>()].concat());
    }
    let report = sandbox.json(&["searches", "report"]).remove(0);
    assert_eq!((&report["queries"], &report["repeated"]), (&json!(2), &json!(1)));
    // Three and two of the four yeses agree. The rows have four and two yeses, all among their 20 nearest.
    assert_eq!(
        report["yes"],
        json!({"agreement": 0.625, "among_nearest": 1.0, "of_nearest": 0.15, "photos": 3.0})
    );
    assert_eq!((&report["no"]["agreement"], &report["no"]["photos"]), (&json!(1.0), &json!(0.5)));
}

#[test]
fn judgements_from_many_processes_at_once_all_stand() {
    let sandbox = Sandbox::with_library();
    sandbox.found(&[&red(), "--save", "s"]);
    std::thread::scope(|scope| {
        for (kind, verdict) in [("red", "--yes"), ("both", "--yes"), ("blue", "--no"), ("yellow", "--no")] {
            let sandbox = &sandbox;
            scope.spawn(move || {
                (0..6).for_each(|at| drop(refined(sandbox, &[verdict, &format!("photos/{kind}-{at}.png")])))
            });
        }
    });
    assert_eq!(sandbox.json(&["searches", "show", "s"]).len(), 24);
}

#[test]
fn a_whole_photo_borrows_nothing_for_sharing_its_ground() {
    let sandbox = Sandbox::with_library();
    sandbox.found(&["like:photos/red-0.png", "--save", "s"]);
    refined(&sandbox, &["--yes", "photos/red-0.png", "photos/red-3.png"]);
    let query = ["search", "like:photos/yellow-0.png", "--all"];
    assert_eq!(sandbox.json(&query), sandbox.json(&[&query[..], &["--no-memory"]].concat()));
}
