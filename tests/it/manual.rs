//! The manual's examples run.

use crate::rig::{Rig, root};
use crate::run;
use orogen::base::schema;
use std::fs;

#[test]
fn every_script_in_the_manual_runs() {
    let pages =
        root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    let texts: Vec<String> = pages.filter_map(|page| fs::read_to_string(page).ok()).collect();
    let scripts: Vec<&str> = texts
        .iter()
        .flat_map(|text| text.split("```jsonl\n").skip(1))
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(scripts.len() >= 3);
    for script in scripts.into_iter().chain([include_str!("../../assets/island.jsonl")]) {
        let rig = Rig::new();
        rig.write("example.jsonl", script.as_bytes());
        rig.cli("run example.jsonl --validate").succeeds();
    }
}

#[test]
fn the_command_reference_is_the_one_that_the_schema_gives() {
    let page = Rig::new().cli("schema --markdown").succeeds().out;
    assert!(
        page == fs::read_to_string(root().join("docs/commands.md")).unwrap(),
        "run `orogen schema --markdown > docs/commands.md`"
    );
    for command in schema::of::<orogen::editor::Command>()["oneOf"].as_array().unwrap() {
        let op = command["properties"]["op"]["const"].as_str().unwrap();
        assert!(page.contains(&format!("### `{op}`\n")), "{op}");
    }
}

#[test]
fn the_worked_jobs_run_on_small_grids() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 129, "rows": 129, "width": 3000, "length": 3000);
    run!(rig, "generate", "method": "mountains");
    fs::create_dir(rig.path("tiles")).unwrap();
    run!(rig, "export", "path": rig.path("tiles/survey.tif"), "tiles": [2, 2]);
    for (job, made) in [("level", "unreal/terrain-scatter.csv"), ("mesas", "mesas.png"), ("survey", "unity/cliffs.png")]
    {
        let script = fs::read_to_string(root().join("examples").join(job).with_extension("jsonl")).unwrap();
        let smaller = [(":2049", ":257"), (":1025", ":257"), ("[4033,4033]", "[253,253]"), ("[2400,1200]", "[160,80]")];
        rig.write(
            "job.jsonl",
            smaller.into_iter().fold(script, |script, (large, small)| script.replace(large, small)).as_bytes(),
        );
        rig.cli("run job.jsonl --validate").succeeds();
        assert!(rig.path(made).exists(), "{made}");
    }
}

/// They are as that release had them, and must never be changed.
#[test]
fn every_script_of_version_0_1_still_runs() {
    let scripts: Vec<_> =
        root().join("tests/fixtures/scripts-0.1").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(scripts.len(), 9);
    for path in scripts {
        let (rig, script) = (Rig::new(), fs::read_to_string(&path).unwrap());
        rig.write("example.jsonl", script.as_bytes());
        let reports = rig.cli("run example.jsonl --validate --json").succeeds().out;
        assert_eq!(reports.lines().count(), script.lines().filter(|line| line.starts_with('{')).count(), "{path:?}");
    }
}

#[test]
fn modules_import_only_from_those_above_them_in_the_architecture() {
    fn sources(path: &std::path::Path) -> String {
        match path.read_dir() {
            Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
            Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap(),
        }
    }
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let rows: Vec<Vec<&str>> =
        page.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').collect()).collect();
    let modules: Vec<&str> = rows.iter().map(|row| row[1].trim().trim_matches('`')).collect();
    assert_eq!(modules.len(), include_str!("../../src/lib.rs").matches("pub mod ").count());
    for (index, (module, row)) in modules.iter().zip(&rows).enumerate() {
        let text = sources(&root().join("src").join(module));
        let used: Vec<&str> = modules
            .iter()
            .copied()
            .filter(|other| other != module && text.contains(&format!("crate::{other}")))
            .collect();
        assert!(used.iter().all(|other| modules[..index].contains(other)), "{module} uses {used:?}");
        assert_eq!(row[3].split('`').skip(1).step_by(2).collect::<Vec<_>>(), used, "{module}");
    }
}
