//! Translates the keywords of an MTL material into physically based terms.

use super::TextureCache;
use super::picture::{Component, ImageChannel, NormalSource, Picture};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED, EXACT_FACTORS, NORMAL_CHANNELS, X_PLANE};
use crate::mesh::{Material, Property, TextureMap};

/// A colour of whole numbers is taken to range up to 255 if a component reaches this.
const LEAST_BYTE: f32 = 10.0;
/// The colour that replaces a black `Kd` whose texture is missing.
const NEUTRAL: [f32; 3] = [0.8; 3];

/// A picture, and the transform from texture coordinates to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Texture {
    /// Its index in the [`TextureCache`].
    pub picture: usize,
    pub scale: [f32; 2],
    pub offset: [f32; 2],
    pub clamp: bool,
}

fn option_number(map: TextureMap, option: &str, place: usize) -> Option<f32> {
    map.option(option)?.get(place)?.parse().ok().filter(|value: &f32| value.abs() < 1e30)
}

impl Texture {
    fn new(picture: usize, map: TextureMap) -> Self {
        Self {
            picture,
            scale: [0, 1].map(|axis| option_number(map, "-s", axis).unwrap_or(1.0)),
            offset: [0, 1].map(|axis| option_number(map, "-o", axis).unwrap_or(0.0)),
            clamp: map.option("-clamp").is_some_and(|words| words == ["on"]),
        }
    }

    /// Transforms a texture coordinate into the picture's coordinates. In both, v points up.
    pub fn place(&self, uv: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| uv[axis] * self.scale[axis] + self.offset[axis])
    }
}

/// A material in the terms of glTF, with every value in range. Whether a texture is usable is known only once it is
/// decoded, so the methods that give the factors take that as an argument.
pub(crate) struct Surface {
    color: [f32; 3],
    opacity: f32,
    /// Whether `color` is only the grey that exporters write beside a texture, and should not tint it.
    is_placeholder: bool,
    has_color_image: bool,
    emission: [f32; 3],
    has_emission_map: bool,
    pub emission_strength: f32,
    /// Roughness and metalness, each with whether the `packed` texture supplies it.
    finish: [(f32, bool); 2],
    pub base: Option<Texture>,
    /// The emissive texture.
    pub glow: Option<Texture>,
    pub normal: Option<Texture>,
    pub normal_scale: f32,
    /// Roughness in green and metalness in blue.
    pub packed: Option<Texture>,
    pub unlit: bool,
    pub double_sided: bool,
    pub cutoff: Option<f32>,
}

struct Interpreter<'a> {
    material: &'a Material,
    cache: &'a mut TextureCache,
    warnings: &'a mut Warnings,
}

impl Surface {
    /// The MTL keywords that a surface can express.
    #[rustfmt::skip]
    pub const KEYWORDS: [&str; 24] = [
        "Kd", "Ke", "d", "Tr", "Ns", "Pr", "Pm", "illum", DOUBLE_SIDED, ALPHA_CUTOFF, X_PLANE, NORMAL_CHANNELS, "map_aat",
        "map_Kd", "map_d", "map_Ke", "norm", "map_norm", "bump", "map_Pr", "map_Pm", "map_gloss", "map_material_gloss",
        EXACT_FACTORS,
    ];

    pub fn of(material: &Material, cache: &mut TextureCache, warnings: &mut Warnings) -> Self {
        let mut interpreter = Interpreter { material, cache, warnings };
        let color = interpreter.diffuse();
        let opacity = interpreter.opacity();
        let (emission, emission_strength) = interpreter.emission();
        let roughness = interpreter.roughness();
        let metalness = interpreter.number("Pm", 1.0).unwrap_or(0.0);
        let (base, has_color_image) = interpreter.base();
        let unlit = material.number("illum") == Some(0.0);
        let mut surface = Self {
            color,
            opacity,
            is_placeholder: material.map("map_Kd").is_some()
                && !material.is_x_plane()
                && !has_exact_factors(material)
                && color.iter().all(|component| (component - color[0]).abs() < 0.01),
            has_color_image,
            emission,
            has_emission_map: material.map("map_Ke").is_some(),
            emission_strength,
            finish: [(roughness, false), (metalness, false)],
            base,
            glow: None,
            normal: None,
            normal_scale: 1.0,
            packed: None,
            unlit,
            double_sided: material.is_double_sided(),
            cutoff: material.alpha_cutoff().filter(|cutoff| cutoff.is_finite()).map(|cutoff| cutoff.clamp(0.0, 1.0)),
        };
        if !unlit {
            interpreter.add_lit_textures(&mut surface);
        }
        surface
    }

