use serde_json::Value;

use crate::sandbox::*;

fn size(clusters: &[Value]) -> u64 {
    clusters.iter().map(|cluster| cluster["size"].as_u64().unwrap()).sum()
}

fn ids(sandbox: &Sandbox) -> Vec<String> {
    sandbox.json(&["clusters"]).iter().map(|cluster| cluster["id"].to_string()).collect()
}

fn library(numbers: std::ops::Range<u64>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.paint_kinds("photos", numbers);
    sandbox.index("photos");
    sandbox
}

/// Checks that children add up to their parents, and returns the leaves.
fn walk(sandbox: &Sandbox, clusters: Vec<Value>) -> Vec<Value> {
    let mut leaves = Vec::new();
    for cluster in clusters {
        let id = cluster["id"].to_string();
        let (children, members) =
            (sandbox.json(&["clusters", &id]), sandbox.json(&["clusters", &id, "--members"]));
        assert_eq!(
            (&cluster["children"], &cluster["photos"]),
            (&children.len().into(), &members.len().into())
        );
        assert!(members.iter().any(|member| member["path"] == cluster["representative"]["path"]));
        if children.is_empty() {
            leaves.push(cluster);
        } else {
            assert_eq!(cluster["size"], size(&children));
            leaves.extend(walk(sandbox, children));
        }
    }
    leaves
}

#[test]
fn both_trees_hold_everything_once_and_keep_up_with_the_library() {
    let sandbox = library(0..30);
    let check = || {
        let status = sandbox.status();
        assert_eq!(status["regions"], size(&walk(&sandbox, sandbox.json(&["clusters"]))));
        assert_eq!(status["photos"], size(&walk(&sandbox, sandbox.json(&["clusters", "--photos"]))));
    };
    check();
    let mut first = ids(&sandbox);
    sandbox.paint_kinds("photos", 30..32);
    std::fs::remove_file(sandbox.path("photos/red-0.png")).unwrap();
    sandbox.index("photos");
    check();
    let mut second = ids(&sandbox);
    first.sort();
    second.sort();
    assert_eq!(first, second, "a few new photos need no rebuild");
    sandbox.json(&["clusters", "--sheet", "tree.png"]);
    assert!(image::open(sandbox.path("tree.png")).is_ok());
    sandbox.fails(&["clusters", "99999"], "no cluster 99999");
}

#[test]
fn rebuilding_from_the_same_photos_keeps_the_numbers() {
    let sandbox = library(0..12);
    let before = sandbox.json(&["clusters"]);
    assert_eq!(sandbox.json(&["learn"])[0]["photos"], 48);
    assert_eq!(sandbox.json(&["clusters"]), before);
}

#[test]
fn a_cluster_term_keeps_its_meaning_after_a_rebuild() {
    let sandbox = library(0..30);
    let leaves = walk(&sandbox, sandbox.json(&["clusters"]));
    let terms = leaves.iter().map(|leaf| (leaf["id"].to_string(), format!("cluster:{}", leaf["id"])));
    let (id, term) =
        terms.into_iter().find(|(_, term)| sandbox.kinds(&[term, "--matches"]) == "blue:30 both:30").unwrap();
    sandbox.json(&["keyword", "add", "blue", &term]);
    sandbox.paint_kinds("photos", 30..90);
    sandbox.index("photos");
    sandbox.fails(&["clusters", &id], "still works as the term");
    for query in [&*term, "keyword:blue"] {
        assert_eq!(sandbox.kinds(&[query, "--matches"]), "blue:90 both:90");
    }
}

#[test]
fn through_the_region_tree_operators_are_set_operations() {
    let sandbox = library(0..60);
    let set = |query: &str| -> std::collections::BTreeSet<String> {
        sandbox.found(&[query, "--via", "region-tree", "--all"]).into_iter().collect()
    };
    let (red, blue) = ("like:photos/red-0.png#2", "like:photos/blue-0.png#2");
    let (reds, blues) = (set(red), set(blue));
    assert!(
        reds.contains("red-0") && blues.contains("blue-0") && !reds.is_disjoint(&blues) && reds.len() < 240
    );
    assert_eq!(set(&format!("{red} AND {blue}")), &reds & &blues);
    assert_eq!(set(&format!("{red} OR {blue}")), &reds | &blues);
    assert_eq!(set(&format!("{red} NOT {blue}")), &reds - &blues);
    assert_eq!(set("like:photos/red-0.png"), &reds | &set("like:photos/red-0.png#1"));
    assert!(set(&format!("{red} NOT {red}")).is_empty());

    let run = sandbox.run(&["search", red, "--via", "region-tree"]);
    assert!(run.stderr.contains(&format!("searched {} of 240 photos", reds.len())), "{}", run.stderr);

    let through_photos = |query: &str| sandbox.found(&[query, "--via", "image-tree", "--all"]);
    let near = through_photos("like:photos/both-0.png");
    assert!(near[0].starts_with("both") && near.contains(&"both-0".into()) && near.len() < 120, "{near:?}");
    let without = through_photos(&format!("like:photos/both-0.png NOT {blue}"));
    assert!(!without.is_empty() && without.iter().all(|name| !blues.contains(name)));
}
