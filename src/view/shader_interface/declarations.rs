// All that Rust and the shaders must agree on. `mod.rs` says what each section becomes.
shader_interface! {
    constants {
        /// Cells along the side of the one mesh that every patch draws.
        const PATCH: usize = 16;
        /// Cells along the side of a page of the GPU's cache.
        const PAGE: usize = 256;
        /// Texels around a page's own, for the differences that make its gradients.
        const BORDER: usize = 2;
        /// Texels along the side of a page's image.
        const PAGE_SIDE: usize = PAGE + 1 + 2 * BORDER;
        /// How far occlusion looks, in texels of the light map.
        const OCCLUSION_REACH: usize = 48;
        /// The texels of heights that the near cascade holds around those that it lights.
        const NEAR_MARGIN: usize = 96;
        /// A light map records how far the sun is over or under the horizon, up to this.
        const SHADOW_DEGREES: usize = 10;
        /// Invocations along the side of a compute shader's workgroup.
        const WORKGROUP_SIDE: usize = 8;
        /// The colours that stand for a ramp.
        const RAMP_STEPS: usize = 128;
        /// The bands of height in which water mirrors the land.
        const MIRRORED_BANDS: usize = 8;
        const MAX_LIGHTS: usize = 8;
        /// A canopy's colour is stored this many times as bright, since leaves are dark.
        const CANOPY_GAIN: usize = 4;
        /// Room for every material that a terrain can have.
        const MATERIAL_SLOTS: usize = 16;
        /// The most boxes that the view of uploads marks.
        const MAX_UPLOADS: usize = 8;
    }

    features {
        TEXTURED = 0,
        RULES = 1,
        DETAILED = 2,
        MARKED = 3,
        FRESH_WATER = 4,
        DRAPED = 5,
        SEA = 6,
        OVERLAYS = 7,
        LIGHTS = 8,
        SKYBOX = 9,
        HOLES = 10,
        LINES = 11,
        OVER_4_MATERIALS = 12,
        WALLS = 13,
        OVER_8_MATERIALS = 14,
        OVER_12_MATERIALS = 15,
        PLANTED = 16,
        // Of a draw of plants.
        CASTING = 17,
        IMAGED = 18,
        LEAFLETS = 25,
        // Of any draw.
        SHARP_MIPMAPS = 19,
        NEAR_LIGHT = 20,
        RAMPS = 21,
        ORTHOGRAPHIC = 22,
        OVERDRAW = 26,
        // Of a dispatch of `light.comp`.
        IS_NEAR = 23,
        KEEPS_SKY = 24,
    }

    choices {
        enum Overlay {
            None,
            Slope,
            Height,
            Curvature,
            Flow,
            Wear,
            Deposit,
            /// Where the active layer's rules let it apply.
            Rules,
            /// One material alone.
            Material,
        }

        enum DebugView {
            None,
            /// Colours each patch by its level of detail.
            Levels,
            /// Marks the ranges that were last uploaded.
            Uploads,
            /// Marks the ground that was last lit again.
            Relit,
            /// Shows the shading normal as a colour.
            Normals,
            /// Brighter for each time that a pixel is shaded.
            Overdraw,
        }
    }

    codes {
        /// The places in the one descriptor set.
        enum Binding {
            Uniforms,
            Heights,
            Gradients,
            Marks,
            /// Of four materials each.
            Weights0,
            Weights1,
            Weights2,
            Weights3,
            Waters,
            Canopy,
            PlantShadows,
            Casters,
            LightMap,
            NearCasters,
            NearLightMap,
            Textures,
            Reliefs,
            /// Where each colour ramp stands, and then how much it covers.
            RampPlaces,
            RampCovers,
            Noise,
            Drape,
            Skybox,
            GradientsOut,
            LightMapOut,
            NearLightMapOut,
        }

        

        /// A side of a patch.
        enum Side {
            West,
            East,
            North,
            South,
        }
    }

    structs {
        /// A page, and where the cache holds it.
        struct CachedPage {
            first_vertex: IVec2,
            level: i32,
            layer: i32,
        }

        /// One instance of the patch mesh. `terrain.vert` reads it as two `ivec4`.
        struct PatchInstance {
            first_vertex: IVec2,
            level: i32,
            /// The [`Side`] that a wall or a skirt is under.
            side: i32,
            page: CachedPage,
            /// The level that its distance calls for, which its shading follows.
            usual_level: i32,
            morphs: i32,
            /// Above 0, it is a skirt of this length.
            skirt: f32,
            unused: i32,
        }

        /// The push constants of a draw: the sun, the ambient light and the material.
        struct Lighting {
            to_sun: Vec3,
            shininess: f32,
            sun: Vec4,
            /// Its `w` is 1 where it comes from the sky and the ground, or 0 where it is the same from all sides.
            ambient: Vec4,
            material_ambient: Vec4,
            material_diffuse: Vec4,
            material_specular: Vec4,
            material_emissive: Vec4,
            /// For a draw of plants: the largest scale of their kind, the distance at which it ends, and its tint.
            plant_scale: f32,
            plant_range: f32,
            /// Red and green, then blue, as half floats.
            plant_tint: IVec2,
        }

        /// One object. `plant.vert` reads it as an `ivec4`.
        struct PlantInstance {
            position: Vec3,
            /// A byte each, from the lowest: the share of a turn, the share of the largest scale, and up's x and z.
            pose: i32,
        }

        /// `plant.vert` reads it as two `ivec4`.
        struct PlantVertex {
            position: Vec3,
            /// A byte each: the roots of red, green and blue, and 255 for foliage.
            colour: i32,
            uv: Vec2,
            /// Three signed bytes.
            normal: i32,
            /// Among the ground's textures, or -1 for none.
            texture_layer: i32,
        }

        /// The push constants of `gradients.comp`.
        struct GradientWork {
            first_cell: IVec2,
            last_cell: IVec2,
            page: CachedPage,
        }

        /// The push constants of `light.comp`.
        struct LightWork {
            first_texel: IVec2,
            last_texel: IVec2,
            /// Vertices for each metre towards the sun.
            to_sun: Vec2,
            /// In radians.
            elevation: f32,
            /// The far cascade's vertices from one texel to the next.
            far_step: f32,
            /// The terrain's greatest height.
            highest: f32,
            /// 1 to cast shadows, or 0.
            shadows: i32,
            /// What the map's alpha is given.
            round: f32,
            /// Unused.
            padding: i32,
        }

        /// The push constants of `bake.frag`.
        struct BakeWork {
            /// The first pixel's place, in the page's cells.
            first_pixel: Vec2,
            cells_per_pixel: Vec2,
            page: CachedPage,
        }

        /// A light beside the sun.
        struct LightSource {
            /// From the eye.
            position: Vec3,
            range: f32,
            direction: Vec3,
            /// The exponent of the fade between the cones.
            falloff: f32,
            diffuse: Vec3,
            inner_cosine: f32,
            specular: Vec3,
            outer_cosine: f32,
            attenuation: Vec3,
            /// 1 if it has no position, or 0.
            directional: i32,
        }

        

        /// How a material's texture is laid.
        struct Finish {
            tint: Vec3,
            repeats_per_metre: f32,
            /// The eye's place in a repeat, so that texture coordinates stay small however far out it is.
            eye_in_repeat: Vec3,
            /// How much of its normal map's tilt shows.
            relief: f32,
            /// The texture's colour from afar.
            mean: Vec3,
            /// 1 for a built-in texture, whose larger and smaller copies look right together, or 0.
            is_fractal: f32,
        }

        /// The corners of a box of vertices that was sent.
        struct Upload {
            low: Vec2,
            high: Vec2,
        }

        /// What every stage knows as `scene`. A `Vec3` takes the room of four numbers, so a scalar follows each.
        struct Uniforms {
            clip_from_eye: Mat4,
            /// The ray through a pixel is `ray_origin + x * ray_x + y * ray_y`.
            ray_x: Vec3,
            point_size: f32,
            ray_y: Vec3,
            /// 1 for on, or 0.
            tone_mapping: f32,
            ray_origin: Vec3,
            /// The displayed height at which the border's walls end.
            wall_foot: f32,
            eye: Vec3,
            exaggeration: f32,
            last_vertex: IVec2,
            /// The vertex nearest the eye.
            eye_vertex: IVec2,
            /// Metres east and south.
            cell: Vec2,
            /// Metres from `eye_vertex` to the eye.
            eye_offset: Vec2,
            /// The x and z, from the eye, that levels of detail are measured from.
            lod_centre: Vec2,
            lod_range: f32,
            lod_lift: f32,
            /// From a vertex to its place in the light map.
            light_map_scale: Vec2,
            /// 1 for on, or 0.
            shadows: f32,
            /// 1 for on, or 0.
            occlusion: f32,
            /// The lowest height of the materials' bands.
            band_low: f32,
            /// One over their range.
            band_scale: f32,
            /// The material that the overlay shows alone.
            lone_material: i32,
            contrast: f32,
            zenith: Vec3,
            skybox_images: i32,
            horizon: Vec3,
            /// Of what lies below the horizon.
            backdrop_brightness: f32,
            /// The colour about the sun.
            glow: Vec3,
            haze_density: f32,
            water_colour: Vec3,
            /// As displayed.
            water_level: f32,
            /// The x and z of the brush's ring, from the eye.
            ring_centre: Vec2,
            /// 0 for no ring.
            ring_radius: f32,
            water_clarity: f32,
            /// An [`Overlay`].
            overlay: i32,
            /// A [`DebugView`].
            debug_view: i32,
            /// 0 for no contours.
            contour_step: f32,
            /// 0 for no grid.
            grid_step: f32,
            /// The drape's coordinates are the dot products of this and `drape_v` with the terrain's and a 1.
            drape_u: Vec3,
            /// The distance at which haze begins.
            haze_start: f32,
            drape_v: Vec3,
            light_count: i32,
            fresh_colour: Vec3,
            fresh_clarity: f32,
            /// The middle of the plants' shadow map, from the eye.
            shadow_centre: Vec3,
            /// How far from that it reaches, or 0 for no map.
            shadow_range: f32,
            /// Its detail is even within this many metres of the middle, and falls off beyond.
            shadow_core: f32,
            /// The distance at which the last plants have faded into the ground.
            canopy_range: f32,
            /// Along the shadow map's side.
            shadow_texels: f32,
            /// How many levels finer than its mesh a patch's page is.
            page_detail: i32,
            /// The base-2 logarithm of a ground texture's side.
            texture_levels: f32,
            /// The near light's vertices from one texel to the next.
            near_step: f32,
            /// The vertex about which it is shown.
            near_centre: Vec2,
            /// How many vertices from there it reaches.
            near_radius: f32,
            /// In radians.
            half_softness: f32,
            /// Metres from the eye to the plane that an orthographic picture is true at.
            altitude: f32,
            /// 1 to show an overlay's colours with no light, or 0.
            unlit: f32,
            /// The eye's place from the nearest corner of the grid, in squares.
            eye_in_square: Vec2,
            /// The light map's alpha where it was last lit.
            light_round: f32,
            /// Unused.
            padding: f32,
            uploads: [Upload; MAX_UPLOADS],
            finishes: [Finish; MATERIAL_SLOTS],
            /// A material in each lane.
            variations: [Vec4; MATERIAL_SLOTS / 4],
            bumps: [Vec4; MATERIAL_SLOTS / 4],
            /// A colour ramp in each lane.
            ramp_opacities: Vec4,
            ramp_repeats: Vec4,
            ramp_mottlings: Vec4,
            /// A byte each for the roots of red, green and blue.
            ramp_colours: [IVec4; RAMP_STEPS],
            /// The land's colour in each band, from the lowest up. Each `w` is the band's height.
            mirrored: [Vec4; MIRRORED_BANDS],
            lights: [LightSource; MAX_LIGHTS],
        }
    }
}
