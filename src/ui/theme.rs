//! Colours, fonts and icons.

use imgui::{Context, FontConfig, FontGlyphRanges, FontSource, StyleColor as Colour};
use lucide_icons::Icon;

pub const ACCENT: [f32; 4] = [0.96, 0.66, 0.26, 1.0];
pub const DIM: [f32; 4] = [0.62, 0.65, 0.7, 1.0];
pub const ERROR: [f32; 4] = [1.0, 0.5, 0.45, 1.0];
pub const CHOSEN: [f32; 4] = [0.47, 0.32, 0.13, 1.0];
/// The part of a slider up to its value.
pub const FILLED: [f32; 4] = [0.36, 0.28, 0.18, 1.0];
const TEXT_PIXELS: f32 = 15.0;

#[derive(Clone, Copy)]
pub struct Glyph(Icon);

impl Glyph {
    pub fn unicode(self) -> char {
        self.0.unicode()
    }
}

impl PartialEq for Glyph {
    fn eq(&self, other: &Self) -> bool {
        self.unicode() == other.unicode()
    }
}

/// Names the icons in use, so that the atlas holds only those.
macro_rules! icons {
    ($($name:ident = $icon:ident,)*) => {
        pub mod icon {
            $(pub const $name: super::Glyph = super::Glyph(super::Icon::$icon);)*
        }
        const ICONS: &[Icon] = &[$(Icon::$icon,)*];
    };
}

icons! {
    RAISE = ArrowUpFromLine, LOWER = ArrowDownToLine, SMOOTH = FoldVertical, EXTRUDE = UnfoldVertical, BLUR = Droplet,
    SHARPEN = Triangle, FLATTEN = Equal, SET_HEIGHT = Pipette, RAMP = TriangleRight, TERRACE = ChartNoAxesColumnIncreasing,
    NOISE = AudioWaveform, CLONE = Copy, STAMP = Stamp, ERODE = CloudRain, ERASE = Eraser, HOLE = CircleDashed,
    MASK = Shield, PAINT = Paintbrush, ROAD = Route, RIVER = Waypoints, RULER = Ruler,
    CROP = Crop, LIGHT = Lightbulb,
    SHOWN = Eye, HIDDEN = EyeOff, LOCKED = Lock,  ADD = Plus, REMOVE = Trash, UP = ChevronUp,
       DICE = Dices, FOLDER = Folder, TERRAIN = Mountain,
    MOVE = MousePointer2, SCULPT = Brush, FILTER = SlidersHorizontal, PAD = Pentagon, FROZEN = Snowflake, RULES = Funnel,
    DRAG = Move, TURN = RotateCw,
    PLANT = Trees,
    RENAME = Pencil,
    LAKE = WavesHorizontal,
    RIVERS = Network,
    ROUTE = Signpost,
    WIDEN = MoveHorizontal,
    LAYERS = Layers, HISTORY = Clock, TOOL = Wrench, LAND = LandPlot, MATERIALS = SwatchBook, COLOURS = Palette, SUN = Sun,
    CAMERA = Camera, BUILD = Package, SEARCH = Search, BOOKMARK = Bookmark,

}

struct Clipboard(arboard::Clipboard);

impl imgui::ClipboardBackend for Clipboard {
    fn get(&mut self) -> Option<String> {
        self.0.get_text().ok()
    }

    fn set(&mut self, text: &str) {
        self.0.set_text(text).ok();
    }
}

