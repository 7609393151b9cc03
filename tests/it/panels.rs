//! The panels, driven as a user would.

use crate::rig::{Rig, near};
use crate::run;
use crate::screen::Screen;
use glam::Vec2;
use orogen::stack::Recipe;
use orogen::ui::Preferences;

fn screen() -> Screen {
    Screen::new(Rig::rough(65, 65), [1280.0, 720.0], 1.0, Preferences::default())
}

#[test]
fn every_panel_can_be_reached_and_read_in_a_small_window_at_either_scale() {
    for scale in [1.0, 2.0] {
        let mut screen = Screen::new(Rig::rough(65, 65), [1280.0, 720.0], scale, Preferences::default());
        let [corner, size] = screen.viewport();
        assert!(size.x > 800.0 && size.y > 650.0, "{size}");
        for (panel, words) in [
            ("Materials", "Texture"),
            ("Colours", "Wetland"),
            ("Plants", "Broadleaf"),
            ("Water", "Fresh clarity"),
            ("Light", "Atmosphere"),
            ("Land", "Resize"),
            ("Build", "Build all (Ctrl+B)"),
            ("History", "Generate: ridged"),
            ("Tool", "Save as a preset"),
        ] {
            // The first `Tool` is the menu's.
            let at = screen.places(panel).into_iter().find(|at| at.x > 500.0).unwrap();
            screen.drag(at, at);
            let shown = screen.places(words).into_iter().any(|at| at.x > corner.x + size.x && at.y < corner.y + size.y);
            assert!(shown, "{panel} does not show `{words}` at a scale of {scale}");
        }
    }
}

#[test]
fn a_panel_that_was_moved_stays_there_in_the_next_run_until_the_panels_are_reset() {
    let mut first = screen();
    let ([corner, size], usual) = (first.viewport(), first.find("Add a layer"));
    let edge = Vec2::new(corner.x + size.x + 1.0, 500.0);
    first.drag(edge, edge - Vec2::X * 120.0);
    near(first.viewport()[1].x, size.x - 120.0, 2.0);
    first.drag(first.find("Layers"), Vec2::new(250.0, 150.0));
    let (floating, preferences) = (first.find("Add a layer"), first.interface.preferences.clone());
    assert!(floating.x < 600.0, "{floating}");
    drop(first);
    let mut second = Screen::new(Rig::rough(65, 65), [1280.0, 720.0], 1.0, preferences);
    near(second.viewport()[1].x, size.x - 120.0, 2.0);
    near(second.find("Add a layer").distance(floating), 0, 2.0);
    second.search("reset");
    assert_eq!((second.viewport()[1], second.find("Add a layer")), (size, usual));
}

#[test]
fn the_search_forgives_a_slip_and_does_nothing_for_nonsense() {
    let mut screen = screen();
    screen.search("erosoin");
    std::assert_matches!(screen.rig.editor.document().stack.active_layer().recipe(), Some(Recipe::Erode(_)));
    screen.search("trees broad");
    assert_eq!(screen.rig.editor.document().look.scatters[0].model, "broadleaf");
    let revision = screen.rig.editor.revision();
    screen.search("zzzz");
    assert!(screen.shows("No command has that name") && screen.rig.editor.revision() == revision);
}

#[test]
fn each_brush_keeps_its_radius_and_strength_and_a_tip_shows_on_the_control() {
    let mut screen = screen();
    let feel = |screen: &Screen| [screen.interface.preferences.brush.size, screen.interface.preferences.brush.feel];
    let usual = feel(&screen);
    let slider = screen.find("Radius") + Vec2::X * 280.0;
    screen.point(slider);
    assert!(screen.shows("The keys [ and ]"));
    screen.drag(slider, slider);
    screen.key("=");
    let raised = feel(&screen);
    assert!(raised[0] > usual[0] && raised[1] > usual[1]);
    screen.key("3");
    assert_eq!(feel(&screen), usual);
    screen.key("1");
    assert_eq!(feel(&screen), raised);
}

