use std::fs;

use serde_json::json;

use crate::sandbox::*;

fn counts(sandbox: &Sandbox) -> (u64, u64) {
    let status = sandbox.status();
    (status["photos"].as_u64().unwrap(), status["offline"].as_u64().unwrap())
}

#[test]
fn work_follows_photos_through_renames_a_new_mount_path_and_deletion() {
    let sandbox = Sandbox::with_work();
    let before = sandbox.stems(&["refine", "blue", "--all"]);
    fs::rename(sandbox.path("photos/red-3.png"), sandbox.path("photos/red-3.PNG")).unwrap();
    fs::rename(sandbox.path("photos"), sandbox.path("mounted")).unwrap();
    assert_eq!(sandbox.index("mounted")["added"], 0);
    assert_eq!(counts(&sandbox), (24, 0));
    let hits = sandbox.json(&["refine", "blue", "--all"]);
    assert!(hits.iter().all(|hit| fs::exists(hit["path"].as_str().unwrap()).unwrap()));
    sandbox.json(&["folders", "remove", "photos"]);

    fs::rename(sandbox.path("mounted/blue-1.png"), sandbox.path("blue-1.png")).unwrap();
    sandbox.json(&["index"]);
    assert!(!sandbox.stems(&["refine", "blue", "--all"]).contains(&"blue-1".into()));
    fs::rename(sandbox.path("blue-1.png"), sandbox.path("mounted/blue-1.png")).unwrap();
    assert_eq!(sandbox.json(&["index"])[0]["added"], 0);
    assert_eq!(sandbox.stems(&["refine", "blue", "--all"]), before);
}

#[cfg(unix)]
#[test]
fn an_edit_that_keeps_the_size_and_time_is_noticed() {
    let sandbox = Sandbox::new();
    sandbox.save("photos/a.bmp", &scene(0, Some(RED), None));
    sandbox.index("photos");
    let (path, time) =
        (sandbox.path("photos/a.bmp"), sandbox.path("photos/a.bmp").metadata().unwrap().modified());
    sandbox.save("photos/a.bmp", &scene(0, Some(BLUE), None));
    fs::File::options().write(true).open(path).unwrap().set_modified(time.unwrap()).unwrap();
    assert_eq!(sandbox.index("photos")["added"], 1);
}

#[test]
fn a_folder_is_excluded_included_and_removed() {
    let sandbox = Sandbox::with_library();
    sandbox.paint_kinds("photos/private", 6..7);
    sandbox.paint_kinds("photos/private-not", 7..8);
    sandbox.index("photos");
    assert_eq!(sandbox.json(&["folders", "exclude", "photos/private/"])[0]["files"], 4);
    sandbox.index("photos");
    assert_eq!(counts(&sandbox), (28, 0));
    assert_eq!(
        sandbox.json(&["folders"])[1],
        json!({"path": sandbox.path("photos/private"), "state": "excluded"})
    );
    sandbox.fails(&["index", "photos/private"], "is excluded");
    sandbox.fails(&["folders", "remove", "photos/typo"], "not a folder of this library");
    sandbox.json(&["folders", "include", "photos/private"]);
    assert_eq!((sandbox.index("photos")["added"].clone(), counts(&sandbox)), (json!(0), (32, 0)));
    sandbox.json(&["folders", "remove", "photos"]);
    assert_eq!((counts(&sandbox), sandbox.json(&["folders"]).len()), ((0, 0), 0));
    assert!(sandbox.path("photos/private/red-6.png").exists());
}

#[cfg(unix)]
#[test]
fn a_drive_inside_a_folder_goes_offline_and_an_emptied_folder_does_not() {
    let sandbox = Sandbox::with_library();
    sandbox.paint_kinds("drive/2020", 6..7);
    sandbox.paint_kinds("photos/plain", 7..8);
    std::os::unix::fs::symlink(sandbox.path("drive"), sandbox.path("photos/nas")).unwrap();
    sandbox.index("photos");
    fs::rename(sandbox.path("drive"), sandbox.path("away")).unwrap();
    fs::remove_dir_all(sandbox.path("photos/plain")).unwrap();
    for _ in ["missing", "with only litter"] {
        sandbox.index("photos");
        assert_eq!(counts(&sandbox), (28, 4));
        sandbox.write("drive/.DS_Store", "");
        fs::create_dir_all(sandbox.path("photos/plain")).unwrap();
    }
    fs::rename(sandbox.path("away/2020"), sandbox.path("drive/2020")).unwrap();
    assert_eq!((sandbox.index("photos")["added"].clone(), counts(&sandbox)), (json!(0), (28, 0)));
}