/// `layout` is where the panels last were, as imgui wrote it.
pub fn prepare(imgui: &mut Context, layout: &str) {
    imgui.io_mut().config_flags |= imgui::ConfigFlags::DOCKING_ENABLE;
    imgui.io_mut().config_windows_move_from_title_bar_only = true;

    if !layout.is_empty() {
        imgui.load_ini_settings(layout);
    }
    imgui.set_ini_filename(None);
    imgui.io_mut().backend_flags |= imgui::BackendFlags::RENDERER_HAS_VTX_OFFSET;
    // An idle editor draws nothing, so a cursor must not need frames to blink.
    imgui.io_mut().config_input_text_cursor_blink = false;
    if let Ok(clipboard) = arboard::Clipboard::new() {
        imgui.set_clipboard_backend(Clipboard(clipboard));
    }
    let style = imgui.style_mut();
    style.window_padding = [10.0, 8.0];
    style.frame_padding = [7.0, 3.0];
    style.item_spacing = [6.0, 5.0];
    style.frame_rounding = 3.0;
    style.grab_rounding = 2.0;
    style.popup_rounding = 4.0;
    style.tab_rounding = 3.0;
    style.window_border_size = 0.0;
    style.scrollbar_size = 11.0;
    style.grab_min_size = 7.0;
    let grey = |level: f32| [level, level * 1.05, level * 1.17, 1.0];
    let groups: [(&[Colour], [f32; 4]); 11] = [
        (&[Colour::Text], [0.93, 0.94, 0.95, 1.0]),
        (&[Colour::TextDisabled], DIM),
        (&[Colour::WindowBg, Colour::ScrollbarBg], grey(0.115)),
        (&[Colour::PopupBg], grey(0.135)),
        (
            &[
                Colour::MenuBarBg,
                Colour::TitleBg,
                Colour::TitleBgActive,
                Colour::TitleBgCollapsed,
                Colour::Tab,
                Colour::TabUnfocused,
            ],
            grey(0.08),
        ),
        (
            &[Colour::FrameBg, Colour::Button, Colour::Separator, Colour::Border, Colour::Header, Colour::ResizeGrip],
            grey(0.2),
        ),
        (
            &[
                Colour::FrameBgHovered,
                Colour::FrameBgActive,
                Colour::ButtonHovered,
                Colour::HeaderHovered,
                Colour::TabHovered,
            ],
            grey(0.28),
        ),
        (
            &[
                Colour::ButtonActive,
                Colour::HeaderActive,
                Colour::TabActive,
                Colour::TabUnfocusedActive,
                Colour::SeparatorHovered,
                Colour::SeparatorActive,
                Colour::ResizeGripHovered,
                Colour::ResizeGripActive,
                Colour::TextSelectedBg,
                Colour::SliderGrabActive,
            ],
            CHOSEN,
        ),
        (&[Colour::CheckMark, Colour::PlotLines, Colour::PlotHistogram, Colour::NavHighlight], ACCENT),
        (&[Colour::SliderGrab, Colour::DockingPreview], [0.96, 0.66, 0.26, 0.3]),
        (&[Colour::ModalWindowDimBg], [0.0, 0.0, 0.0, 0.45]),
    ];
    groups.into_iter().for_each(|(names, colour)| names.iter().for_each(|name| style[*name] = colour));
}

/// Rasterises the fonts for a scale factor, so that they are sharp at any.
pub fn load_fonts(imgui: &mut Context, scale: f64) {
    static RANGES: std::sync::LazyLock<Vec<u32>> = std::sync::LazyLock::new(|| {
        let mut codes: Vec<u32> = ICONS.iter().map(|icon| icon.unicode().into()).collect();
        codes.sort_unstable();
        codes.dedup();
        codes.into_iter().flat_map(|code| [code; 2]).chain([0]).collect()
    });
    let scale = scale as f32;
    let letters = FontGlyphRanges::from_slice(&[
        0x20, 0x24F, 0x370, 0x52F, 0x1E00, 0x1EFF, 0x2010, 0x2030, 0x20AC, 0x20AC, 0x2200, 0x2265, 0,
    ]);
    let text = FontConfig { rasterizer_multiply: 1.5, oversample_h: 2, glyph_ranges: letters, ..FontConfig::default() };
    let icons = FontConfig {
        glyph_ranges: FontGlyphRanges::from_slice(&RANGES),
        glyph_offset: [0.0, 3.0 * scale],
        ..FontConfig::default()
    };
    imgui.fonts().clear();
    imgui.fonts().add_font(&[
        FontSource::TtfData {
            data: epaint_default_fonts::UBUNTU_LIGHT,
            size_pixels: TEXT_PIXELS * scale,
            config: Some(text),
        },
        FontSource::TtfData {
            data: lucide_icons::LUCIDE_FONT_BYTES,
            size_pixels: (TEXT_PIXELS + 1.0) * scale,
            config: Some(icons),
        },
    ]);
    imgui.fonts().build_rgba32_texture();
    imgui.io_mut().font_global_scale = scale.recip();
}