#[test]
fn a_click_on_the_falloff_adds_a_point_and_a_button_takes_the_curve_back() {
    let mut screen = Screen::new(Rig::rough(65, 65), [1600.0, 900.0], 1.0, Preferences::default());
    screen.click("Falloff curve");
    let middle = screen.find("Falloff curve") + Vec2::new(120.0, 70.0);
    screen.drag(middle, middle + Vec2::Y * 20.0);
    let curve = screen.interface.preferences.brush.stroke.curve.clone().unwrap();
    assert!(curve.len() == 6 && curve.is_sorted_by(|a, b| a[0] < b[0]), "{curve:?}");
    screen.click("Use the falloff above");
    assert_eq!(screen.interface.preferences.brush.stroke.curve, None);
}

#[test]
fn a_remaps_point_and_a_ramps_stop_are_each_dragged_as_one_undo_step() {
    let mut screen = screen();
    screen.search("remap");
    let steps = screen.rig.editor.history().done();
    let free = screen.find("Curve") + Vec2::new(180.0, 15.0);
    screen.drag(free, free + Vec2::new(8.0, 20.0));
    let Some(Recipe::Filter(filter)) = screen.rig.editor.document().stack.active_layer().recipe() else {
        panic!("no filter")
    };
    assert_eq!((filter.curve.len(), screen.rig.editor.history().done()), (6, steps + 1));

    screen.click("Colours");
    screen.click("Desert");
    let before = screen.rig.editor.document().look.ramps[0].colours.clone();
    let bar = screen.find("Palette") + Vec2::new(10.0, -70.0);
    screen.drag(bar, bar + Vec2::X * 10.0);
    let after = &screen.rig.editor.document().look.ramps[0].colours;
    assert_eq!((after.len(), screen.rig.editor.history().done()), (before.len() + 1, steps + 3));
}

#[test]
fn a_new_sea_can_be_seen_and_a_bookmark_brings_the_camera_back() {
    let mut screen = screen();
    run!(screen.rig, "filter", "method": "offset", "offset": 500);
    screen.click("Water");
    screen.click("Add a sea");
    let (water, span) = (&screen.rig.editor.document().look.water, screen.rig.editor.bounds().whole());
    assert!(water.on && water.level > span.low.into() && water.level < span.high.into());
    run!(screen.rig, "camera", "eye": [5, 700, 90], "target": [0, 500, 0], "fov": 30);
    let kept = screen.rig.editor.view_state.camera.clone();
    screen.key("Shift+B");
    screen.key("F9");
    screen.key("B");
    let camera = &screen.rig.editor.view_state.camera;
    assert_eq!((camera.mode, camera.eye, camera.fov), (kept.mode, kept.eye, kept.fov));
    near(camera.forward().distance(kept.forward()), 0, 1e-9);
}

#[test]
fn every_stamp_gets_a_picture_of_its_own() {
    let mut screen = screen();
    let before = screen.interface.atlas().0.len();
    screen.click("Add a layer");
    screen.click("Stamp");
    let count = orogen::editor::library::STAMPS.entries().len();
    crate::window::wait_for("the thumbnails", || {
        screen.settle();
        screen.interface.atlas().0.len() >= before + count
    });
    let pictures: Vec<_> = screen.interface.atlas().0.values().collect();
    assert!(pictures.iter().enumerate().all(|(index, picture)| !pictures[..index].contains(picture)));
    screen.click("Butte");
    assert_eq!(screen.rig.editor.document().stack.active_layer().name(), "Butte");
}

#[test]
fn faults_are_injected_from_the_profiler_and_not_from_a_menu() {
    let mut screen = screen();
    assert!(!screen.shows("Profiler"));
    screen.key("F10");
    screen.click("Faults");
    assert!(screen.shows("Inject device lost"));
}

#[test]
fn a_menu_leaves_the_panel_that_was_in_front_there() {
    let mut screen = screen();
    screen.click("Water");
    for item in ["Contours", "Clay"] {
        let menu = screen.places("View").into_iter().find(|at| at.x < 400.0).unwrap();
        screen.drag(menu, menu);
        screen.click(item);
        assert!(screen.shows("Add a sea"), "after {item}");
    }
}

