use crate::sandbox::*;

const QUERIES: &str = "image,label,x0,y0,x1,y1\nred-0.png,red,0.1,0.3,0.4,0.7\nboth-1.png,red,0.1,0.3,0.4,0.7\nred-2.png,red,0.1,0.3,0.4,0.7\n";

fn labelled_set() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("set/images", 0..6);
    let rows = (0..6)
        .flat_map(|at| ["red", "both"].map(|kind| format!("{kind}-{at}.png,red,0.075,0.2,0.425,0.8,0\n")));
    let objects = format!("image,label,x0,y0,x1,y1,difficult\n{}", rows.collect::<String>());
    sandbox.write("set/objects.csv", &objects);
    sandbox.write("set/queries.csv", QUERIES);
    (sandbox, objects)
}

const EVAL: [&str; 4] = ["eval", "set", "--features", "correlogram"];

#[test]
fn eval_scores_regions_beside_the_baseline_in_a_scratch_library() {
    let (sandbox, _) = labelled_set();
    let rows = sandbox.json(&[&EVAL[..], &["--full", "--rankings", "rankings.jsonl"]].concat());
    let row = |query: &str, method: &str| {
        rows.iter().find(|row| row["query"] == query && row["method"] == method).unwrap()
    };
    let ours = row("box", "regions");
    assert_eq!([&ours["mAP"], &ours["P@10"], &ours["P@20"]], [1.0, 1.0, 0.55]);
    assert_eq!(
        (&row("box", "whole image")["queries"], &row("keyword", "regions")["R@10"]),
        (&3.into(), &1.0.into())
    );
    assert_eq!(row("paper", "colour histogram")["searched"], 1.0);
    assert!(
        std::fs::read_to_string(sandbox.path("rankings.jsonl"))
            .unwrap()
            .contains("\"source\":\"both-1.png\"")
    );
    assert!(!sandbox.path("library").exists());

    sandbox.save("photos/mine.png", &scene(70, None, None));
    sandbox.index("photos");
    sandbox.fails(&[&EVAL[..], &["--keep", "library"]].concat(), "holds other photos");
}

#[test]
fn tables_saved_by_a_spreadsheet_read_the_same_and_faults_name_their_line() {
    let (sandbox, objects) = labelled_set();
    let clean = sandbox.json(&EVAL);
    let european = objects
        .replace(',', ";")
        .replace(";0.", ";0,")
        .replace("image;label", "Image; Label ")
        .replace('\n', "\r\n");
    for variant in
        [format!("\u{feff}{european};;;;;;\r\n"), format!("My objects\n\n{objects}").replace(',', "\t")]
    {
        sandbox.write("set/objects.csv", variant);
        assert_eq!(sandbox.json(&EVAL), clean);
    }
    let faults = [
        ("gone.png,red,0,0,1,1,0", "line 14: there is no file"),
        ("red-0.png,red,10,20,300,400,0", "line 14: the box"),
        ("red-0.png,red,0,0,1,1,maybe", "line 14: difficult"),
        ("red-0.png,red,0,0,0,0,1,1,0", "line 14: it has more fields"),
    ];
    for (row, message) in faults {
        sandbox.write("set/objects.csv", format!("{objects}{row}\n"));
        sandbox.fails(&EVAL, message);
    }
}

#[test]
fn simulated_feedback_teaches_what_the_labels_mean_and_leaves_no_log_behind() {
    let (sandbox, objects) = labelled_set();
    // Now a red thing counts only beside a blue one, which no first answer can know.
    sandbox.write(
        "set/objects.csv",
        objects.lines().filter(|line| !line.starts_with("red-")).collect::<Vec<_>>().join("\n"),
    );
    sandbox.write("centres.json", r#"[["red-0.png", 1], ["red-0.png", 2]]"#);
    let rows = sandbox.json(
        &[&EVAL[..], &["--feedback", "--log", "6", "--centres", "centres.json", "--keep", "kept"]].concat(),
    );
    let figure = |query: &str, method: &str, name: &str| {
        rows.iter().rfind(|row| row["query"] == query && row["method"] == method).unwrap()[name]
            .as_f64()
            .unwrap()
    };
    assert!(figure("refine", "linear", "first") < 0.9 && figure("refine", "linear", "last") == 1.0);
    assert!(figure("memory", "after the log", "after") > figure("memory", "after the log", "before"));
    assert!(
        figure("one-class", "everything", "P@6") > 0.9 && figure("linear", "by distance", "round") == 4.0
    );
    assert!(sandbox.json(&["--library", "kept", "searches"]).is_empty());
}
