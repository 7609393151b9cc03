//! The small pictures in the panels. Each is made when it is first shown, on a thread of their own.

mod painting;

use crate::editor::library::LANDSCAPES;
use crate::editor::{Editor, Waker, in_own_pool, previews, shapes};
use crate::formats::{Import, Picture};
use crate::render::Atlas;
use crate::sculpt::Brush;
use crate::stack::Layer;
use crate::view::texture_set::TextureSet;
use crate::view::{Look, Material};
use anyhow::Result;
use glam::{DVec3, Vec2};
use painting::SIDE;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

/// The landscapes' pictures lie one under another, in the order of their names. They go to the right of the cells.
const LANDSCAPE_PICTURES: &[u8] = include_bytes!("../../../assets/landscapes.jpg");
const LANDSCAPE_CORNER: [usize; 2] = [CELLS_A_ROW * SIDE, 0];
const CELLS_A_ROW: usize = 13;
const CELLS: usize = CELLS_A_ROW * (Atlas::SIDE / SIDE);

/// A picture's top left and bottom right corners in the atlas, from 0 to 1.
#[derive(Clone, Copy)]
pub struct Thumb([Vec2; 2]);

impl Thumb {
    pub fn draw(self, ui: &imgui::Ui, corner: Vec2, size: Vec2) {
        let (draw, [from, to]) = (ui.get_window_draw_list(), self.0.map(<[f32; 2]>::from));
        draw.add_image_rounded(Atlas::TEXTURE, corner.to_array(), (corner + size).to_array(), 3.0)
            .uv_min(from)
            .uv_max(to)
            .build();
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Subject {
    Landscapes,
    Stamp(String),
    Shape(String),
    Brush(Brush),
    File(std::path::PathBuf),
    Material(String),
    Texture(&'static str),
    Layer(u32),
}

struct Cell {
    corner: [usize; 2],
    /// A hash of what its latest picture was asked for with.
    version: u64,
    is_pending: bool,
    /// When it was last shown.
    used: u64,
}

type Order = (Subject, Box<dyn FnOnce() -> Result<Picture> + Send>);

pub struct Thumbnails {
    pub atlas: Atlas,
    cells: HashMap<Subject, Cell>,
    clock: u64,
    orders: Sender<Order>,
    made: Receiver<(Subject, Result<Picture>)>,
}

fn version(of: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(of)
}

fn file_version(path: &Path) -> u64 {
    version(path.metadata().and_then(|file| file.modified()).ok())
}

impl Thumbnails {
    pub fn new(waker: Waker) -> Self {
        let ((orders, queue), (results, made)) = (channel::<Order>(), channel());
        in_own_pool(move || {
            for (subject, make) in queue {
                results.send((subject, make())).ok();
                waker();
            }
        });
        Self { atlas: Atlas::default(), cells: HashMap::new(), clock: 0, orders, made }
    }

    /// Takes in the pictures that have been made. What could not be read simply has none.
    pub fn collect(&mut self) {
        for (subject, picture) in self.made.try_iter() {
            if let Some(cell) = self.cells.get_mut(&subject) {
                cell.is_pending = false;
                self.atlas.0.extend(picture.map(|picture| (cell.corner, Arc::new(picture))));
            }
        }
    }

    /// The subject's cell. A new one takes the place of the one that was shown longest ago.
    fn cell(&mut self, subject: &Subject) -> &mut Cell {
        self.clock += 1;
        let mut corner = LANDSCAPE_CORNER;
        if !self.cells.contains_key(subject) && *subject != Subject::Landscapes {
            let small = || self.cells.iter().filter(|(subject, _)| **subject != Subject::Landscapes);
            let count = small().count();
            let oldest = if count == CELLS {
                small().min_by_key(|(_, cell)| cell.used).map(|(subject, _)| subject.clone())
            } else {
                None
            };
            let freed = oldest.and_then(|oldest| self.cells.remove(&oldest));
            corner = freed.map_or([count % CELLS_A_ROW * SIDE, count / CELLS_A_ROW * SIDE], |cell| cell.corner);
            self.atlas.0.remove(&corner);
        }
        let cell =
            self.cells.entry(subject.clone()).or_insert(Cell { corner, version: u64::MAX, is_pending: false, used: 0 });
        cell.used = self.clock;
        cell
    }

    fn thumb(&self, corner: [usize; 2]) -> Option<Thumb> {
        let (picture, corner) = (self.atlas.0.get(&corner)?, Vec2::from(corner.map(|part| part as f32)));
        let size = Vec2::new(picture.width as f32, picture.height as f32);
        Some(Thumb([corner + 0.5, corner + size - 0.5].map(|texel| texel / Atlas::SIDE as f32)))
    }

    /// The last picture of `subject`. If that is of another `version`, a new one is ordered.
    fn later(
        &mut self,
        subject: Subject,
        version: u64,
        make: impl FnOnce() -> Result<Picture> + Send + 'static,
    ) -> Option<Thumb> {
        self.later_from(subject, version, || make)
    }

    /// The same, where `snapshot` takes what the picture is made from only if one is ordered.
    fn later_from<Make: FnOnce() -> Result<Picture> + Send + 'static>(
        &mut self,
        subject: Subject,
        version: u64,
        snapshot: impl FnOnce() -> Make,
    ) -> Option<Thumb> {
        let cell = self.cell(&subject);
        let corner = cell.corner;
        if !cell.is_pending && std::mem::replace(&mut cell.version, version) != version {
            cell.is_pending = true;
            self.orders.send((subject, Box::new(snapshot()))).ok();
        }
        self.thumb(corner)
    }

    pub fn landscape(&mut self, index: usize) -> Option<Thumb> {
        let Thumb([from, to]) =
            self.later(Subject::Landscapes, 0, || Picture::decode(LANDSCAPE_PICTURES, "landscapes.jpg".as_ref()))?;
        let [top, bottom] =
            [index, index + 1].map(|edge| from.lerp(to, edge as f32 / LANDSCAPES.entries().len() as f32).y);
        Some(Thumb([from.with_y(top), to.with_y(bottom)]))
    }

    pub fn stamp(&mut self, source: &str) -> Option<Thumb> {
        let own = source.to_owned();
        self.later(Subject::Stamp(own.clone()), file_version(source.as_ref()), move || {
            Ok(painting::block(&previews::stamp(&own)?))
        })
    }

    pub fn shape(&mut self, name: &str) -> Option<Thumb> {
        let own = name.to_owned();
        self.later(Subject::Shape(own.clone()), file_version(name.as_ref()), move || {
            Ok(painting::shape(&shapes::read(&own)?))
        })
    }

    pub fn brush(&mut self, brush: Brush) -> Option<Thumb> {
        self.later(Subject::Brush(brush), 0, move || Ok(painting::block(&previews::brush(brush)?)))
    }

    pub fn file(&mut self, import: &Import) -> Option<Thumb> {
        let own = import.clone();
        self.later(Subject::File(own.path.clone()), file_version(&import.path), move || {
            Ok(painting::block(&previews::file(&own)?))
        })
    }

    pub fn material(&mut self, material: &Material, look: &Look) -> Option<Thumb> {
        let (set, tint) = (TextureSet::of(material, look), DVec3::from(material.tint).as_vec3());
        let images: Vec<_> = material.images().map(|name| look.assets.get(name).map(Arc::as_ptr)).collect();
        let version = version((&material.texture, images, material.tint.map(f64::to_bits)));
        self.later(Subject::Material(material.name.clone()), version, move || Ok(painting::material(&set, tint)))
    }

    /// A built-in one.
    pub fn texture(&mut self, name: &'static str) -> Option<Thumb> {
        let set = move || TextureSet::of(&Material { texture: name.into(), ..Material::default() }, &Look::default());
        self.later(Subject::Texture(name), 0, move || Ok(painting::material(&set(), glam::Vec3::ONE)))
    }

    /// It waits for a stroke or a drag to end.
    pub fn layer(&mut self, layer: &Layer, editor: &Editor) -> Option<Thumb> {
        let subject = Subject::Layer(layer.id);
        if editor.is_stroking() || !std::ptr::eq(editor.shown(), editor.document()) {
            let corner = self.cell(&subject).corner;
            return self.thumb(corner);
        }
        let version = version((editor.revision(), editor.is_drafted(), editor.is_final()));
        self.later_from(subject, version, || {
            let effect = editor.status(layer.id).and_then(|status| status.kept.as_ref()?.effect.as_ref());
            let made = effect.map(|effect| effect.heights.clone());
            let (layer, terrain) = (layer.clone(), editor.terrain().clone());
            move || Ok(painting::layer(&layer, made.as_ref(), &terrain))
        })
    }
}
