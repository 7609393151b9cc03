//! The binary, as a pipeline uses it.

use crate::rig::{Outcome, Rig, number};
use serde_json::Value;
use std::process::{Command, Stdio};

const SCRIPT: &str = "# A hill\n{\"op\":\"new\",\"columns\":33,\"rows\":17}\n\n{\"op\":\"stroke\",\"brush\":\"raise\",\"radius\":8,\"strength\":2,\"points\":[[0,0]]}\n{\"op\":\"export\",\"path\":\"hill.png\"}\n";

impl Rig {
    /// The binary, under limits that a shell sets.
    pub fn limited(&self, limits: &str, arguments: &str) -> Outcome {
        let line = format!("{limits}; exec \"$0\" {arguments}");
        Command::new("bash")
            .args(["-c", &line, env!("CARGO_BIN_EXE_orogen")])
            .current_dir(self.path(""))
            .output()
            .unwrap()
            .into()
    }
}

#[test]
fn scripts_as_people_save_them_give_the_same_lines() {
    let rig = Rig::new();
    for text in [
        SCRIPT.into(),
        format!("\u{feff}{}", SCRIPT.replace('\n', "  \r\n  ")),
        SCRIPT.replace("raise", "Raise").replace("33", "33.0"),
    ] {
        rig.write("hill.jsonl", text.as_bytes());
        let lines: Vec<Value> = rig
            .cli("run hill.jsonl --json")
            .succeeds()
            .out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert_eq!(
            lines.iter().map(|line| line["op"].as_str().unwrap()).collect::<Vec<_>>(),
            ["new", "stroke", "export"]
        );
        assert!(
            lines.iter().all(|line| number(line, "ms") > 0.0) && lines[0]["triangles"] == 1024 && lines[1]["dabs"] == 1
        );
        assert_eq!(number(&serde_json::from_str(&rig.cli("info hill.png --json").succeeds().out).unwrap(), "max"), 2.0);
    }
}

