//! The real window, on a display of its own, driven by mouse and keyboard.

use crate::rig::{Rig, number, soak};
use crate::run;
use orogen::project::recovery;
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

#[track_caller]
pub fn wait_for(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(40), "gave up waiting for {what}");
        sleep(Duration::from_millis(10));
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // A panic here would hide the test's own.
        if let Err(error) = self.0.kill().and_then(|()| self.0.wait()) {
            eprintln!("process {} did not end: {error}", self.0.id());
        }
    }
}

struct Desktop {
    editor: Option<Process>,
    _manager: Process,
    _server: Process,
    display: String,
    window: String,
    rig: Rig,
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let status = self.editor.as_mut().map(|editor| editor.0.try_wait());
            println!(
                "status {status:?}, last frame {:?}\n{}",
                self.lines("stats.jsonl").last().map(Value::to_string),
                self.tool("xdotool", "getwindowgeometry W")
            );
            println!("{}", fs::read_to_string(self.rig.path("log")).unwrap_or_default());
        }
    }
}

impl Desktop {
    /// A display with a window manager, and a small project called `hills`.
    fn new() -> Self {
        let server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "1400x900x24", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut server = Process(server.expect("Xvfb is needed; scripts/test installs it"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let mut rig = Rig::rough(129, 129);
        run!(rig, "camera");
        run!(rig, "view", "shading": "clay");
        run!(rig, "save", "path": rig.path("hills.orogen"));
        let manager = Command::new("openbox")
            .env("DISPLAY", &display)
            .env("HOME", rig.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let desktop = Self {
            editor: None,
            _manager: Process(manager.expect("openbox is needed")),
            _server: server,
            display,
            window: String::new(),
            rig,
        };
        wait_for("the window manager", || !desktop.tool("wmctrl", "-m").is_empty());
        desktop
    }

    fn open(&mut self, arguments: &str) {
        self.rig.write("stats.jsonl", b"");
        let mut command = self.rig.binary();
        command
            .args("--validate --record record.jsonl --stats stats.jsonl --size 900x600".split(' '))
            .args(arguments.split_whitespace());
        self.editor = Some(Process(
            command.env("DISPLAY", &self.display).stderr(File::create(self.rig.path("log")).unwrap()).spawn().unwrap(),
        ));
        wait_for("the first frame", || !self.lines("stats.jsonl").is_empty());
        self.window = self.tool("xdotool", "search --sync --name Orogen$").trim().into();
        self.restore();
    }

    /// `W` stands for the window.
    fn tool(&self, tool: &str, arguments: &str) -> String {
        let arguments = arguments.split_whitespace().map(|word| if word == "W" { &self.window } else { word });
        String::from_utf8(
            Command::new("timeout")
                .args(["30", tool])
                .args(arguments)
                .env("DISPLAY", &self.display)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    }

    fn xdo(&self, arguments: &str) {
        self.tool("xdotool", arguments);
    }

    fn restore(&self) {
        wait_for("the window to be active", || {
            self.tool("wmctrl", "-i -a W").is_empty() && self.tool("xdotool", "getactivewindow").trim() == self.window
        });
    }

    fn lines(&self, name: &str) -> Vec<Value> {
        fs::read_to_string(self.rig.path(name))
            .unwrap_or_default()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    fn stat(&self, name: &str) -> f64 {
        number(self.lines("stats.jsonl").last().unwrap(), name)
    }

    fn recorded(&self) -> usize {
        self.lines("record.jsonl").len()
    }

    /// Drags from the middle of the window, with `during` done on the way.
    fn drag(&self, during: &str) {
        let (x, y) = (self.stat("width") as usize / 2 - 30, self.stat("height") as usize / 2);
        self.xdo(&format!("mousemove --window W {x} {y} mousedown 1 mousemove_relative -- -9 4 {during} mousemove_relative -- -20 9 mouseup 1"));
    }

    fn stroke(&self, during: &str) {
        let before = self.recorded();
        self.drag(during);
        wait_for("the stroke to be recorded", || self.recorded() > before);
    }

    fn title_becomes(&self, title: &str) {
        wait_for(title, || self.tool("xdotool", "getwindowname W").trim() == title);
    }

    fn rest(&self) {
        wait_for("the editor to stop drawing", || {
            (self.stat("frame"), sleep(Duration::from_millis(700))).0 == self.stat("frame")
        });
    }

    fn ends_cleanly(&mut self) {
        let editor = &mut self.editor.as_mut().unwrap().0;
        wait_for("the editor to end", || editor.try_wait().unwrap().is_some());
        assert_eq!(editor.wait().unwrap().code(), Some(0), "{}", fs::read_to_string(self.rig.path("log")).unwrap());
    }

    /// The work that the recording makes with no window, starting from the project as it first was.
    fn replay(&mut self) -> (String, Vec<Vec<u32>>) {
        self.lines("record.jsonl")[1..].iter().for_each(|line| drop(self.rig.attempt(line).unwrap()));
        self.rig.state()
    }

    fn state_of(&self, name: &str) -> (String, Vec<Vec<u32>>) {
        let mut rig = Rig::new();
        run!(rig, "open", "path": self.rig.path(name));
        rig.state()
    }

    fn resident_kib(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.editor.as_ref().unwrap().0.id())).unwrap();
        status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    }
}

#[test]
fn resizes_minimises_and_faults_change_nothing() {
    let (mut rng, mut desktop) = (fastrand::Rng::with_seed(9), Desktop::new());
    // With little undo kept, any growth in memory is a leak.
    desktop.rig.write("start.jsonl", br#"{"op":"history","megabytes":1}"#);
    desktop.open("hills.orogen --script start.jsonl");
    let rounds = 100 * soak();
    let mut resident_kib = Vec::new();
    for round in 0..rounds {
        let (width, height, swapchains) = (rng.usize(760..1000), rng.usize(400..600), desktop.stat("swapchains"));
        if round % 10 == 3 {
            desktop.xdo("windowsize W 1 1 windowsize W 300 7");
        }
        if round % 2 == 0 {
            desktop.xdo("windowminimize --sync W");
            desktop.restore();
        }
        desktop.xdo(&format!("windowsize W {width} {height}"));
        wait_for(&format!("a frame of {width} × {height} in round {round}"), || {
            [desktop.stat("width"), desktop.stat("height")] == [width as f64, height as f64]
                && desktop.stat("swapchains") > swapchains
        });
        // Raising alone would build a tower that leans out from under the pointer.
        desktop.xdo(["key 1", "key 2"][rng.usize(..2)]);
        let (fault, devices) = (round % 20 + 1, desktop.stat("devices"));
        desktop.stroke(&if fault <= 6 { format!("key ctrl+shift+{fault} sleep 0.1") } else { String::new() });
        wait_for("the device to be rebuilt", || {
            desktop.stat("devices") == devices + f64::from(fault == 5 || fault == 6)
        });
        resident_kib.push(desktop.resident_kib());
    }
    // The allocator keeps and gives back tens of megabytes. By round 30 every fault has been met, and each cache has filled.
    let mean = |kib: &[f64]| kib.iter().sum::<f64>() / kib.len() as f64;
    // One swapchain or one device left behind in each of its rounds would come to several times this.
    let grown_kib = mean(&resident_kib[rounds - 20..]) - mean(&resident_kib[30..50]);
    assert!(grown_kib < 60_000.0, "resident memory grew by {grown_kib} KiB");
    assert_eq!(desktop.stat("devices"), (1 + rounds / 10) as f64);
    desktop.xdo("key ctrl+s");
    desktop.title_becomes("hills - Orogen");
    desktop.tool("wmctrl", "-i -c W");
    desktop.ends_cleanly();
    assert!(desktop.replay() == desktop.state_of("hills.orogen"));
}

#[test]
fn the_window_rests_guards_work_and_keeps_panels_from_sculpting() {
    let mut desktop = Desktop::new();
    run!(desktop.rig, "export", "path": desktop.rig.path("map.png"));
    let map = fs::read(desktop.rig.path("map.png")).unwrap();
    desktop.open("map.png --trace trace.json");
    desktop.rest();
    let uploaded =
        |desktop: &Desktop| desktop.lines("stats.jsonl").iter().map(|frame| number(frame, "upload_bytes")).sum::<f64>();
    let before = uploaded(&desktop);
    desktop.xdo("windowminimize --sync W");
    desktop.rest();
    desktop.restore();
    desktop.xdo("mousemove --window W 750 330 mousedown 1 mousemove --window W 420 300 mouseup 1");
    desktop.rest();
    assert_eq!(uploaded(&desktop), before);
    desktop.drag("sleep 0.3 key Escape");
    // A menu that stayed open would swallow the next press.
    desktop.xdo("mousemove --window W 20 10 sleep 0.2 click 1");
    desktop.rest();
    desktop.xdo("key Escape");
    desktop.rest();
    desktop.stroke("");
    assert_eq!(desktop.recorded(), 2);
    desktop.title_becomes("map* - Orogen");
    desktop.xdo("key ctrl+z");
    desktop.title_becomes("map - Orogen");
    desktop.xdo("key ctrl+y");
    desktop.title_becomes("map* - Orogen");

    desktop.tool("wmctrl", "-i -c W");
    desktop.rest();
    desktop.xdo("key Return sleep 0.5 type kept");
    desktop.xdo("key Return");
    desktop.ends_cleanly();
    assert_eq!(fs::read(desktop.rig.path("map.png")).unwrap(), map);
    let trace = fs::read_to_string(desktop.rig.path("trace.json")).unwrap();
    assert!(trace.contains(r#""name":"command: save""#), "background jobs are traced");
    run!(desktop.rig, "open", "path": desktop.rig.path("map.png"));
    assert!(desktop.replay() == desktop.state_of("kept.orogen"));
    assert!(recovery::leftovers(&desktop.rig.path("data/orogen/recovery")).is_empty());
}

#[test]
fn work_survives_a_kill_while_minimised_and_is_offered_back() {
    let mut desktop = Desktop::new();
    desktop.open("hills.orogen");
    (0..3).for_each(|_| desktop.stroke(""));
    desktop.xdo("windowminimize --sync W sleep 2");
    desktop.editor = None;
    let wanted = desktop.replay();
    desktop.open("hills.orogen");
    desktop.rest();
    desktop.xdo("key Return");
    desktop.title_becomes("hills* - Orogen");
    desktop.xdo("key ctrl+s");
    desktop.title_becomes("hills - Orogen");
    assert!(desktop.state_of("hills.orogen") == wanted);
    wait_for("the recovered file to be cleared", || desktop.rig.cli("recover").succeeds().out.is_empty());
}

#[test]
fn a_lost_device_and_a_kill_during_an_evaluation_lose_no_edit() {
    let mut desktop = Desktop::new();
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 1025, "rows": 1025, "width": 4000, "length": 4000);
    run!(rig, "view", "shading": "clay");
    run!(rig, "stroke", "brush": "raise", "radius": 1500, "strength": 500, "points": [[0, 0]]);
    for seed in 0..5 {
        run!(rig, "add-layer", "name": seed.to_string(), "erode": { "method": "natural", "seed": seed });
    }
    run!(rig, "select-layer", "name": "Base");
    run!(rig, "save", "path": desktop.rig.path("slow.orogen"));
    desktop.rig.write("fault.jsonl", br#"{"op":"fault","kind":"device-lost"}"#);
    desktop.open("slow.orogen --script fault.jsonl");
    desktop.stroke("");
    sleep(Duration::from_secs(2));
    assert_eq!(desktop.stat("devices"), 2.0);
    desktop.editor = None;
    run!(desktop.rig, "open", "path": desktop.rig.path("slow.orogen"));
    let wanted = desktop.replay();
    wait_for("the work to be recovered", || desktop.rig.cli("recover --to back.orogen").code == Some(0));
    assert!(desktop.state_of("back.orogen") == wanted && wanted != rig.state());
}

/// Each undo takes a whole metre off every vertex, so a mixture of two states cannot pass.
#[test]
fn a_kill_during_an_autosave_leaves_one_whole_state() {
    let (mut rng, mut desktop) = (fastrand::Rng::with_seed(11), Desktop::new());
    let rise = r#"{"op":"stroke","brush":"raise","radius":9999,"strength":1,"falloff":"constant","points":[[0,0]]}"#;
    let mut flat = Rig::new();
    run!(flat, "new", "columns": 1500, "rows": 1500);
    run!(flat, "view", "shading": "clay");
    run!(flat, "save", "path": desktop.rig.path("flat.orogen"));
    desktop.rig.write("rises.jsonl", [rise; 30].join("\n").as_bytes());
    let folder = desktop.rig.path("data/orogen/recovery");
    let (mut round, mut inside_a_write) = (0, 0);
    while inside_a_write < 2 * soak() {
        round += 1;
        assert!(round <= 20 * soak(), "only {inside_a_write} kills landed inside a write");
        desktop.open("flat.orogen --script rises.jsonl");
        wait_for("the first autosave", || {
            folder.read_dir().unwrap().any(|file| orogen::project::is_named(&file.unwrap().path()))
        });
        desktop.xdo("key --repeat 8 --delay 50 ctrl+z");
        // A journal is there only while a write is under way.
        let (start, writing) = (Instant::now(), || {
            folder.read_dir().unwrap().any(|file| file.unwrap().file_name().to_string_lossy().ends_with("-journal"))
        });
        while !writing() && start.elapsed() < Duration::from_secs(1) {
            sleep(Duration::from_micros(200));
        }
        sleep(Duration::from_micros(rng.u64(..500)));
        desktop.editor = None;
        inside_a_write += usize::from(writing());
        wait_for("the work to be recovered", || desktop.rig.cli("recover --to back.orogen").code == Some(0));
        let info = run!(flat, "open", "path": desktop.rig.path("back.orogen"));

        assert!(info["min"] == info["max"] && (22.0..=30.0).contains(&number(&info, "max")), "{info}");
    }
}

#[test]
fn random_clicks_drags_and_keys() {
    let (mut rng, mut desktop) = (fastrand::Rng::with_seed(10), Desktop::new());
    desktop.open("hills.orogen");
    let keys: Vec<&str> = "1 3 5 6 7 8 9 0 p m x h r l u f g o j k w F1 F2 F3 F5 F6 F7 F8 F9 F10 Escape Escape Escape Return Tab bracketright equal ctrl+z ctrl+y ctrl+e ctrl+o shift+F1".split(' ').collect();
    for _ in 0..250 * soak() {
        let (to, button) = (format!("mousemove --window W {} {}", rng.usize(..900), rng.usize(25..600)), rng.u8(1..4));
        desktop.xdo(&match rng.u8(..6) {
            0 | 1 => format!("key {}", keys[rng.usize(..keys.len())]),
            2 => format!("{to} click {}", rng.u8(4..6)),
            3 => format!("mousedown {button} {to} mouseup {button}"),
            _ => format!("{to} mousedown 1 mouseup 1"),
        });
        sleep(Duration::from_millis(15));
    }
    assert!(desktop.recorded() > 3);
    crate::rig::interrupt(&desktop.editor.as_ref().unwrap().0);
    desktop.ends_cleanly();
}

#[test]
fn settings_merge_with_another_editors_and_a_bad_file_is_kept() {
    let mut desktop = Desktop::new();
    fs::create_dir_all(desktop.rig.path("config/orogen")).unwrap();
    let cut = br#"{"presets":{"Mine":{"size":0.2"#;
    let settings = desktop.rig.write("config/orogen/settings.json", cut);
    desktop.open("hills.orogen");
    desktop.rest();
    desktop.rig.write("config/orogen/settings.json", br#"{"presets":{"Theirs":{"size":0.3}}}"#);
    desktop.tool("wmctrl", "-i -c W");
    desktop.ends_cleanly();
    let saved: Value = serde_json::from_slice(&fs::read(&settings).unwrap()).unwrap();
    assert_eq!(saved["presets"]["Theirs"]["size"], 0.3);
    assert!(saved["recent"][0]["path"].as_str().unwrap().ends_with("hills.orogen"));
    assert_eq!(fs::read(desktop.rig.path("config/orogen/settings.damaged-1.json")).unwrap(), cut);
    assert!(fs::read_to_string(desktop.rig.path("log")).unwrap().contains("settings.damaged-1.json"));
}

#[test]
fn export_again_writes_everything_that_was_exported() {
    let mut desktop = Desktop::new();
    desktop.open("hills.orogen");
    let names = ["first.r32", "second.r32"];
    let read = |name: &str| fs::read(desktop.rig.path(name)).unwrap_or_default();
    for name in names {
        desktop.xdo("key ctrl+e");
        desktop.rest();
        desktop.xdo(&format!("type {name}"));
        desktop.xdo("key Return");
        wait_for("the export", || !read(name).is_empty());
        desktop.rest();
    }
    let before = read(names[0]);
    desktop.stroke("");
    desktop.xdo("key ctrl+shift+e");
    wait_for("both files to change", || names.iter().all(|name| read(name) != before));
}

#[test]
fn a_stamp_is_picked_and_dragged_and_a_landscape_is_chosen_by_its_picture() {
    let mut desktop = Desktop::new();
    let side = desktop.rig.grid().width;
    run!(desktop.rig, "add-layer", "name": "Peak", "stamp": { "source": "hills", "size": [side, side], "height": 5 });
    run!(desktop.rig, "select-layer", "name": "Base");
    run!(desktop.rig, "camera", "mode": "top");
    run!(desktop.rig, "save", "path": desktop.rig.path("hills.orogen"));
    desktop.open("hills.orogen");
    desktop.xdo("key v mousemove --window W 300 330 sleep 0.2 click 1");
    desktop.rest();
    desktop.xdo("mousedown 1 sleep 0.2 mousemove_relative 40 0 sleep 0.2 mousemove_relative 40 0 sleep 0.2 mouseup 1");
    let moved = || desktop.lines("record.jsonl").into_iter().find(|line| line["op"] == "set-layer");
    wait_for("the move to be recorded", || moved().is_some());
    let at = moved().unwrap()["stamp"]["at"].clone();
    assert!(at[0].as_f64().unwrap() > side / 20.0 && at[1].as_f64().unwrap().abs() < side / 20.0, "{at}");

    desktop.xdo("key ctrl+z");
    desktop.xdo("key ctrl+s");
    desktop.title_becomes("hills - Orogen");
    desktop.xdo("key ctrl+n");
    desktop.rest();
    desktop.xdo("mousemove --window W 150 140 sleep 0.2 click 1");
    desktop.rest();
    desktop.xdo("key Return");
    desktop.title_becomes("Alpine range - Orogen");
    desktop.xdo("key ctrl+q");
    desktop.ends_cleanly();
}

#[test]
fn every_moment_is_accounted_for_no_frame_stalls_and_light_is_redone_only_near_a_change() {
    let mut desktop = Desktop::new();
    run!(desktop.rig, "resize", "columns": 1025, "rows": 1025);
    run!(desktop.rig, "view", "quality": "medium");
    run!(desktop.rig, "sun", "elevation": 60);
    run!(desktop.rig, "save", "path": desktop.rig.path("hills.orogen"));
    desktop.rig.write("fly.jsonl", br#"{"op":"fly","frames":4,"keys":[{"eye":[0,300,200],"target":[0,0,0]},{"eye":[9,280,200],"target":[0,0,0]}]}"#);
    desktop.open("hills.orogen --script fly.jsonl");
    wait_for("the flight's report", || fs::read_to_string(desktop.rig.path("log")).unwrap().contains("p99_ms"));
    desktop.rest();
    let settled = desktop.lines("stats.jsonl").len();
    desktop.xdo("key --repeat 12 bracketleft");
    desktop.stroke("");
    desktop.xdo("key m");
    desktop.stroke("");
    desktop.rest();
    let frames = desktop.lines("stats.jsonl");
    for pair in frames.windows(2) {
        let spent: f64 = pair[1]["activities"].as_object().unwrap().values().map(|ms| ms.as_f64().unwrap()).sum();
        crate::rig::near(spent, number(&pair[1], "interval_ms"), 1e-6);
        assert!(
            number(&pair[1], "upload_bytes") <= f64::from(4 << 20)
                && number(&pair[1], "relit_texels") <= f64::from(1 << 18)
        );
        assert!(pair[1]["compiles"] == 0 && pair[1]["idles"] == 0, "{}", pair[1]);
    }
    let total = |frames: &[Value], name: &str| frames.iter().map(|frame| number(frame, name)).sum::<f64>();
    let elapsed = number(&frames[frames.len() - 1], "time_ms") - number(&frames[0], "time_ms");
    crate::rig::near(total(&frames[1..], "interval_ms") / elapsed, 1, 0.05);
    let most = frames[settled..].iter().map(|frame| number(frame, "relit_texels")).fold(0.0, f64::max);
    assert!((1.0..60_000.0).contains(&most), "{most}");
    assert!(frames[frames.len() - 1]["passes"]["upload"].is_null());
}
