//! The Open dialog: a path, the options that correct an import, and a preview of what they give.

use super::folder_list::FolderList;
use super::{Answer, Dialog};
use crate::base::schema::Patch;
use crate::base::{explain, schema::sentence};
use crate::editor::{Editor, Job, LayerChange, LayerEdit, Opening, Waker};
use crate::formats::Import;
use crate::project;
use crate::stack::Stamp;
use crate::terrain::{Derivatives, Grid, Raster, resample};
use crate::ui::form::Form;
use crate::ui::path_field::PathField;
use crate::ui::theme::ERROR;
use crate::ui::widgets::{for_the_window, hint, metres};
use anyhow::Result;
use imgui::Ui;

const THUMBNAIL: usize = 80;
const THUMBNAIL_PIXELS: f32 = 160.0;

struct Preview {
    /// Brightness from 0 to 1.
    shading: Raster,
    grid: Grid,
    summary: String,
}

pub enum ImportUse {
    Open,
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
    /// What the preview is of, or is being made of.
    previewed: Option<Import>,
    job: Option<Job<Preview>>,
    preview: Option<Result<Preview>>,
}

impl ImportDialog {
    pub fn new(purpose: ImportUse, options: Import) -> Self {
        Self {
            purpose,
            path: PathField::to_open(&options.path, &[]),
            folder: FolderList::default(),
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
        Some(420.0)
    }

    fn check(&mut self) -> bool {
        self.import().files()[0].is_file() || self.path.check()
    }

    fn confirm(self: Box<Self>, _: usize, editor: &Editor) -> Answer {
        let import = self.import();
        let edit = match &self.purpose {
            ImportUse::Open => return Answer::Begin(Opening::Open(import)),
            ImportUse::NewStamp(at) => {
                let name = editor.document().stack.unused_name(&crate::base::files::stem(&import.path));
                let stamp = Patch::of(&Stamp { at: *at, ..Stamp::default() }.reading(&import));
                LayerEdit::add(LayerChange { stamp: Some(stamp), ..LayerChange::of(&name) })
            }
            ImportUse::Stamp(name, stamp) => LayerEdit::set(LayerChange {
                stamp: Some(Patch::whole(&stamp.reading(&import))),
                ..LayerChange::of(name)
            }),
        };
        Answer::Submit(edit.into())
    }

    fn show(&mut self, ui: &Ui, editor: &Editor, waker: &Waker) -> bool {
        let entered = self.path.show(ui, "File", ui.is_window_appearing(), waker);
        let import = self.import();
        if !import.path.is_file() || project::is_named(&import.path) {
            hint(ui, &format!("A project, or a heightmap: {}.", crate::formats::HEIGHTMAP_EXTENSIONS.join(", ")));
            if let Some(picked) = self.folder.show(ui, &import.path) {
                self.path = PathField::to_open(&picked, &[]);
            }
            return entered;
        }
        Form::new(ui, editor).edit(&mut self.options);
        if let Some(result) = self.job.as_ref().and_then(Job::result) {
            self.job = None;
            self.preview = Some(result);
        }
        if self.job.is_none() && self.previewed.as_ref() != Some(&import) {
            self.previewed = Some(import.clone());
            self.job = Some(editor.spawn(Box::new(move |context| preview(&import, &context.progress)), waker.clone()));
        }
        ui.separator();
        match &self.preview {
            None => hint(ui, "Reading…"),
            Some(Ok(preview)) => draw(ui, preview),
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

fn preview(import: &Import, progress: &crate::base::Progress) -> Result<Preview> {
    let imported = import.run(progress)?;
    let (grid, small, span) = (imported.grid, imported.grid.coarsened(THUMBNAIL), imported.heights.span());
    let heights = resample(&imported.heights, (small.columns, small.rows), progress)?;
    let (relief, cell) = (span.size().max(1e-6), grid.cell());
    let shading = Raster::from_fn(small.columns, small.rows, |c, r| {
        let local = Derivatives::at(&small, &heights, c, r);
        0.2 + 0.6 * (heights.get(c, r) - span.low) / relief
            + 0.04 * (local.east + local.south) * grid.extent().max_element() as f32 / relief
    });
    let mut summary = format!(
        "{grid} samples, {:.2} × {:.2} m apart\n{} × {}",
        cell.x,
        cell.y,
        metres(grid.width),
        metres(grid.length)
    );
    summary += &format!(
        "\nHeights from {} to {}{}",
        metres(span.low.into()),
        metres(span.high.into()),
        if imported.georef.is_some() { "\nGeoreferenced" } else { "" }
    );
    for note in progress.take_notes() {
        summary += &format!("\n{}", sentence(note.split("; set `").next().unwrap_or_default()));
    }
    Ok(Preview { shading, grid, summary })
}

fn draw(ui: &Ui, Preview { shading, grid, summary }: &Preview) {
    let (corner, size) = (
        glam::Vec2::from(ui.cursor_screen_pos()),
        (grid.extent() / grid.extent().max_element()).as_vec2() * THUMBNAIL_PIXELS,
    );
    let (list, step) = (ui.get_window_draw_list(), size / glam::Vec2::new(shading.columns as f32, shading.rows as f32));
    for (index, &grey) in shading.values.iter().enumerate() {
        let at = corner + step * glam::Vec2::new((index % shading.columns) as f32, (index / shading.columns) as f32);
        list.add_rect(at.to_array(), (at + step).to_array(), [grey, grey, grey, 1.0]).filled(true).build();
    }
    ui.dummy([THUMBNAIL_PIXELS; 2]);
    ui.same_line();
    hint(ui, summary);
}
