//! Every keyword that is kept as a statement. Supporting a new one takes one row here.

/// What a statement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeywordRole {
    /// Describes the whole object.
    Property,
    /// A property that is also the starting value of a slot.
    Global(&'static str),
    /// Sets a slot of the attribute state.
    Set(&'static str),
    /// Returns a slot to its built-in default.
    Clear(&'static str),
    /// Adds to the latest manipulator.
    Amend,
    /// Returns the material colours and the shininess to their starting values.
    Reset,
    /// Stands between batches, and changes no state.
    Item,
}

use KeywordRole::*;

pub(crate) const MANIPULATOR: &str = "manipulator";
pub(crate) const RESET_SLOTS: [&str; 5] = ["shininess", "diffuse", "emission", "ambient", "specular"];

/// A keyword, its role and the names of its arguments. A last name that ends in `…` takes the rest of the line.
pub(crate) type KeywordInfo = (&'static str, KeywordRole, &'static str);

#[rustfmt::skip]
static ROWS: &[KeywordInfo] = &[
    ("TEXTURE", Property, "path…"),
    ("TEXTURE_LIT", Property, "path…"),
    ("TEXTURE_NORMAL", Property, "path…"),
    ("TEXTURE_MAP", Property, "usage path…"),
    ("TEXTURE_DRAPED", Property, "path…"),
    ("TEXTURE_DRAPED_NORMAL", Property, "scale path…"),
    ("TEXTURE_MODULATOR", Property, "path…"),
    ("NORMAL_METALNESS", Property, ""),
    ("BLEND_GLASS", Property, ""),
    ("GLOBAL_specular", Global("shininess"), "ratio"),
    ("GLOBAL_no_blend", Global("blend"), "cutoff"),
    ("GLOBAL_shadow_blend", Global("blend"), "cutoff"),
    ("GLOBAL_no_shadow", Global("shadow"), ""),
    ("GLOBAL_tint", Property, "albedo emissive"),
    ("GLOBAL_luminance", Property, "nits"),
    ("GLOBAL_cockpit_lit", Property, ""),
    ("SPECULAR", Property, "ratio"),
    ("NO_BLEND", Property, "cutoff"),
    ("BUMP_LEVEL", Property, "scale"),
    ("COCKPIT_REGION", Property, "left bottom right top"),
    ("ATTR_layer_group", Property, "group offset"),
    ("ATTR_layer_group_draped", Property, "group offset"),
    ("ATTR_LOD_draped", Property, "far"),
    ("TILTED", Property, ""),
    ("SLOPE_LIMIT", Property, "pitch_min pitch_max roll_min roll_max"),
    ("REQUIRE_WET", Property, ""),
    ("REQUIRE_DRY", Property, ""),
    ("slung_load_weight", Property, "pounds"),
    ("PARTICLE_SYSTEM", Property, "path…"),
    ("EXPORT", Property, "library_path path…"),
    ("DEBUG", Property, ""),
    ("LOAD_CENTER", Property, "lat lon size pixels"),
    ("RAIN_scale", Property, "ratio"),
    ("WIPER_texture", Property, "path…"),
    ("WIPER_param", Property, "dref start end width"),
    ("THERMAL_texture", Property, "path…"),
    ("THERMAL_source2", Property, "index seconds dref"),
    ("DECAL_LIB", Property, "path…"),
    ("DECAL_PARAMS", Property, "scale dither k1 k2 k3 k4 k5 k6 k7 k8 k9 k10 k11 k12 path…"),
    ("DECAL_PARAMS_PROJ", Property, "scale_x scale_y dither k1 k2 k3 k4 k5 k6 k7 k8 k9 k10 k11 k12 path…"),
    ("NORMAL_DECAL_PARAMS", Property, "scale k1 k2 k3 k4 k5 k6 path gloss"),
    ("NORMAL_DECAL_PARAMS_PROJ", Property, "scale_x scale_y k1 k2 k3 k4 k5 k6 path gloss"),
    // In real use, with arguments that no source settles.
    ("THERMAL_source", Property, ""),
    ("RAIN_friction", Property, ""),
    ("SEPARATE_LIT", Property, ""),
    ("WEATHER", Property, ""),
    ("WEATHER_TRANSPARENT", Property, ""),
    ("SNOW_ALBEDO_LUMA", Property, ""),
    ("SUPER_ROUGHNESS", Property, ""),
    ("NORMAL_TRANSLUCENCY", Property, ""),
    ("DITHER_ALPHA", Property, ""),
    ("TEXTURE_CONTROL", Property, ""),
    ("TEXTURE_TERRAIN", Property, ""),

    ("LIGHT_NAMED", Item, "name x y z"),
    ("LIGHT_PARAM", Item, "name x y z parameters…"),
    ("LIGHT_CUSTOM", Item, "x y z r g b a size s1 t1 s2 t2 dref"),
    ("LIGHT_SPILL_CUSTOM", Item, "x y z r g b a size dx dy dz semi dref"),
    ("smoke_black", Item, "x y z size"),
    ("smoke_white", Item, "x y z size"),
    ("EMITTER", Item, "name x y z psi theta phi index"),
    ("MAGNET", Item, "name type x y z psi theta phi"),
    ("ATTR_landing_gear", Item, "x y z psi theta phi gear wheel"),
    ("TRIS_break", Item, ""),

    ("ATTR_no_cull", Set("cull"), ""),
    ("ATTR_cull", Clear("cull"), ""),
    ("ATTR_no_blend", Set("blend"), "cutoff"),
    ("ATTR_shadow_blend", Set("blend"), "cutoff"),
    ("ATTR_blend", Clear("blend"), ""),
    ("ATTR_shade_flat", Set("shade"), ""),
    ("ATTR_shade_smooth", Clear("shade"), ""),
    ("ATTR_no_depth", Set("depth"), ""),
    ("ATTR_depth", Clear("depth"), ""),
    ("ATTR_poly_os", Set("polygon_offset"), "offset"),
    ("ATTR_hard", Set("hard"), "surface"),
    ("ATTR_hard_deck", Set("hard"), "surface"),
    ("ATTR_no_hard", Clear("hard"), ""),
    ("ATTR_draw_disable", Set("draw"), ""),
    ("ATTR_draw_enable", Clear("draw"), ""),
    ("ATTR_solid_camera", Set("solid_camera"), ""),
    ("ATTR_no_solid_camera", Clear("solid_camera"), ""),
    ("ATTR_no_shadow", Set("shadow"), ""),
    ("ATTR_shadow", Clear("shadow"), ""),
    ("ATTR_draped", Set("draped"), ""),
    ("ATTR_no_draped", Clear("draped"), ""),
    ("ATTR_cockpit", Set("cockpit"), "nits"),
    ("ATTR_cockpit_region", Set("cockpit"), "region nits"),
    ("ATTR_cockpit_lit_only", Set("cockpit"), "nits"),
    ("ATTR_cockpit_device", Set("cockpit"), "name buses channel auto nits"),
    ("ATTR_cockpit_hud", Set("cockpit"), ""),
    ("ATTR_no_cockpit", Clear("cockpit"), ""),
    ("ATTR_light_level", Set("light_level"), "v1 v2 dref nits"),
    ("ATTR_light_level_reset", Clear("light_level"), ""),
    ("ATTR_hud_glass", Set("hud"), ""),
    ("ATTR_hud_reset", Clear("hud"), ""),
    ("ATTR_albedo_opacity", Set("albedo_opacity"), "v1 v2 dref"),
    ("ATTR_albedo_opacity_reset", Clear("albedo_opacity"), ""),
    ("ATTR_shiny_rat", Set("shininess"), "ratio"),
    ("ATTR_diffuse_rgb", Set("diffuse"), "r g b"),
    ("ATTR_emission_rgb", Set("emission"), "r g b"),
    ("ATTR_ambient_rgb", Set("ambient"), "r g b"),
    ("ATTR_specular_rgb", Set("specular"), "r g b"),
    ("ATTR_reset", Reset, ""),

    ("ATTR_manip_none", Clear(MANIPULATOR), ""),
    ("ATTR_manip_noop", Set(MANIPULATOR), "dref tip…"),
    ("ATTR_manip_drag_xy", Set(MANIPULATOR), "cursor dx dy v1min v1max v2min v2max dref1 dref2 tip…"),
    ("ATTR_manip_drag_axis", Set(MANIPULATOR), "cursor dx dy dz v1 v2 dref tip…"),
    ("ATTR_manip_drag_axis_pix", Set(MANIPULATOR), "cursor pixels step exponent v1 v2 dref tip…"),
    ("ATTR_manip_drag_rotate", Set(MANIPULATOR), "cursor x y z ax ay az angle1 angle2 lift v1min v1max v2min v2max dref1 dref2 tip…"),
    ("ATTR_manip_command", Set(MANIPULATOR), "cursor cmd tip…"),
    ("ATTR_manip_command_axis", Set(MANIPULATOR), "cursor dx dy dz cmd_pos cmd_neg tip…"),
    ("ATTR_manip_command_knob", Set(MANIPULATOR), "cursor cmd_pos cmd_neg tip…"),
    ("ATTR_manip_command_switch_up_down", Set(MANIPULATOR), "cursor cmd_pos cmd_neg tip…"),
    ("ATTR_manip_command_switch_left_right", Set(MANIPULATOR), "cursor cmd_pos cmd_neg tip…"),
    ("ATTR_manip_command_knob2", Set(MANIPULATOR), "cursor cmd tip…"),
    ("ATTR_manip_command_switch_up_down2", Set(MANIPULATOR), "cursor cmd tip…"),
    ("ATTR_manip_command_switch_left_right2", Set(MANIPULATOR), "cursor cmd tip…"),
    ("ATTR_manip_axis_knob", Set(MANIPULATOR), "cursor v1 v2 click_step hold_step dref tip…"),
    ("ATTR_manip_axis_switch_up_down", Set(MANIPULATOR), "cursor v1 v2 click_step hold_step dref tip…"),
    ("ATTR_manip_axis_switch_left_right", Set(MANIPULATOR), "cursor v1 v2 click_step hold_step dref tip…"),
    ("ATTR_manip_push", Set(MANIPULATOR), "cursor v_down v_up dref tip…"),
    ("ATTR_manip_radio", Set(MANIPULATOR), "cursor v_down dref tip…"),
    ("ATTR_manip_toggle", Set(MANIPULATOR), "cursor v_on v_off dref tip…"),
    ("ATTR_manip_delta", Set(MANIPULATOR), "cursor v_down v_hold min max dref tip…"),
    ("ATTR_manip_wrap", Set(MANIPULATOR), "cursor v_down v_hold min max dref tip…"),
    ("ATTR_manip_device", Set(MANIPULATOR), "cursor device tip…"),
    ("ATTR_manip_wheel", Amend, "delta"),
    ("ATTR_manip_keyframe", Amend, "value angle"),
    ("ATTR_axis_detented", Amend, "dx dy dz min max dref"),
    ("ATTR_axis_detent_range", Amend, "start end height"),
];

/// Misspellings that real files have.
const ALIASES: [(&str, &str); 7] = [
    ("ATTR_lit_level", "ATTR_light_level"),
    ("ATTR_difuse_rgb", "ATTR_diffuse_rgb"),
    ("ATTR_diffuse", "ATTR_diffuse_rgb"),
    ("ATTR_nocull", "ATTR_no_cull"),
    ("Global_specular", "GLOBAL_specular"),
    ("RAIN_SCALE", "RAIN_scale"),
    ("NORMAL_metalness", "NORMAL_METALNESS"),
];

pub(crate) fn info(keyword: &str) -> Option<&'static KeywordInfo> {
    ROWS.iter().find(|info| info.0 == keyword)
}

pub(crate) fn corrected(keyword: &str) -> Option<&'static str> {
    ALIASES.iter().find(|alias| alias.0 == keyword).map(|alias| alias.1)
}

/// `None` for the words that stand for no dataref.
pub(crate) fn dataref(word: &str) -> Option<&str> {
    Some(word).filter(|word| !["none", "no_ref", "NULL", "UNUSED", ""].contains(word))
}

/// The keyword and width of each table of floats.
pub(crate) const FLOAT_TABLES: [(&str, usize); 3] = [("VT", 8), ("VLINE", 6), ("VLIGHT", 6)];
