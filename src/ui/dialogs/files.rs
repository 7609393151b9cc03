//! The dialogs that ask for little but a file's name.

use super::{Answer, Dialog, DialogContext};
use crate::base::schema::Patch;
use crate::editor::{Collection, Editor, LookEdit, Output};
use crate::formats::Import;
use crate::landform::rules::{Rule, RuleSource};
use crate::project;
use crate::ui::path_field::PathField;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::widgets::label;
use crate::view::ramp::ColourRamp;
use crate::view::scatter::Scatter;
use crate::view::{Material, Sky, Texturing};
use std::path::{Path, PathBuf};

const FACES: [&str; 6] = ["East", "West", "Up", "Down", "North", "South"];

pub(super) fn beside_project(editor: &Editor, ending: &str) -> PathBuf {
    let path = editor.project_path().unwrap_or(Path::new("")).with_file_name(format!("{}{ending}", editor.name()));
    std::path::absolute(&path).unwrap_or(path)
}

/// With what to do once the project is saved.
pub struct SaveDialog(PathField, Option<Output>);

impl SaveDialog {
    pub fn new(editor: &Editor) -> Self {
        Self(PathField::to_save(&beside_project(editor, ".orogen"), &[project::EXTENSION]), None)
    }

    pub fn before(output: Output, editor: &Editor) -> Self {
        Self(Self::new(editor).0, Some(output))
    }
}

impl Dialog for SaveDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Save the project", &["Save", "Cancel"])
    }

    fn show(&mut self, &mut DialogContext { ui, waker, .. }: &mut DialogContext) -> bool {
        self.0.show(ui, "Project", ui.is_window_appearing(), waker)
    }

    fn check(&mut self) -> bool {
        self.0.check()
    }

    fn confirm(self: Box<Self>, _: usize, editor: &Editor) -> Answer {
        let path = self.0.path();
        let replaced = Some(path.clone()).filter(|path| editor.project_path() != Some(path) && path.exists());
        // After a question the user may not have meant to go on.
        let then = match self.1 {
            Some(output) if replaced.is_none() => Answer::Submit(output.into()),
            _ => Answer::Nothing,
        };
        Answer::Both(Box::new([Answer::Write(Output::Save { path }, replaced), then]))
    }
}

pub struct ScreenshotDialog {
    path: PathField,
    size: [usize; 2],
}

/// A size with the viewport's proportions, so that the picture shows what that does.
fn framed(aspect: f64) -> [usize; 2] {
    const LONGER_SIDE: f64 = 1920.0;
    [aspect.min(1.0), aspect.recip().min(1.0)].map(|share| ((LONGER_SIDE * share).round() as usize).max(1))
}

impl ScreenshotDialog {
    pub fn new(editor: &Editor) -> Self {
        Self { path: PathField::to_save(&beside_project(editor, "_view.png"), &["png"]), size: framed(editor.aspect) }
    }
}

impl Dialog for ScreenshotDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Screenshot", &["Save", "Cancel"])
    }

    fn show(&mut self, &mut DialogContext { ui, waker, .. }: &mut DialogContext) -> bool {
        let entered = self.path.show(ui, "File", ui.is_window_appearing(), waker);
        label(ui, "Pixels", "");
        ui.input_scalar_n("##size", &mut self.size).build();
        entered
    }

    fn check(&mut self) -> bool {
        self.path.check()
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        let path = Some(self.path.path());
        Answer::Write(Output::Render { path: path.clone(), size: Some(self.size), frames: Some(0) }, path)
    }
}

pub enum ImageUse {
    Shape,
    Drape,
    /// Of this material.
    Texture(String),
    Weights(String),
    /// With this many images.
    Sky(usize),
    /// Of this scatter.
    Model(String),
    /// The colours of this ramp.
    Ramp(String),
    /// One more rule.
    Rule(RuleOwner),
}

pub struct ImageDialog {
    purpose: ImageUse,
    paths: Vec<PathField>,
}

impl ImageDialog {
    pub fn new(purpose: ImageUse) -> Self {
        let count = if let ImageUse::Sky(count) = purpose { count } else { 1 };
        Self { purpose, paths: (0..count).map(|_| PathField::to_open(Path::new(""), &[])).collect() }
    }
}

impl Dialog for ImageDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        (if let ImageUse::Model(_) = self.purpose { "Load a .glb model" } else { "Load an image" }, &["Load", "Cancel"])
    }

    fn show(&mut self, &mut DialogContext { ui, waker, .. }: &mut DialogContext) -> bool {
        let names = if self.paths.len() == 1 { &["File"][..] } else { &FACES };
        let mut entered = false;
        for (path, name) in self.paths.iter_mut().zip(names) {
            entered |= path.show(ui, name, ui.is_window_appearing() && *name == names[0], waker);
        }
        entered
    }

    fn check(&mut self) -> bool {
        self.paths.iter_mut().all(PathField::check)
    }

    fn confirm(self: Box<Self>, _: usize, editor: &Editor) -> Answer {
        let images: Vec<String> = self.paths.iter().map(|path| path.path().to_string_lossy().into()).collect();
        let image = images[0].clone();
        let edit = match self.purpose {
            ImageUse::Shape => return Answer::Keep(Collection::Shapes, Import::of(image)),
            ImageUse::Model(name) => {
                LookEdit::Scatter(Patch::of(&Scatter { name, model: image, ..Scatter::default() }))
            }
            ImageUse::Rule(owner) => {
                let rule = Rule { by: RuleSource::File, path: Some(image), ..Rule::default() };
                return Answer::Submit(owner.set([owner.rules(editor.document()), vec![rule]].concat()));
            }
            ImageUse::Ramp(name) => {
                LookEdit::ColourRamp(Patch::of(&ColourRamp { name, photograph: Some(image), ..ColourRamp::default() }))
            }
            ImageUse::Drape => {
                LookEdit::Texturing(Patch::of(&Texturing { drape: Some(image), ..Texturing::default() }))
            }
            ImageUse::Texture(name) => {
                LookEdit::Material(Patch::of(&Material { name, texture: image, ..Material::default() }))
            }
            ImageUse::Weights(material) => LookEdit::ImportWeights { material, path: image.into(), channel: None },
            ImageUse::Sky(_) => LookEdit::Sky(Patch::of(&Sky { images, ..Sky::default() })),
        };
        Answer::Submit(edit.into())
    }
}
