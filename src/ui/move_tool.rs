//! What a click does with the move or the lake tool in hand.

use super::adding;
use super::handles::{self, Grip, Handle, HandleDrag};
use super::pointer::Pointer;
use super::tools::{Drag, Tool, Tools};
use crate::base::schema::Patch;
use crate::editor::{Command, Editor, LayerChange, LayerEdit};
use crate::project::Document;
use crate::stack::{Content, Layer, Recipe, Stamp};
use glam::Vec3Swizzles;

impl Tools {
    /// The layer whose handles are shown. For a material's or a scatter's rules it is an empty one that holds them.
    pub fn handled(&self, document: &Document) -> Layer {
        let Some(owner) = &self.outlined else { return document.stack.active_layer().clone() };
        let empty = document.stack.new_layer(owner.name(), Content::Sculpt(document.stack.grid().zeros()));
        Layer { rules: owner.rules(document), ..empty }
    }

    /// What makes a change to [`Tools::handled`].
    pub(super) fn command(&self, change: LayerChange) -> Option<Command> {
        match &self.outlined {
            Some(owner) => Some(owner.set(change.rules?)),
            None => Some(LayerEdit::set(change).into()),
        }
    }

    /// What puts the new stamp under the pointer.
    pub fn placed_stamp(&self, editor: &Editor, pointer: &Pointer) -> Option<Command> {
        let layer = editor.document().stack.active_layer();
        if self.placing_after? == layer.id {
            return None;
        }
        let Some(Recipe::Stamp(stamp)) = layer.recipe() else { return None };
        let moved = Stamp { at: pointer.hit(editor)?.xz().round().into(), ..stamp.clone() };
        Some(
            LayerEdit::set(LayerChange { stamp: Some(Patch::between(stamp, &moved)), ..LayerChange::of(layer.name()) })
                .into(),
        )
    }

    /// Takes hold of a handle, or removes a corner with Ctrl, or picks what lies under the pointer.
    pub(super) fn press_to_move(&mut self, editor: &mut Editor, pointer: &Pointer) {
        let placed = self.placed_stamp(editor, pointer);
        self.placing_after = None;
        if let Some(placed) = placed {
            return editor.submit(placed);
        }

        let layer = self.handled(editor.document());
        let held =
            handles::handles(&layer, editor).into_iter().find(|handle| pointer.grips(handle.pixel(pointer, editor)));
        let (layer, handle) = match (held, pointer.ground(editor)) {
            (Some(Handle { grip: Grip::Corner(outline, index), .. }), _) if pointer.modifiers.ctrl => {
                return handles::without_corner(&layer, outline, index)
                    .and_then(|change| self.command(change))
                    .into_iter()
                    .for_each(|command| editor.submit(command));
            }
            (Some(handle), _) => (layer, handle),
            (None, _) if self.outlined.is_some() => return,
            (None, Some(foot)) if self.tool == Tool::Lake => {
                return adding::add_on_top(Recipe::Lake(adding::lake(foot.xz(), editor)), editor);
            }
            (None, foot) => {
                let Some((foot, layer)) =
                    foot.and_then(|foot| Some((foot, handles::picked(editor, foot.xz())?.clone())))
                else {
                    return;
                };
                self.choose(&layer, editor);
                (layer, Handle { grip: Grip::Move, foot })
            }
        };
        if !layer.settings.locked {
            self.drag = HandleDrag::begin(&layer, handle, pointer, editor).map(|drag| Drag::Handle(Box::new(drag)));
        }
    }
}
