//! The manual's examples run.

use crate::rig::{Rig, root};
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
fn the_manual_names_every_command() {
    let page = fs::read_to_string(root().join("docs/scripts.md")).unwrap();
    for command in schema::of::<orogen::editor::Command>()["oneOf"].as_array().unwrap() {
        let op = command["properties"]["op"]["const"].as_str().unwrap();
        assert!(page.contains(&format!("`{op}`")), "{op}");
    }
}