#[test]
fn a_drive_begins_on_gentle_ground_and_ends_above_it() {
    let rig = Rig::shaped(orogen::terrain::Grid::metric(401, 401), |x, _| (20.0 - x.abs()).max(0.0) * 2.0);
    let mut screen = Screen::new(rig, [1280.0, 720.0], 1.0, Preferences::default());
    run!(screen.rig, "camera", "eye": [200, 150, 0], "target": [10, 20, 0]);
    screen.key("F8");
    near(screen.rig.editor.view_state.camera.eye[1], 1.5, 1e-6);
    screen.key("F6");
    assert_eq!(screen.rig.editor.view_state.camera.eye, [200.0, 150.0, 0.0]);
    screen.key("F8");
    screen.rig.editor.view_state.camera.eye = [190.0, 1.5, 190.0];
    screen.key("F6");
    let [_, y, z] = screen.rig.editor.view_state.camera.eye;
    assert!(y > 25.0 && z > 150.0, "a driver who has left the view is not followed");
}

#[test]
fn everything_writes_the_colours_of_a_ramp_and_keeps_the_dialogs_options() {
    let mut screen = screen();
    run!(screen.rig, "save", "path": screen.rig.path("isle.orogen"));
    screen.click("Colours");
    screen.click("Autumn");
    screen.key("Ctrl+E");
    for words in ["None", "Unreal", "One file"] {
        let at = screen.places(words).into_iter().find(|at| at.x < 950.0).unwrap();
        screen.drag(at, at);
    }
    assert!(screen.shows("It is written at"));
    let button = *screen.places("Everything").last().unwrap();
    screen.drag(button, button);
    let heights = &screen.rig.editor.document().outputs[0];
    assert_eq!((heights.path.to_str(), heights.tiles), (Some("isle_height.png"), Some([2, 2])));
    assert!(screen.rig.path("isle_height-colour_x1_y1.png").exists());

    run!(screen.rig, "output", "name": "Unreal slope", "path": "slope.png", "map": "slope", "engine": "unreal", "tiles": [2, 2]);
    run!(screen.rig, "output", "name": "Preview", "path": "preview.png", "map": "slope");
    run!(screen.rig, "output", "name": "Unreal heights", "size": [253, 253]);
    for output in &screen.rig.editor.document().outputs {
        assert_eq!(output.size, (output.name != "Preview").then_some([253, 253]), "{}", output.name);
    }
    run!(screen.rig, "engine-outputs", "engine": "unreal");
    assert!(
        screen
            .rig
            .editor
            .document()
            .outputs
            .iter()
            .all(|output| output.size.is_none() && output.path.parent() == Some("".as_ref()))
    );
    screen.key("Ctrl+E");
    assert!(screen.shows("Ground only"));
}

#[test]
fn a_new_stamp_follows_the_pointer_and_the_lake_tool_says_what_a_click_would_do() {
    let rig = Rig::shaped(orogen::terrain::Grid::metric(201, 201), |x, z| (x.hypot(z) - 10.0).min(0.0));
    let mut screen = Screen::new(rig, [1280.0, 720.0], 1.0, Preferences::default());
    run!(screen.rig, "camera", "eye": [0, 200, 1], "target": [0, 0, 0]);
    let [corner, size] = screen.viewport();
    let (middle, east) = (corner + size / 2.0, corner + size / 2.0 + Vec2::X * 250.0);
    screen.search("lake");
    for (at, advice) in [(middle, "Fill this hollow"), (east, "Too open for a lake")] {
        screen.point(at);
        assert!(screen.shows(advice), "{advice}");
    }
    ["Add a layer", "Stamp", "Hills"].into_iter().for_each(|words| screen.click(words));
    screen.point(east);
    assert!(screen.shows("Click to put it down"));
    screen.drag(east, east);
    screen.point(middle);
    let Some(Recipe::Stamp(stamp)) = screen.rig.editor.shown().stack.active_layer().recipe() else {
        panic!("no stamp")
    };
    assert!(stamp.at[0] > 30.0 && !screen.shows("Click to put it down"), "{:?}", stamp.at);
}

#[test]
fn ground_that_outgrows_its_materials_brings_an_offer_to_fit_them() {
    let mut screen = screen();
    run!(screen.rig, "fit-bands");
    screen.settle();
    assert!(!screen.shows("Fit the materials"));
    run!(screen.rig, "filter", "method": "scale", "factor": 3);
    screen.settle();
    screen.click("Fit the materials");
    let editor = &screen.rig.editor;
    assert_eq!(editor.document().look.texturing.range, editor.bounds().whole().pair());
    assert!(!screen.shows("Fit the materials"));
}