#[cfg(unix)]
#[test]
fn links_lead_neither_round_nor_up_and_a_dead_one_is_gone() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    sandbox.save("beside/a.png", &scene(99, None, None));
    for folder in 0..12 {
        sandbox.save(format!("photos/{folder}/a.png"), &scene(folder, None, None));
        (0..12).for_each(|to| {
            symlink(format!("../{to}"), sandbox.path(format!("photos/{folder}/to-{to}"))).unwrap()
        });
    }
    symlink("..", sandbox.path("photos/up")).unwrap();
    symlink("0/a.png", sandbox.path("photos/link.png")).unwrap();
    assert_eq!(sandbox.index("photos")["added"], 12);
    assert!(sandbox.status()["files"].as_u64().unwrap() <= 25);
    fs::remove_file(sandbox.path("photos/0/a.png")).unwrap();
    sandbox.index("photos");
    assert_eq!(counts(&sandbox), (11, 0));
}

#[test]
fn litter_and_its_own_files_are_no_photos() {
    let sandbox = Sandbox::with_library();
    let folders = [
        "@eaDir",
        "#recycle",
        ".Trash-1000",
        "$RECYCLE.BIN",
        "A.lrdata",
        "P.photoslibrary/resources",
        "cache",
    ];
    folders
        .iter()
        .zip(50..)
        .for_each(|(folder, seed)| sandbox.save(format!("photos/{folder}/a.png"), &scene(seed, None, None)));
    sandbox.write("photos/cache/CACHEDIR.TAG", "");
    for _ in 0..2 {
        sandbox.json(&["search", "like:photos/red-0.png", "--sheet", "photos/sheet.png"]);
        assert_eq!(sandbox.index("photos")["added"], 0);
    }
    sandbox.save("photos/P.photoslibrary/originals/a.png", &scene(70, None, None));
    assert_eq!(sandbox.index("photos")["added"], 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_works_as_an_argument_and_through_json() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::with_library();
    sandbox.save(OsStr::from_bytes(b"photos/caf\xe9.png"), &scene(9, None, Some(YELLOW)));
    sandbox.index("photos");
    let run = |arguments: &[&[u8]]| {
        let run = Run::of(
            &mut sandbox.command(&arguments.iter().map(|bytes| OsStr::from_bytes(bytes)).collect::<Vec<_>>()),
        );
        assert_eq!(run.code, 0, "{}", run.stderr);
        run.stdout
    };
    assert!(
        run(&[b"search", b"like:photos/caf\xe9.png", b"--top=1", b"--save=s"]).ends_with(b"caf\xe9.png\n")
    );
    run(&[b"refine", b"s", b"--yes", b"photos/caf\xe9.png#1"]);
    run(&[b"keyword", b"add", b"k", b"like:photos/caf\xe9.png#2"]);
    let hit = sandbox.json(&["refine", "s"]).remove(0);
    let exact =
        base64::Engine::decode(&base64::prelude::BASE64_STANDARD, hit["path_base64"].as_str().unwrap());
    assert!(exact.unwrap().ends_with(b"caf\xe9.png"));
    sandbox.json(&["refine", "s", "--no", hit["path"].as_str().unwrap(), "--all"]);
    assert_eq!(sandbox.json(&["searches"])[0]["no"], 1);
}

/// As much of a Fujifilm RAW as holds its preview.
fn raw_of(photo: &image::RgbImage) -> Vec<u8> {
    let mut preview = std::io::Cursor::new(Vec::new());
    photo.write_to(&mut preview, image::ImageFormat::Jpeg).unwrap();
    let place = [160, preview.get_ref().len() as u32].map(u32::to_be_bytes).concat();
    [&b"FUJIFILMCCD-RAW 0201"[..], &[0; 64], &place, &[0; 68], preview.get_ref(), &[7; 999]].concat()
}

#[test]
fn a_raw_and_its_twin_are_one_hit_with_one_judgement() {
    let sandbox = Sandbox::with_library();
    let shot = scene(40, Some(YELLOW), Some(RED));
    sandbox.write("photos/DSC_1.RAF", raw_of(&shot));
    sandbox.write("photos/red-0.raf", raw_of(&scene(41, Some(BLUE), Some(YELLOW))));
    sandbox.index("photos");
    assert_eq!(counts(&sandbox), (26, 0));
    sandbox.json(&["search", "like:photos/red-1.png", "--save", "s"]);
    sandbox.json(&["refine", "s", "--yes", "photos/DSC_1.RAF"]);
    let first = || {
        sandbox.index("photos");
        let hits = sandbox.json(&["refine", "s", "--all"]);
        assert_eq!((hits.len(), &hits[0]["judgement"]), (26, &json!("yes")));
        (hits[0]["path"].clone(), hits[0]["copies"].clone())
    };
    let (raw, jpeg) = (sandbox.path("photos/DSC_1.RAF"), sandbox.path("photos/dsc_1.jpg"));
    sandbox.save(&jpeg, &shot);
    assert_eq!(first(), (json!(jpeg), json!([raw])));
    assert_eq!(sandbox.found(&["name:*.raf", "--all"]), ["DSC_1", "red-0"]);
    sandbox.json(&["refine", "s", "--clear", "photos/dsc_1.jpg", "--all"]);
    assert!(sandbox.json(&["searches", "show", "s"]).is_empty());
    sandbox.json(&["refine", "s", "--yes", "photos/dsc_1.jpg"]);
    fs::remove_file(&jpeg).unwrap();
    assert_eq!(first(), (json!(raw), json!(null)));
}
