use std::fs::File;
use std::time::{Duration, SystemTime};

use image::ImageEncoder;
use serde_json::json;

use crate::sandbox::*;

fn red() -> String {
    format!("like:photos/red-0.png{LEFT}")
}

fn blue() -> String {
    format!("like:photos/blue-0.png{RIGHT}")
}

#[test]
fn a_box_a_region_and_a_photo_find_their_like() {
    let sandbox = Sandbox::with_library();
    sandbox.save("My trip/new one.png", &scene(40, None, Some(RED)));
    let regions = sandbox.json(&["regions", "My trip/new one.png"]);
    assert_eq!((regions.len(), &regions[1]["id"], &regions[1]["box"][0]), (2, &json!(2), &json!(0.575)));
    let quoted = format!("like:\"My trip/new one.png\"{RIGHT}");
    for query in [&*red(), "like:photos/red-1.png#2", "like:My trip/new one.png#2", &quoted] {
        assert_eq!(sandbox.kinds(&[query]), "both:6 red:6", "{query}");
    }
    let hit = &sandbox.json(&["search", &quoted])[0];
    assert_eq!((&hit["regions"][0]["box"][0], &hit["regions"][0]["box"][2]), (&json!(0.075), &json!(0.425)));
    assert_eq!(sandbox.found(&["like:photos/both-4.png"])[0], "both-4");
    sandbox.fails(&["search", "like:photos/red-0.png#9"], "regions 1 to 2");
    sandbox.fails(&["search", "like:missing.png"], "missing.png");
    sandbox.fails(&["search", "red car"], "keyword");
    sandbox.fails(&["search", "(red OR"], "(red OR\n         ^");
}

#[test]
fn terms_combine_over_photos_and_each_shows_its_region() {
    let (sandbox, red, blue) = (Sandbox::with_library(), red(), blue());
    let cases = [
        (format!("{red} AND {blue}"), "both:6"),
        (format!("{red} OR {blue}"), "blue:6 both:6 red:6"),
        (format!("{red} NOT {blue}"), "red:6"),
        (format!("NOT ({red} OR {blue})"), "yellow:6"),
        (format!("({red} OR {blue}) AND NOT ({red} AND {blue})"), "blue:6 red:6"),
        (format!("{red} AND NOT {red}"), ""),
    ];
    for (query, kinds) in cases {
        assert_eq!(sandbox.kinds(&[&query]), kinds, "{query}");
    }
    let lefts = |query: &str| -> Vec<Vec<f64>> {
        let lefts = |hit: &serde_json::Value| {
            hit["regions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|region| region["box"][0].as_f64().unwrap())
                .collect()
        };
        sandbox.json(&["search", query]).iter().map(lefts).collect()
    };
    assert_eq!(lefts(&format!("{blue} AND {red}")), [[0.575, 0.075]; 6]);
    assert_eq!(lefts(&format!("{red} NOT {blue}")), [[0.075]; 6]);
    assert_eq!(lefts(&format!("({red} OR {blue}) name:blue")), [[0.575]; 6]);
}

#[test]
fn a_search_ends_where_matches_end() {
    let sandbox = Sandbox::with_library();
    sandbox.paint_kinds("photos", 6..20);
    sandbox.index("photos");
    let count = |extent: &[&str]| sandbox.found(&[&[&*red()], extent].concat()).len();
    assert_eq!(
        [count(&[]), count(&["--matches"]), count(&["--top", "50"]), count(&["--all"])],
        [30, 40, 50, 80]
    );
    let scores: Vec<f64> =
        sandbox.json(&["search", &red(), "--all"]).iter().map(|hit| hit["score"].as_f64().unwrap()).collect();
    assert!(scores.is_sorted_by(|a, b| a >= b) && scores[0] <= 1.0 && scores[39] >= 0.5 && scores[40] < 0.5);

    sandbox.save("pink.png", &scene(1, Some([230, 20, 230]), None));
    let run = sandbox.run(&["search", &format!("like:pink.png{LEFT}")]);
    assert!(run.code == 1 && run.stdout.is_empty() && run.stderr.contains("no match in 80 photos"));
}

#[test]
fn filters_go_by_folder_name_and_date() {
    let sandbox = Sandbox::new();
    sandbox.save("photos/Été 2020/IMG_2001.png", &scene(1, Some(RED), None));
    sandbox.save("photos/work/img_3001.png", &scene(2, Some(RED), None));
    sandbox.save("photos/work/twin.png", &scene(1, Some(RED), None));
    // An EXIF block whose one tag, DateTime, says 2011.
    let exif = [
        b"II*\0\x08\0\0\0\x01\0\x32\x01\x02\0\x14\0\0\0\x1a\0\0\0\0\0\0\0".as_slice(),
        b"2011:06:15 12:00:00\0",
    ]
    .concat();
    let mut encoder =
        image::codecs::jpeg::JpegEncoder::new(File::create(sandbox.path("photos/dated.jpg")).unwrap());
    encoder.set_exif_metadata(exif).unwrap();
    scene(3, None, Some(BLUE)).write_with_encoder(encoder).unwrap();
    let mid_2001 = SystemTime::UNIX_EPOCH + Duration::from_secs(993_000_000);
    File::options()
        .write(true)
        .open(sandbox.path("photos/work/img_3001.png"))
        .unwrap()
        .set_modified(mid_2001)
        .unwrap();
    sandbox.index("photos");
    let cases: [(&str, &[&str]); 10] = [
        ("in:photos/work", &["img_3001", "twin"]),
        ("in:photos/Été 2020", &["IMG_2001"]),
        ("in:\"e\u{301}te\u{301} 2020\"", &["IMG_2001"]),
        ("in:wor", &[]),
        ("name:img_?0*", &["img_3001", "IMG_2001"]),
        ("name:% OR name:\"' OR 1=1 --\"", &[]),
        ("after:2011-06-15 before:2011-06-16", &["dated"]),
        ("before:2011", &["img_3001"]),
        ("NOT in:work AND after:2012", &["IMG_2001"]),
        ("like:photos/dated.jpg name:3001", &["img_3001"]),
    ];
    for (query, expected) in cases {
        assert_eq!(sandbox.found(&[query, "--all"]), expected, "{query}");
    }
}

#[test]
fn pictures_outline_the_match() {
    let sandbox = Sandbox::with_library();
    sandbox.json(&["search", &blue(), "--top", "1", "--sheet", "sheet.png"]);
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_rgb8();
    let outline: Vec<u32> =
        sheet.enumerate_pixels().filter(|(.., pixel)| pixel.0 == [0xff, 0xd4, 0]).map(|(x, ..)| x).collect();
    assert!(outline.len() > 400 && outline.iter().all(|&x| x > sheet.width() / 2));
    sandbox.json(&["regions", "photos/both-0.png", "--draw", "regions.png"]);
    assert_eq!(image::image_dimensions(sandbox.path("regions.png")).unwrap(), (1024, 768));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::with_library();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(sandbox.command(&["search", &red()]).stdout(writer));
    assert_eq!((run.code, &*run.stderr), (0, ""));
}