#[test]
fn a_mistake_names_its_line_and_nothing_runs() {
    let rig = Rig::new();
    for (line, words) in [
        (r#"{"op":"strok"}"#, "line 6: unknown command `strok`; did you mean `stroke`?"),
        (r#"{"op":"new","colums":3,"rows":3}"#, "did you mean `columns`?"),
        (r#"{"op":"sun","azimut":3}"#, "did you mean `azimuth`?"),
        (r#"{"op":"erode","method":"termal"}"#, "unknown method `termal`; did you mean `thermal`?"),
        (r#"{"op":"stroke","brush":"raise","strength":1,"points":[[0,0]]}"#, "missing field `radius`"),
        (r#"{"op":"stroke","brush":"raise","radius":0,"strength":1,"points":[[0,0]]}"#, "`radius` must be more than 0"),
        (r#"{"op":"new","columns":-3,"rows":3}"#, "`columns`"),
    ] {
        rig.write("bad.jsonl", format!("{SCRIPT}{line}").as_bytes());
        rig.cli("run bad.jsonl").fails(1, words);
        assert!(!rig.path("hill.png").exists());
    }
}

#[test]
fn failures_name_their_cause_and_set_the_exit_status() {
    let rig = Rig::shaped(orogen::terrain::Grid::metric(9, 9), |x, _| x);
    rig.cli("info missing.png").fails(1, "missing.png");
    rig.cli("convert shape.r32 out.xyz").fails(1, ".glb");
    rig.cli("convert shape.r32 out.png --resize 12").fails(2, "1025x513");
    rig.cli("render shape.r32 out.png --gpu nonesuch").fails(1, "the devices are 0:");
    rig.cli("").fails(1, "no display");
    let driverless = "export VK_DRIVER_FILES=/none VK_ICD_FILENAMES=/none";
    rig.limited(driverless, "render shape.r32 out.png").fails(1, "mesa-vulkan-drivers");
    assert!(
        rig.limited(driverless, "convert shape.r32 out.png --engine unreal --out-range -9 9")
            .succeeds()
            .out
            .contains("z_scale")
    );
    rig.limited(driverless, "convert shape.r32 out.glb").succeeds();
    rig.limited("ulimit -v 2500000", "convert shape.r32 out.orogen --resize 30000x30000").fails(1, "memory");
}

#[test]
fn an_interrupt_leaves_no_partial_file() {
    let rig = Rig::new();
    rig.write(
        "big.jsonl",
        b"{\"op\":\"new\",\"columns\":60000,\"rows\":60000}\n{\"op\":\"export\",\"path\":\"big.png\"}",
    );
    let child = rig.binary().args(["run", "big.jsonl"]).stderr(Stdio::piped()).spawn().unwrap();
    let files = || rig.path("").read_dir().unwrap().count();
    crate::window::wait_for("the export to begin", || crate::rig::has_open_in(&child, &rig.path("")));
    crate::rig::interrupt(&child);
    Outcome::from(child.wait_with_output().unwrap()).fails(1, "cancelled");
    assert_eq!(files(), 1);
}

#[test]
fn a_trace_has_both_processors_on_one_timeline() {
    let rig = Rig::shaped(orogen::terrain::Grid::metric(9, 9), |x, _| x);
    rig.cli("render shape.r32 out.png --size 64x48 --trace trace.json --validate").succeeds();
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(rig.path("trace.json")).unwrap()).unwrap();
    let span = |name: &str| {
        events
            .iter()
            .find(|event| event["name"] == name)
            .map(|event| (number(event, "ts"), number(event, "ts") + number(event, "dur")))
            .unwrap()
    };
    assert!(span("command: render").0 < span("terrain").0 && span("terrain").1 < span("command: render").1);
}

#[test]
fn the_benchmarks_compare_with_an_earlier_run() {
    let rig = Rig::new();
    rig.write("earlier.json", rig.cli("bench --sizes 65 --only erode --json").succeeds().out.as_bytes());
    assert!(
        rig.cli("bench --sizes 65 --only thermal --compare earlier.json").succeeds().out.contains("times the earlier")
    );
    assert!(rig.cli("completions bash").succeeds().out.contains("--max-error"));
    assert!(rig.cli("schema").succeeds().out.contains("erodibility"));
}

#[test]
fn a_slip_does_not_write_over_the_input() {
    let mut rig = Rig::rough(9, 9);
    crate::run!(rig, "export", "path": rig.path("dem.png"));
    crate::run!(rig, "save", "path": rig.path("work.orogen"));
    rig.write("a.jsonl", SCRIPT.as_bytes());
    let contents = |rig: &Rig| ["dem.png", "work.orogen", "a.jsonl"].map(|name| std::fs::read(rig.path(name)).unwrap());
    let before = contents(&rig);
    for line in [
        "render dem.png ./dem.png",
        "texture dem.png dem.png",
        "texture work.orogen dem.png --bands dem.png dem.png dem.png dem.png",
        "convert dem.png dem.png --engine unreal",
        "run a.jsonl --trace a.jsonl",
        "--script a.jsonl --record a.jsonl",
    ] {
        rig.cli(line).fails(2, "is an input");
    }
    for line in ["--record work.orogen", "--stats work.orogen", "--trace dem.png"] {
        rig.cli(line).fails(2, "a name of its own");
    }
    crate::run!(rig, "open", "path": rig.path("dem.png"));
    crate::refuse!(rig, "the file that was opened", "render", "path": rig.path("dem.png"), "size": [8, 8]);
    crate::refuse!(rig, "the file that was opened", "export", "path": rig.path("dem.png"), "map": "slope");
    assert!(contents(&rig) == before);
    crate::run!(rig, "export", "path": rig.path("dem.png"));
}

#[test]
fn json_carries_the_notes_and_a_misspelt_subcommand_is_named() {
    let rig = Rig::new();
    rig.write("a.r8", &[0, 1, 2, 3]);
    rig.write("a.jsonl", br#"{"op":"filter","method":"blur","step":5}"#);
    for (line, words) in
        [("convert a.r8 a.r32 --json", "no units"), ("run a.jsonl --json", "`step` has no effect on `blur`")]
    {
        let results: Value = serde_json::from_str(&rig.cli(line).succeeds().out).unwrap();
        assert!(results["notes"][0].as_str().unwrap().contains(words), "{results}");
    }
    rig.cli("covert a.r8 a.png").fails(2, "did you mean `convert`?");
}

#[test]
fn a_report_holds_the_device_the_validation_and_pictures_that_match() {
    let rig = Rig::new();
    rig.cli("bench --report --sizes 65").succeeds();
    let mut zip = zip::ZipArchive::new(std::fs::File::open(rig.path("orogen-report.zip")).unwrap()).unwrap();
    let report: serde_json::Value = serde_json::from_reader(zip.by_name("report.json").unwrap()).unwrap();
    assert!(
        report["device"]["driver"].as_str().unwrap().contains("Vulkan 1.")
            && report["flight"]["report"]["p99_ms"].is_number(),
        "{report}"
    );
    assert_eq!((zip.len(), &report["validation"]["messages"]), (6, &0.into()));
    let pictures = report["pictures"].as_array().unwrap();
    assert!(
        pictures.len() == 4 && pictures.iter().all(|picture| picture["matches"] == true),
        "run scripts/pictures: {pictures:?}"
    );
}

#[test]
fn a_comparison_fails_only_past_its_threshold() {
    let rig = Rig::new();
    let compare = |earlier_ms: f64| {
        let earlier =
            serde_json::json!({ "hardware": null, "rows": [{ "name": "pick", "size": 65, "ms": earlier_ms }] });
        rig.write("earlier.json", earlier.to_string().as_bytes());
        rig.cli("bench --sizes 65 --only pick --compare earlier.json --threshold 1.2")
    };
    assert!(compare(1e9).succeeds().out.contains("0.00 times the earlier"));
    compare(1e-9).fails(1, "slower than the threshold allows: pick at 65");
}
