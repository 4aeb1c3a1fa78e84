use std::fs::{self, File};
use std::process::Stdio;

use crate::sandbox::*;

#[test]
fn commands_that_only_read_and_mistyped_folders_create_no_library() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.status()["photos"], 0);
    sandbox.fails(&["search", "cat"], "findspot index");
    sandbox.fails(&["keyword", "add", "cat", "cluster:1"], "findspot index");
    sandbox.fails(&["index", "nowhere"], "no such folder");
    sandbox.fails(&["index"], "name a folder");
    assert!(!sandbox.path("library").exists());
}

#[test]
fn a_newer_or_foreign_library_is_refused_untouched() {
    let sandbox = Sandbox::with_library();
    let path = sandbox.path("library/catalog.sqlite");
    let mut bytes = fs::read(&path).unwrap();
    // SQLite keeps the user version in bytes 60 to 63 of its header.
    bytes[63] = 99;
    for (content, message) in [
        (bytes, "format 99"),
        (b"not a database, though long enough to be one".repeat(99), "not a findspot catalog"),
    ] {
        fs::write(&path, &content).unwrap();
        for command in [&["status"][..], &["index", "photos"], &["search", "like:photos/red-0.png"]] {
            sandbox.fails(command, message);
        }
        assert_eq!(fs::read(&path).unwrap(), content);
    }
}

#[test]
fn lost_rows_are_rebuilt_by_the_next_index() {
    let sandbox = Sandbox::with_library();
    let query = ["like:photos/both-1.png", "--all"];
    let before = sandbox.found(&query);
    File::options().write(true).open(sandbox.path("library/regions.bin")).unwrap().set_len(5000).unwrap();
    sandbox.fails(&["search", query[0]], "`findspot index` rebuilds it");
    sandbox.index("photos");
    assert_eq!(sandbox.found(&query), before);
}

#[test]
fn a_second_writer_waits_its_turn_while_readers_go_on() {
    let sandbox = Sandbox::with_library();
    let lock = File::open(sandbox.path("library/index.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.save("photos/new.png", &scene(9, Some(RED), None));
    let mut writer = sandbox.command(&["index", "photos"]).stdout(Stdio::null()).spawn().unwrap();
    assert_eq!(sandbox.found(&["like:photos/red-0.png", "--all"]).len(), 24);
    drop(lock);
    assert!(writer.wait().unwrap().success());
    assert_eq!(sandbox.status()["photos"], 25);
}

#[test]
fn nothing_is_written_among_or_over_photos() {
    let sandbox = Sandbox::with_library();
    sandbox.save("outside.png", &scene(9, Some(RED), None));
    sandbox.fails(&["--library", "photos", "index", "photos"], "needs a folder of its own");
    sandbox.fails(&["regions", "outside.png", "--draw", "./outside.png"], "one of your photos");
    sandbox.fails(&["search", "like:outside.png", "--sheet", "outside.png"], "one of your photos");
    sandbox.fails(&["clusters", "--sheet", "photos/blue-1.png"], "one of your photos");
    assert_eq!(fs::read_dir(sandbox.path("photos")).unwrap().count(), 24);
    assert_eq!(sandbox.index("photos")["unchanged"], 24);
}

/// Each folder in `tests/libraries` was written by a released format version from the photos of
/// [`Sandbox::paint_kinds`] numbered 0 and 1. It has the keyword "Red" for the left thing of `red-0`,
/// and the search "Blue" for the right thing of `blue-0`, with a yes to `blue-1` and a no to `both-0`.
#[test]
fn the_stored_library_of_each_format_opens_whole() {
    let fresh = Sandbox::with_library();
    for stored in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/libraries")).unwrap() {
        let sandbox = Sandbox::new();
        for file in fs::read_dir(stored.unwrap().path()).unwrap().flatten() {
            sandbox.write(sandbox.path("library").join(file.file_name()), fs::read(file.path()).unwrap());
        }
        assert_eq!(sandbox.status()["photos"], 8);
        assert_eq!(sandbox.kinds(&["keyword:red"]), "both:2 red:2");
        assert!(!sandbox.json(&["clusters"]).is_empty());
        sandbox.save("new.png", &scene(5, None, Some(BLUE)));
        assert_eq!(sandbox.kinds(&[&format!("like:new.png{RIGHT}"), "--no-memory"]), "blue:2 both:2");
        let refined = sandbox.stems(&["refine", "blue", "--all"]);
        assert_eq!([&refined[0], &refined[7]], ["blue-1", "both-0"]);
        assert_eq!(sandbox.json(&["clusters", "--learnt"]).len(), 1);
        assert_eq!(sandbox.json(&["check"]), [serde_json::json!({"photos": 8, "repaired": [], "lost": []})]);
        assert_eq!(layout(&sandbox), layout(&fresh));
    }
}

/// Every table, view and index, with its columns.
fn layout(sandbox: &Sandbox) -> String {
    let catalog = rusqlite::Connection::open(sandbox.path("library/catalog.sqlite")).unwrap();
    let sql = "SELECT group_concat(concat_ws(' ', s.name, c.name, c.type, c.\"notnull\", c.dflt_value) ORDER BY s.name, cid)
        FROM sqlite_schema AS s LEFT JOIN pragma_table_info(s.name) AS c";
    catalog.query_row(sql, [], |row| row.get(0)).unwrap()
}