    /// The colour and opacity that multiply the base texture, or stand alone.
    pub fn base_factor(&self, has_texture: bool) -> [f32; 4] {
        let [red, green, blue] = if self.is_placeholder && has_texture && self.has_color_image {
            [1.0; 3]
        } else if self.is_placeholder && self.color[0] < 0.05 {
            NEUTRAL
        } else {
            self.color
        };
        [red, green, blue, self.opacity]
    }

    /// Whether the base texture gives colours, and not opacity alone.
    pub fn has_color_image(&self) -> bool {
        self.has_color_image
    }

    /// The emissive colour. It is black if the emissive texture is missing, since the whole surface would otherwise
    /// glow.
    pub fn emission(&self, has_texture: bool) -> [f32; 3] {
        if self.unlit || (self.has_emission_map && !has_texture) { [0.0; 3] } else { self.emission }
    }

    pub fn roughness_and_metalness(&self, has_texture: bool) -> [f32; 2] {
        self.finish.map(|(factor, is_mapped)| if is_mapped && has_texture { 1.0 } else { factor })
    }

    pub fn textures(&self) -> impl Iterator<Item = Texture> + use<> {
        [self.base, self.glow, self.normal, self.packed].into_iter().flatten()
    }
}

fn has_exact_factors(material: &Material) -> bool {
    material.property(EXACT_FACTORS) == Some(Property::Text(b"1"))
}

fn counts_to_255(color: [f32; 3]) -> bool {
    color.iter().all(|&own| own.fract() == 0.0 && (0.0..=255.0).contains(&own))
        && color.iter().any(|&own| own >= LEAST_BYTE)
}

impl<'a> Interpreter<'a> {
    /// Warns about a keyword. The message names the first material for each keyword, and later ones are only counted.
    fn warn(&mut self, kind: WarningKind, keyword: &str, what: &str) {
        let subject = format!("the `{keyword}` of");
        let message = || format!("{subject} the material {} {what}", quoted(self.material.name()));
        match self.warnings.get(kind) {
            Some(known) if !known.message().contains(&subject) => self.warnings.add_note(kind, message()),
            _ => self.warnings.add(kind, None, message),
        }
    }

    fn clamped<const N: usize>(&mut self, keyword: &str, values: [f32; N], most: f32) -> [f32; N] {
        let clamped = values.map(|value| if value.is_nan() { 1.0 } else { value.clamp(0.0, most) });
        if clamped != values {
            self.warn(WarningKind::ValueReplaced, keyword, "is out of range, and was clamped");
        }
        clamped
    }

    fn number(&mut self, keyword: &str, most: f32) -> Option<f32> {
        self.material.number(keyword).map(|value| self.clamped(keyword, [value], most)[0])
    }

    fn divided(&mut self, keyword: &str, color: [f32; 3]) -> [f32; 3] {
        self.warn(WarningKind::GuessedMaterial, keyword, "was taken to range from 0 to 255");
        color.map(|component| component / 255.0)
    }

    fn diffuse(&mut self) -> [f32; 3] {
        match self.material.color("Kd").unwrap_or([1.0; 3]) {
            color if counts_to_255(color) => self.divided("Kd", color),
            color => self.clamped("Kd", color, 1.0),
        }
    }

    fn opacity(&mut self) -> f32 {
        let opacity = self.number("d", 1.0).unwrap_or(1.0);
        if opacity == 0.0 {
            self.warn(WarningKind::Invisible, "d", "is 0, so its part is invisible");
        }
        opacity
    }

    /// The emissive colour, scaled to at most 1, and the strength that multiplies it.
    fn emission(&mut self) -> ([f32; 3], f32) {
        let stated = self.material.color("Ke");
        let is_unstated = stated.is_none_or(|color| color == [0.0; 3] && !self.material.is_x_plane());
        if is_unstated && self.material.map("map_Ke").is_some() {
            return ([1.0; 3], 1.0);
        }
        let color = stated.unwrap_or_default();
        // A bright lamp often has whole numbers too, so a range up to 255 needs more evidence here.
        if counts_to_255(color) && (color.contains(&255.0) || self.material.color("Kd").is_some_and(counts_to_255)) {
            return (self.divided("Ke", color), 1.0);
        }
        let color = self.clamped("Ke", color, f32::MAX);
        let strength = color.into_iter().fold(1.0, f32::max);
        (color.map(|component| component / strength), strength)
    }

    fn roughness(&mut self) -> f32 {
        let is_matte = self.material.color("Ks") == Some([0.0; 3]) || self.material.number("illum") == Some(1.0);
        match self.number("Pr", 1.0) {
            Some(roughness) => roughness,
            None if is_matte => 1.0,
            // This inverts the formula by which Blender exports roughness as `Ns`.
            None => self.number("Ns", 1000.0).map_or(1.0, |exponent| 1.0 - (exponent / 1000.0).sqrt()),
        }
    }

