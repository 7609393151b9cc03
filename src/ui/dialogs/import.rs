//! The Open dialog: a path, the options that correct an import, and a preview of what they give.

use super::folder_list::FolderList;
use super::thumbnail::Thumbnail;
use super::{Answer, Dialog, DialogContext};
use crate::base::explain;
use crate::base::schema::Patch;
use crate::editor::{Collection, Editor, Job, LayerChange, LayerEdit, Opening};
use crate::formats::{Filling, Import, Voids};
use crate::project;
use crate::stack::Stamp;
use crate::ui::form::Form;
use crate::ui::messages::for_the_window;
use crate::ui::path_field::PathField;
use crate::ui::theme::ERROR;
use crate::ui::widgets::{hint, label, name_combo, takes_a_fraction};
use anyhow::Result;
use imgui::Ui;

pub enum ImportUse {
    Open,
    /// For the stamp brush.
    Brush,
    /// A new stamp layer at this x and z.
    NewStamp([f64; 2]),
    /// Another source for the stamp of this layer.
    Stamp(String, Box<Stamp>),
}

pub struct ImportDialog {
    purpose: ImportUse,
    path: PathField,
    folder: FolderList,
    options: Import,
    /// The path that the window was drawn on, and whether that is a folder of tiles to open.
    seen: String,
    opens_folder: bool,
    /// What the preview is of, or is being made of.
    previewed: Option<Import>,
    job: Option<Job<Thumbnail>>,
    preview: Option<Result<Thumbnail>>,
}

impl ImportDialog {
    pub fn new(purpose: ImportUse, options: Import) -> Self {
        Self {
            purpose,
            path: PathField::to_open(&options.path, &[]),
            folder: FolderList::default(),
            seen: options.path.to_string_lossy().into(),
            opens_folder: options.path.is_dir() && options != Import::of(&options.path),
            options,
            previewed: None,
            job: None,
            preview: None,
        }
    }

    fn import(&self) -> Import {
        let path = self.path.path();
        if project::is_named(&path) { Import::of(path) } else { Import { path, ..self.options.clone() } }
    }
}

impl Dialog for ImportDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        (if let ImportUse::Open = self.purpose { "Open" } else { "A stamp from a file" }, &["Open", "Cancel"])
    }

    fn room(&self) -> Option<f32> {
        Some(560.0)
    }

    fn check(&mut self) -> bool {
        // What the tiles join to is shown first.
        if matches!(self.purpose, ImportUse::Open) && self.path.path().is_dir() && !self.opens_folder {
            self.seen.clone_from(&self.path.text);
            self.opens_folder = true;
            return false;
        }
        (self.import().files()[0].is_file() && (self.opens_folder || !self.path.path().is_dir())) || self.path.check()
    }

    fn confirm(self: Box<Self>, _: usize, editor: &Editor) -> Answer {
        let import = self.import();
        let and_keep = |answer| Answer::Both(Box::new([answer, Answer::Keep(Collection::Stamps, import.clone())]));
        let edit = match &self.purpose {
            ImportUse::Open => return Answer::Begin(Opening::Open(import)),
            ImportUse::Brush => return and_keep(Answer::UseAsBrush(import.path.to_string_lossy().into())),
            ImportUse::NewStamp(at) => {
                let name = editor.document().stack.unused_name(&crate::base::files::stem(&import.path));
                let stamp = Patch::of(&Stamp { at: *at, ..Stamp::default() }.reading(&import));
                LayerEdit::add(LayerChange { stamp: Some(stamp), ..LayerChange::of(&name) })
            }
            ImportUse::Stamp(name, stamp) => {
                let edits = crate::ui::adding::change_source(name, stamp, &import, editor).into_iter();
                return and_keep(edits.fold(Answer::Nothing, |before, edit| {
                    Answer::Both(Box::new([before, Answer::Submit(edit.into())]))
                }));
            }
        };
        and_keep(Answer::Submit(edit.into()))
    }

    fn show(&mut self, &mut DialogContext { ui, editor, waker, .. }: &mut DialogContext) -> bool {
        let entered = self.path.show(ui, "File", ui.is_window_appearing(), waker);
        if self.seen != self.path.text {
            self.seen.clone_from(&self.path.text);
            self.options.window = None;
            self.opens_folder = false;
        }
        let (import, is_opening) = (Import { window: None, ..self.import() }, matches!(self.purpose, ImportUse::Open));
        if import.path.is_dir() && is_opening {
            ui.checkbox("Join the tiles in this folder", &mut self.opens_folder);
        }
        if !(import.path.is_file() || self.opens_folder) || project::is_named(&import.path) {
            hint(ui, "A project, a heightmap, an archive or a folder of tiles.");
            if let Some(picked) = self.folder.show(ui, &import.path) {
                self.path = PathField::to_open(&picked, &[]);
            }
            return entered;
        }
        Form::new(ui, editor).edit(&mut self.options);
        if is_opening {
            choose_voids(ui, &mut self.options.voids);
        }
        if let Some(result) = self.job.as_ref().and_then(Job::result) {
            self.job = None;
            self.preview = Some(result);
        }
        if self.job.is_none() && self.previewed.as_ref() != Some(&import) {
            self.previewed = Some(import.clone());
            self.job =
                Some(editor.spawn(Box::new(move |context| Thumbnail::of(&import, &context.progress)), waker.clone()));
        }
        ui.separator();
        match &self.preview {
            None => hint(ui, "Reading…"),
            Some(Ok(preview)) => preview.show(ui, is_opening.then_some(&mut self.options.window)),
            Some(Err(error)) => {
                let _wrap = ui.push_text_wrap_pos();
                ui.text_colored(ERROR, for_the_window(&explain(error)));
            }
        }
        entered
    }
}

impl Drop for ImportDialog {
    fn drop(&mut self) {
        if let Some(job) = &self.job {
            job.progress.cancel();
        }
    }
}

fn choose_voids(ui: &Ui, voids: &mut Voids) {
    const NAMES: [&str; 3] = ["Fill smoothly", "Make holes", "Put at a height"];
    let choices = [Voids::Filled(Filling::Fill), Voids::Filled(Filling::Holes), Voids::Height(0.0)];
    let chosen = choices.iter().position(|choice| choice == voids).unwrap_or(2);
    label(ui, "Voids", "What becomes of places where the file has no height. On a coast they are often the sea.");
    if let Some(index) = name_combo(ui, "voids", NAMES[chosen], &NAMES) {
        *voids = choices[index];
    }
    if let Voids::Height(height) = voids {
        label(ui, "Their height", "In metres.");
        ui.input_scalar("##voids", height).display_format("%.10g").build();
        takes_a_fraction(ui);
    }
}
