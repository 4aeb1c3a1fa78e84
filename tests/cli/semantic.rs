use std::time::Duration;

use crate::sandbox::*;

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("photos", 0..30);
    sandbox.index("photos");
    sandbox
}

fn teach(sandbox: &Sandbox, name: &str, query: &str, yeses: &[&str], noes: &[&str]) {
    sandbox.found(&[query, "--save", name]);
    for (flag, names) in [("--yes", yeses), ("--no", noes)].into_iter().filter(|(_, names)| !names.is_empty())
    {
        let paths: Vec<String> = names.iter().map(|name| format!("photos/{name}.png")).collect();
        sandbox.json(
            &[&["refine", name, flag][..], &paths.iter().map(String::as_str).collect::<Vec<_>>()].concat(),
        );
    }
}

#[test]
fn a_semantic_cluster_takes_its_yeses_bars_its_noes_and_shares_regions() {
    let sandbox = library();
    assert!(sandbox.json(&["clusters", "--learnt"]).is_empty());
    sandbox.json(&["learn", "--outlier-share", "0"]);
    teach(
        &sandbox,
        "warm",
        "like:photos/red-0.png#2",
        &["yellow-1", "red-1", "red-2", "red-3"],
        &["red-6", "both-0"],
    );
    teach(&sandbox, "yellow", "like:photos/yellow-0.png#2", &["yellow-1"], &[]);
    let learnt = sandbox.json(&["clusters", "--learnt"]);
    let members = |term: &str| {
        let cluster = learnt.iter().find(|cluster| cluster["term"].as_str().unwrap().contains(term)).unwrap();
        sandbox.stems(&["clusters", &cluster["id"].to_string(), "--members"])
    };
    let has = |names: &[String], name: &str| names.iter().any(|known| known == name);
    let (warm, yellow) = (members("red-0"), members("yellow-0"));
    assert!(learnt.len() == 2 && has(&warm, "yellow-1") && has(&yellow, "yellow-1"));
    assert!(has(&warm, "red-0") && !has(&warm, "red-6") && !has(&warm, "both-0"), "{warm:?}");
    assert!(!sandbox.found(&[&format!("cluster:{}", learnt[0]["id"])]).is_empty());

    let searched = sandbox.found(&["like:photos/red-0.png#2", "--via", "buckets", "--all", "--no-memory"]);
    assert!(has(&searched, "yellow-1") && searched.len() < 120, "{searched:?}");
}

#[test]
fn buckets_search_part_of_the_library_and_new_photos_at_once() {
    let sandbox = library();
    sandbox.save("photos/blue-new.png", &scene(99, None, Some(BLUE)));
    sandbox.index("photos");
    let query = format!("like:photos/blue-0.png{RIGHT}");
    let found = sandbox.found(&[&query, "--via", "buckets", "--matches"]);
    assert!(found[0] == "blue-0" && found.contains(&"blue-new".into()));
    assert!(found.iter().all(|name| name.starts_with("blue") || name.starts_with("both")));
    assert!(sandbox.found(&[&query, "--via", "buckets", "--all"]).len() < 100);
}

#[test]
fn a_yes_leads_the_buckets_to_its_own_kind() {
    let sandbox = library();
    let yellows = |names: Vec<String>| names.iter().filter(|name| name.starts_with("yellow")).count();
    assert_eq!(
        yellows(sandbox.found(&["like:photos/red-0.png#2", "--via", "buckets", "--all", "--save", "s"])),
        0
    );
    assert!(yellows(sandbox.stems(&["refine", "s", "--yes", "photos/yellow-0.png#2", "--all"])) > 5);
}

#[test]
fn a_planted_oddity_is_unusual_and_the_users_limit_holds() {
    let sandbox = library();
    (0..2).for_each(|at| {
        sandbox.save(format!("photos/odd-{at}.png"), &scene(3 * at, Some([250, 0, 250]), None))
    });
    sandbox.index("photos");
    sandbox.json(&["learn", "--outlier-share", "0.2"]);
    let unusual = sandbox.json(&["clusters", "--unusual"]);
    assert!(
        unusual
            .iter()
            .any(|group| group["representative"]["path"].as_str().unwrap().contains("odd-")
                && group["size"] == 2),
        "{unusual:?}"
    );
    assert!(unusual.is_sorted_by_key(|group| group["degree"].as_f64()));
    sandbox.json(&["learn", "--outlier-share", "0"]);
    assert_eq!(sandbox.json(&["learn"])[0]["outlier_groups"], 0);
}

#[test]
fn the_search_space_follows_the_log_by_itself() {
    let sandbox = library();
    let (query, yeses): (_, Vec<String>) =
        ("like:photos/red-0.png#2", (0..25).map(|at| format!("yellow-{at}")).collect());
    let reaches_them = || {
        let found = sandbox.found(&[query, "--via", "buckets", "--all", "--no-memory"]);
        yeses.iter().all(|name| found.contains(name))
    };
    sandbox.json(&["learn", "--outlier-share", "0"]);
    assert!(!reaches_them());
    teach(&sandbox, "s", query, &yeses.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
    let waited = (0..1200)
        .take_while(|_| !reaches_them())
        .inspect(|_| std::thread::sleep(Duration::from_millis(50)))
        .count();
    assert!(waited < 1200);
}