    fn image(&mut self, keyword: &str) -> Option<(usize, TextureMap<'a>)> {
        let map = self.material.map(keyword)?;
        Some((self.cache.image_of(self.material, map, self.warnings)?, map))
    }

    /// The channel that the map's `-imfchan` names, or else `usual`. It is `None` without the feature `images`, since
    /// extracting a channel needs a decoder.
    fn channel(
        &mut self,
        keyword: &str,
        usual: Component,
        is_inverted: bool,
    ) -> Option<(ImageChannel, TextureMap<'a>)> {
        let (image, map) = self.image(keyword).filter(|_| cfg!(feature = "images"))?;
        let component = match map.option("-imfchan").as_deref() {
            Some(["r"]) => Component::Red,
            Some(["g"]) => Component::Green,
            Some(["b"]) => Component::Blue,
            Some(["m"]) => Component::Alpha,
            Some(["l"]) => Component::Luminance,
            _ => usual,
        };
        Some((ImageChannel { image, component, is_inverted }, map))
    }

    fn texture(&mut self, picture: Picture, map: TextureMap) -> Texture {
        Texture::new(self.cache.index_of(picture), map)
    }

    /// The base colour texture, and whether it has colours and not only opacity.
    fn base(&mut self) -> (Option<Texture>, bool) {
        let color = self.image("map_Kd");
        let texture = match (color, self.channel("map_d", Component::Opacity, false)) {
            // A `map_d` that names the same image as `map_Kd` means that image's alpha, which is used anyway.
            (Some((image, map)), Some((mask, _))) if mask.image != image => {
                Some(self.texture(Picture::Masked(Some(image), mask), map))
            }
            (Some((image, map)), _) => Some(self.texture(Picture::Color(image), map)),
            (None, mask) => mask.map(|(mask, map)| self.texture(Picture::Masked(None, mask), map)),
        };
        (texture, color.is_some())
    }

    fn add_lit_textures(&mut self, surface: &mut Surface) {
        surface.glow = self.image("map_Ke").map(|(image, map)| self.texture(Picture::Color(image), map));

        let stated = if self.material.is_x_plane() { NormalSource::RedAndGreen } else { NormalSource::Stated };
        let normals = [("norm", stated), ("map_norm", stated), ("bump", NormalSource::Suspected)];
        if let Some(((image, map), known)) =
            normals.into_iter().find_map(|(key, known)| Some((self.image(key)?, known)))
        {
            surface.normal = Some(self.texture(Picture::Normal(image, known), map));
            surface.normal_scale = option_number(map, "-bm", 0).unwrap_or(1.0);
        }

        let in_normal_map = self.material.property(NORMAL_CHANNELS) == Some(Property::Text(b"metalness"));
        let roughness = (self.channel("map_Pr", Component::Luminance, false))
            .or_else(|| self.channel("map_material_gloss", Component::Green, true))
            .or_else(|| self.channel("map_gloss", Component::Red, true))
            .or_else(|| if in_normal_map { self.channel("norm", Component::Alpha, true) } else { None });
        let metalness = (self.channel("map_Pm", Component::Luminance, false))
            .or_else(|| self.channel("map_material_gloss", Component::Red, false))
            .or_else(|| if in_normal_map { self.channel("norm", Component::Blue, false) } else { None });
        if let Some((_, map)) = roughness.or(metalness) {
            let mut channels = [roughness, metalness].map(|own| own.map(|(channel, _)| channel));
            // One image for both is already packed as in glTF, which is how programs that import glTF export it.
            if let [Some(roughness), Some(metalness)] = &mut channels
                && roughness == metalness
            {
                roughness.component = Component::Green;
                metalness.component = Component::Blue;
            }
            surface.packed = Some(self.texture(Picture::Packed(channels), map));
            if !has_exact_factors(self.material) {
                surface.finish[0].1 = roughness.is_some();
                surface.finish[1].1 = metalness.is_some();
            }
        }
    }
}

/// Whether this is a value that exporters write into every textured material by default. Dropping it needs no warning.
pub(crate) fn is_boilerplate(keyword: &str, property: Property) -> bool {
    match (keyword, property) {
        ("Ka" | "Kd" | "Ks" | "Tf", Property::Color([red, green, blue])) => red == green && green == blue,
        ("Ke", Property::Color(color)) => color == [0.0; 3],
        ("d", Property::Number(opacity)) => opacity == 1.0,
        // A material with `Tr` has its meaning in `d`.
        ("Ns" | "Ni" | "Tr" | "illum", _) => true,
        _ => false,
    }
}
