use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::*;

fn answers(sandbox: &Sandbox) -> [Vec<String>; 2] {
    [sandbox.stems(&["refine", "blue", "--all"]), sandbox.found(&["keyword:red", "--all"])]
}

fn overwrite(sandbox: &Sandbox, name: &str, at: usize, length: usize) {
    let mut bytes = fs::read(sandbox.path(name)).unwrap();
    bytes[at..][..length].iter_mut().for_each(|byte| *byte ^= 0x5a);
    fs::write(sandbox.path(name), bytes).unwrap();
}

/// Where the first page of a table or an index begins.
fn root_of(sandbox: &Sandbox, name: &str) -> usize {
    let catalog = rusqlite::Connection::open(sandbox.path("library/catalog.sqlite")).unwrap();
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?";
    catalog.query_row(sql, [name], |row| row.get::<_, u32>(0)).unwrap() as usize
}

#[test]
fn check_mends_whatever_is_derived() {
    let sandbox = Sandbox::with_work();
    let before = answers(&sandbox);
    assert_eq!(sandbox.json(&["check"])[0]["repaired"], serde_json::json!([]));
    let mend = |message: &str| {
        let report = sandbox.json(&["check"]).remove(0);
        assert!(report["repaired"].to_string().contains(message), "{report}");
        assert_eq!(answers(&sandbox), before);
        assert!(!sandbox.json(&["clusters"]).is_empty());
    };
    overwrite(&sandbox, "library/regions.bin", 5000, 1);
    mend("the vectors of 1 photo");
    fs::remove_file(sandbox.path("library/regions.bin")).unwrap();
    mend("the vectors of 24 photos");
    for name in ["nodes", "files", "masks", "judgements_by_search"] {
        overwrite(&sandbox, "library/catalog.sqlite", root_of(&sandbox, name), 100);
        mend("the catalog was damaged");
    }
}

#[test]
fn check_says_when_work_is_lost_and_an_export_brings_it_back() {
    let sandbox = Sandbox::with_work();
    let before = answers(&sandbox);
    sandbox.json(&["export", "work", "work.jsonl"]);
    overwrite(&sandbox, "library/catalog.sqlite", root_of(&sandbox, "judgements"), 100);
    sandbox.fails(&["refine", "blue"], "run `findspot check`");
    sandbox.fails(&["check"], "judgements could not be read");
    sandbox.json(&["import", "work", "work.jsonl"]);
    assert_eq!(answers(&sandbox), before);
}

#[test]
fn writers_at_once_leave_a_sound_library() {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("a", 0..20);
    sandbox.paint_kinds("b", 10..30);
    let shared = &sandbox;
    std::thread::scope(|scope| ["a", "b", "a"].map(|folder| drop(scope.spawn(move || shared.index(folder)))));
    assert_eq!(sandbox.json(&["check"]), [serde_json::json!({"photos": 120, "repaired": [], "lost": []})]);
}

/// The limit on a file's size stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let sandbox = Sandbox::with_work();
    sandbox.paint_kinds("photos", 6..40);
    for blocks in [70, 150, 300] {
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" index"),
            env!("CARGO_BIN_EXE_findspot"),
        ]);
        let run = Run::of(shell.env("FINDSPOT_LIBRARY", sandbox.path("library")));
        assert_eq!(run.code, 2, "{}", run.stderr);
        assert_eq!(sandbox.json(&["searches", "show", "blue"]).len(), 3);
    }
    sandbox.json(&["index"]);
    assert_eq!(sandbox.json(&["check"]), [serde_json::json!({"photos": 160, "repaired": [], "lost": []})]);
}

/// `FINDSPOT_KILLS` asks for more than the usual few.
#[test]
fn a_kill_at_any_moment_loses_nothing_that_was_acknowledged() {
    let kills = std::env::var("FINDSPOT_KILLS").map_or(9, |count| count.parse().unwrap());
    let (sandbox, mut rng) = (Sandbox::with_work(), fastrand::Rng::with_seed(0));
    let (mut acknowledged, mut killed, mut painted) = (Vec::new(), 0, 6);
    // For each command, a time that it has outlived or not, so that kills fall all through its run.
    let mut spans = [Duration::from_millis(20); 3];
    while killed < kills {
        let (kind, photo) = (killed % 3, format!("photos/blue-{}.png", painted - 1));
        let refine = ["refine", "blue", "--all", "--yes", &photo];
        let arguments = [&["index"][..], &refine, &["learn"]][kind];
        if kind == 0 {
            sandbox.paint_kinds("photos", painted..painted + 1);
            painted += 1;
        }
        let mut child =
            sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(spans[kind].mul_f64(0.3 + 0.7 * rng.f64()));
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            Some(0) => {
                acknowledged.extend((kind == 1).then(|| sandbox.path(&photo)));
                spans[kind] = spans[kind].mul_f64(0.8);
            }
            Some(2) => panic!("{arguments:?} failed"),
            _ => (killed, spans[kind]) = (killed + 1, spans[kind].mul_f64(1.15)),
        }
        let judged = sandbox.json(&["searches", "show", "blue"]);
        assert!(judged.len() >= 3 && sandbox.found(&["keyword:red", "--all"]).len() >= 24);
        // A photo that is not indexed yet is listed without its path.
        assert!(judged.len() >= 3 + acknowledged.iter().collect::<std::collections::HashSet<_>>().len());
    }
    sandbox.json(&["index"]);
    let judged = sandbox.json(&["searches", "show", "blue"]);
    assert!(
        acknowledged.iter().all(|path| judged.iter().any(|entry| entry["path"] == path.to_str().unwrap()))
    );
    assert_eq!(
        sandbox.json(&["check"]),
        [serde_json::json!({"photos": 4 * painted, "repaired": [], "lost": []})]
    );
}
