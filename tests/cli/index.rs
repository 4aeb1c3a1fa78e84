use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::sandbox::*;

fn report(added: u32, copies: u32, unchanged: u32, removed: u32, skipped: u32) -> serde_json::Value {
    json!({"added": added, "copies": copies, "unchanged": unchanged, "removed": removed, "skipped": skipped})
}

#[test]
fn only_what_changed_is_read_again() {
    let sandbox = Sandbox::with_library();
    assert_eq!(sandbox.index("photos"), report(0, 0, 24, 0, 0));
    fs::rename(sandbox.path("photos/red-0.png"), sandbox.path("photos/moved.png")).unwrap();
    fs::copy(sandbox.path("photos/red-1.png"), sandbox.path("photos/copy.png")).unwrap();
    fs::remove_file(sandbox.path("photos/blue-0.png")).unwrap();
    sandbox.save("photos/red-2.png", &scene(77, Some(BLUE), Some(YELLOW)));
    assert_eq!(sandbox.json(&["index"])[0], report(1, 2, 21, 2, 0));
    let status = sandbox.status();
    assert_eq!((&status["photos"], &status["files"]), (&json!(23), &json!(24)));
    let all = sandbox.found(&["like:photos/moved.png", "--all"]);
    assert!(all.len() == 23 && all[0] == "moved" && !all.contains(&"blue-0".into()));
    let hit = &sandbox.json(&["search", "like:photos/red-1.png"])[0];
    assert_eq!(hit["copies"], json!([sandbox.path("photos/red-1.png")]));
}

#[test]
fn bad_images_are_reported_once_and_other_files_never() {
    let sandbox = Sandbox::new();
    sandbox.save("photos/good.jpg", &scene(1, Some(RED), None));
    let good = fs::read(sandbox.path("photos/good.jpg")).unwrap();
    sandbox.write("photos/no extension", &good);
    sandbox.write("photos/half.jpg", &good[..good.len() * 2 / 3]);
    sandbox.write("photos/half again.jpg", &good[..good.len() * 2 / 3]);
    sandbox.write("photos/empty.png", []);
    sandbox.write("photos/page.jpg", "<html>Not found</html>");
    for litter in ["notes.txt", "._good.jpg", "@eaDir/thumb.jpg", ".thumbnails/a.png", ".gitignore"] {
        sandbox.write(format!("photos/{litter}"), "*");
    }
    let run = sandbox.run(&["index", "--features", "correlogram", "photos"]);
    assert_eq!(run.code, 0);
    for line in [
        "half.jpg: the file ends",
        "half again.jpg: the file ends",
        "empty.png: the file is empty",
        "page.jpg: the content is not",
    ] {
        assert!(run.stderr.contains(line), "{}", run.stderr);
    }
    assert_eq!(sandbox.index("photos"), report(0, 0, 2, 0, 0));
    assert_eq!((&sandbox.status()["photos"], &sandbox.status()["skipped"]), (&json!(1), &json!(4)));
    sandbox.write("photos/half.jpg", &good);
    assert_eq!(sandbox.index("photos"), report(0, 1, 2, 0, 0));
    assert_eq!(sandbox.json(&["status", "--skipped"]).len(), 3);
}

#[test]
fn a_missing_or_empty_folder_is_offline_and_loses_nothing() {
    let sandbox = Sandbox::with_library();
    fs::rename(sandbox.path("photos"), sandbox.path("away")).unwrap();
    for _ in ["missing", "empty"] {
        assert_eq!(sandbox.index("photos"), report(0, 0, 0, 0, 0));
        assert_eq!((&sandbox.status()["photos"], &sandbox.status()["offline"]), (&json!(24), &json!(24)));
        fs::create_dir_all(sandbox.path("photos")).unwrap();
    }
    fs::rename(sandbox.path("away"), sandbox.path("photos")).unwrap();
    assert_eq!(sandbox.index("photos"), report(0, 0, 24, 0, 0));
    assert_eq!(sandbox.status()["offline"], 0);
}

#[test]
fn a_folder_whose_name_extends_another_is_left_alone() {
    let sandbox = Sandbox::with_library();
    sandbox.save("photos-old/a.png", &scene(50, None, None));
    sandbox.json(&["index", "photos-old", "photos-old/a.png"]);
    assert_eq!(sandbox.index("photos"), report(0, 0, 24, 0, 0));
    assert_eq!(sandbox.status()["photos"], 25);
}

#[test]
fn a_killed_run_keeps_what_it_committed_and_the_next_carries_on() {
    let sandbox = Sandbox::new();
    let total = 1500;
    (0..total).for_each(|at| sandbox.save(format!("photos/{at}.bmp"), &scene(at, Some(RED), None)));
    let mut command = sandbox.command(&["index", "--features", "correlogram", "photos"]);
    let mut child =
        command.env("RAYON_NUM_THREADS", "1").stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() && sandbox.status()["photos"] == 0 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = sandbox.status()["photos"].as_u64().unwrap();
    assert!(kept > 0);
    assert_eq!(sandbox.found(&["like:photos/0.bmp", "--all"]).len() as u64, kept);
    assert_eq!(sandbox.index("photos")["unchanged"], kept);
    assert_eq!(sandbox.found(&["like:photos/1499.bmp", "--all"]).len() as u64, total);
}

#[cfg(unix)]
#[test]
fn odd_names_links_and_pipes_stop_nothing() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    let mut names: Vec<&[u8]> = vec![b"new\nline.png", b"\x1b[2Jescape.png", b"it's \"a\" #1 @2 (3).png"];
    // Apple's file systems refuse such a name.
    names.extend(cfg!(target_os = "linux").then_some(b"latin\xe9.png".as_slice()));
    for (name, seed) in names.iter().zip(0..) {
        sandbox.save(
            sandbox.path("photos").join(std::ffi::OsStr::from_bytes(name)),
            &scene(seed, Some(RED), None),
        );
    }
    sandbox.write("photos/\x1b[2Jbad.png", "?");
    std::os::unix::fs::symlink(sandbox.path("photos"), sandbox.path("photos/loop")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(sandbox.path("photos/pipe.jpg")).status().unwrap().success()
    );
    let run = sandbox.run(&["index", "--features", "correlogram", "photos"]);
    assert!(
        run.code == 0 && run.stderr.contains("\\u{1b}[2Jbad.png") && !run.stderr.contains('\x1b'),
        "{}",
        run.stderr
    );

    let listed = sandbox.run(&["search", "like:photos/it's \"a\" #1 @2 (3).png#1", "--all", "-0"]).stdout;
    assert_eq!(listed.iter().filter(|&&byte| byte == 0).count(), names.len());
    assert!(names.iter().all(|name| listed.split(|&byte| byte == 0).any(|path| path.ends_with(name))));
    sandbox.fails(&["search", "like:photos/pipe.jpg"], "not a file");
}
