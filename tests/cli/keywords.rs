use serde_json::json;

use crate::sandbox::*;

#[test]
fn a_keyword_works_in_any_script_and_case() {
    let sandbox = Sandbox::with_library();
    let spellings = [
        ("My  Cat", "MY CAT"),
        ("Straße", "STRASSE"),
        ("Café", "cafe\u{301}"),
        ("ΟΔΟΣ", "οδοσ"),
        ("猫", "猫"),
        ("'; DROP TABLE x; --", "'; drop table x; --"),
    ];
    for (word, typed) in spellings {
        sandbox.json(&["keyword", "add", word, "like:photos/red-0.png#2"]);
        assert_eq!(sandbox.kinds(&[&format!("keyword:\"{typed}\"")]), "both:6 red:6", "{word}");
    }
    assert!(
        sandbox
            .json(&["keyword", "list"])
            .contains(&json!({"word": "My Cat", "examples": 1, "counterexamples": 0}))
    );
}

#[test]
fn keywords_grow_are_renamed_and_go() {
    let sandbox = Sandbox::with_library();
    let (red, blue) = (format!("like:photos/red-0.png{LEFT}"), format!("like:photos/blue-1.png{RIGHT}"));
    sandbox.json(&["keyword", "add", "thing", &red]);
    assert_eq!(
        sandbox.json(&["keyword", "add", "THING", &red, &blue]),
        [json!({"word": "thing", "examples": 2, "counterexamples": 0})]
    );
    assert_eq!(
        sandbox.kinds(&["keyword:thing"]),
        "blue:6 both:6 red:6",
        "unlike examples are all looked for"
    );
    sandbox.json(&["keyword", "add", "blue", &blue]);
    assert_eq!(sandbox.kinds(&["keyword:thing NOT keyword:blue"]), "red:6");

    sandbox.fails(&["keyword", "rename", "thing", "Blue"], "already");
    sandbox.fails(&["keyword", "add", "thing", "like:photos/red-3.png#2", "red car"], "not an example");
    sandbox.fails(&["keyword", "add", " ", &red], "1 to 100");
    sandbox.json(&["keyword", "rename", "thing", "Slab"]);
    sandbox.json(&["keyword", "remove", "BLUE"]);
    assert_eq!(
        sandbox.json(&["keyword", "list"]),
        [json!({"word": "Slab", "examples": 2, "counterexamples": 0})]
    );
    for command in [
        &["search", "keyword:blue"][..],
        &["keyword", "remove", "blue"],
        &["keyword", "rename", "thing", "x"],
    ] {
        sandbox.fails(command, "no keyword");
    }
}

#[test]
fn a_keyword_outlives_its_photo_and_the_rows() {
    let sandbox = Sandbox::with_library();
    sandbox.json(&["keyword", "add", "red", "like:photos/red-0.png#2"]);
    std::fs::remove_file(sandbox.path("photos/red-0.png")).unwrap();
    std::fs::remove_file(sandbox.path("library/regions.bin")).unwrap();
    sandbox.index("photos");
    assert_eq!(sandbox.kinds(&["keyword:red"]), "both:6 red:5");
}
