use std::process::Command;

use crate::sandbox::*;

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_values() {
    let sandbox = Sandbox::new();
    sandbox.write("findspot.bash", sandbox.run(&["completions", "bash"]).stdout);
    let complete = "source findspot.bash; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); \
        _findspot findspot \"${@: -1}\" \"${@: -2:1}\"; echo \"${COMPREPLY[@]}\"";
    for (typed, offered) in [("findspot export c", "coco\n"), ("findspot index --features d", "dinov2\n")] {
        let mut bash = Command::new("bash");
        bash.args(["-c", complete, "bash"]).args(typed.split(' ')).current_dir(&sandbox.root);
        assert_eq!(Run::of(&mut bash).text(), offered);
    }
}

#[test]
fn each_page_that_the_man_page_names_is_written() {
    let sandbox = Sandbox::new();
    sandbox.json(&["man", "man1"]);
    let page = sandbox.run(&["man"]).text().replace("\\-", "-");
    let named: Vec<&str> = page.lines().filter_map(|line| line.strip_suffix("(1)")).collect();
    assert!(named.contains(&"findspot-search"));
    assert!(named.iter().all(|name| sandbox.path(format!("man1/{name}.1")).exists()), "{named:?}");
}
