use image::{Rgb, RgbImage};

use crate::sandbox::*;

#[test]
fn without_the_model_the_message_says_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox.save("photos/a.png", &scene(1, Some(RED), None));
    let mut command = sandbox.command(&["index", "photos"]);
    command.env("FINDSPOT_CACHE", sandbox.path("cache")).env("HF_HUB_CACHE", sandbox.path("hub"));
    let run = Run::of(command.env("HF_HUB_OFFLINE", "1").env_remove("FINDSPOT_MODEL_DIR"));
    assert!(
        run.code == 2 && run.stderr.contains("FINDSPOT_MODEL_DIR") && run.stderr.contains("correlogram"),
        "{}",
        run.stderr
    );
    assert_eq!(sandbox.index("photos")["added"], 1, "the failed run has not tied the library to siglip2");
}

#[test]
#[ignore = "downloads the 1.5 GB model"]
fn siglip2_finds_things_by_text_box_and_crop() {
    let sandbox = Sandbox::new();
    let draw = |name: &str, paint: &dyn Fn(f32, f32) -> Option<Colour>| {
        let photo = RgbImage::from_fn(320, 320, |x, y| Rgb(paint(x as f32, y as f32).unwrap_or([255; 3])));
        sandbox.save(format!("{name}.png"), &photo);
        photo
    };
    let disc = |x: f32, y: f32, radius: f32| (x.hypot(y) < radius).then_some(RED);
    draw("photos/disc", &|x, y| disc(x - 90.0, y - 90.0, 60.0));
    draw("photos/square", &|x, y| ((x - 160.0).abs().max((y - 160.0).abs()) < 90.0).then_some(BLUE));
    draw("photos/stripes", &|x, _| (x % 40.0 < 20.0).then_some(YELLOW));
    let board = draw("photos/board", &|x, y| ((x % 80.0 < 40.0) == (y % 80.0 < 40.0)).then_some([0; 3]));
    draw("other disc", &|x, y| disc(x - 220.0, y - 230.0, 70.0));
    sandbox.save("crop.jpg", &image::imageops::crop_imm(&board, 30, 50, 170, 160).to_image());
    assert_eq!(sandbox.json(&["index", "photos"])[0]["added"], 4);

    let cases = [
        ("Red circle", "disc"),
        ("blue square", "square"),
        ("checkerboard", "board"),
        ("like:other disc.png@0.45,0.48,0.93,0.96", "disc"),
        ("like:crop.jpg", "board"),
    ];
    for (query, first) in cases {
        assert_eq!(sandbox.found(&[query])[0], first, "{query}");
    }
    assert!(sandbox.found(&["elephant"]).is_empty());
    assert_eq!(sandbox.json(&["clusters"])[0]["names"].as_array().unwrap().len(), 3);

    sandbox.found(&["blue square OR checkerboard", "--save", "s"]);
    assert_eq!(
        sandbox.stems(&["refine", "s", "--yes", "photos/stripes.png", "--no", "photos/board.png"]),
        ["stripes", "square"]
    );
    assert!(sandbox.json(&["clusters", "--learnt"]).iter().any(|cluster| cluster["term"].is_string()));
    assert_eq!(sandbox.found(&["blue square", "--via", "buckets", "--top", "1", "--no-memory"]), ["square"]);
    sandbox.fails(&["search", &"very ".repeat(70)], "too long");
}
