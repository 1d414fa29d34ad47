//! Translates materials into the MTL properties from which the writers make the same look.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::buffers::LoadedBuffers;
use super::images::ImagePaths;
use super::schema::{MaterialEntry, TextureReference};
use super::transform::UvTransform;
use super::{entry, is_local, leave_out, plain_name};
use crate::diagnostics::error::{ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::bytes::Bytes;
use crate::mesh::Material;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED, EXACT_FACTORS, Entry};

const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

/// What a material does to the vertices of its primitives.
#[derive(Clone)]
pub(super) struct MaterialUse {
    /// Empty for a primitive that has no material.
    pub name: Vec<u8>,
    /// A mesh has one set of texture coordinates: that of the first texture, with its transform applied.
    pub texcoord_set: usize,
    pub uv_transform: UvTransform,
    /// Vertex colours replace the colour of a mesh's material, while in glTF the two are multiplied.
    pub tint: [f32; 3],
    pub shows_alpha: bool,
}

impl MaterialUse {
    const NONE: Self = Self {
        name: Vec::new(),
        texcoord_set: 0,
        uv_transform: UvTransform::IDENTITY,
        tint: [1.0; 3],
        shows_alpha: false,
    };
}

/// The materials of the placed meshes.
pub(super) struct Materials {
    uses: HashMap<usize, MaterialUse>,
    by_name: HashMap<Vec<u8>, Material>,
    images: ImagePaths,
}

impl Materials {
    pub fn of(meshes: &[usize], buffers: &mut LoadedBuffers, warnings: &mut Warnings) -> Result<Self> {
        let gltf = buffers.gltf;
        let mut materials = Self { uses: HashMap::new(), by_name: HashMap::new(), images: ImagePaths::new(gltf) };
        let primitives = meshes.iter().flat_map(|&mesh| &gltf.meshes[mesh].primitives);
        for index in primitives.filter_map(|primitive| primitive.material).map(|index| index.0) {
            match entry(&gltf.materials, "materials", index) {
                Ok(_) if materials.uses.contains_key(&index) => {}
                Ok(json) => materials.add(index, json, buffers, warnings)?,
                Err(error) => warnings.add(WarningKind::UndefinedMaterial, None, || error.message().to_owned()),
            }
        }
        Ok(materials)
    }

    fn add(
        &mut self,
        index: usize,
        json: &MaterialEntry,
        buffers: &mut LoadedBuffers,
        warnings: &mut Warnings,
    ) -> Result<()> {
        buffers.request.setup.context.check_cancelled()?;
        let mut translator =
            Translator { images: &mut self.images, buffers, warnings, entries: Vec::new(), coordinates: None };
        let used = translator.translate(json)?;
        let entries = translator.entries.iter().map(|(keyword, value, options)| Entry { keyword, value, options });
        let mut name = plain_name(&json.name).into_bytes();
        if name.is_empty() {
            name = format!("material{index}").into_bytes();
        }
        let mut material = Material::from_parts(&name, b"", entries);
        // Names need not be distinct in glTF.
        while self.by_name.get(&name).is_some_and(|known| *known != material) {
            name.extend(format!(".{index}").bytes());
            material = material.renamed(&name);
        }
        self.by_name.insert(name.clone(), material);
        self.uses.insert(index, MaterialUse { name, ..used });
        Ok(())
    }

    pub fn used_as(&self, index: Option<usize>) -> &MaterialUse {
        static NONE: MaterialUse = MaterialUse::NONE;
        index.and_then(|index| self.uses.get(&index)).unwrap_or(&NONE)
    }

    pub fn named(&self, name: &[u8]) -> Material {
        self.by_name[name].clone()
    }

    pub fn embedded(&self) -> BTreeMap<PathBuf, Bytes> {
        self.images.embedded.clone()
    }
}

struct Translator<'t, 'a> {
    images: &'t mut ImagePaths,
    buffers: &'t mut LoadedBuffers<'a>,
    warnings: &'t mut Warnings,
    /// The keyword, value and options of each property.
    entries: Vec<(&'static str, Vec<u8>, String)>,
    /// The set of texture coordinates and the transform of the first texture.
    coordinates: Option<(usize, UvTransform)>,
}

fn spaced(numbers: &[f32]) -> String {
    numbers.iter().map(f32::to_string).collect::<Vec<_>>().join(" ")
}

impl Translator<'_, '_> {
    fn translate(&mut self, json: &MaterialEntry) -> Result<MaterialUse> {
        let metallic = &json.pbr_metallic_roughness;
        let (color, texture) = match &json.extensions.specular_glossiness {
            Some(specular) => (specular.diffuse_factor, &specular.diffuse_texture),
            None => (metallic.base_color_factor, &metallic.base_color_texture),
        };
        let [red, green, blue, alpha] = color.unwrap_or([1.0; 4]);
        self.numbers("Kd", &[red, green, blue]);
        let base = self.map("map_Kd", texture, "")?;
        let mode = json.alpha_mode.as_deref().unwrap_or_default();
        let shows_alpha = matches!(mode, "BLEND" | "MASK");
        if shows_alpha && alpha != 1.0 {
            self.numbers("d", &[alpha]);
        }
        if mode == "MASK" {
            self.numbers(ALPHA_CUTOFF, &[json.alpha_cutoff.unwrap_or(0.5)]);
        } else if !shows_alpha && base.is_some_and(|path| !is_jpeg(&path)) {
            // The alpha of an opaque material's texture must not show.
            self.numbers(ALPHA_CUTOFF, &[0.0]);
        }
        if json.double_sided {
            self.numbers(DOUBLE_SIDED, &[1.0]);
        }
        if json.extensions.unlit.is_some() {
            self.numbers("illum", &[0.0]);
        } else {
            self.translate_lit(json)?;
        }
        if self.has_factor_with_texture() {
            self.numbers(EXACT_FACTORS, &[1.0]);
        }
        if self.buffers.request.assets.settings.ignore_libraries {
            self.entries.clear();
        }
        let (texcoord_set, uv_transform) = self.coordinates.unwrap_or((0, UvTransform::IDENTITY));
        let tint = if texture.is_some() { [1.0; 3] } else { [red, green, blue] };
        Ok(MaterialUse { name: Vec::new(), texcoord_set, uv_transform, tint, shows_alpha })
    }

    fn translate_lit(&mut self, json: &MaterialEntry) -> Result<()> {
        let strength = json.extensions.emission.as_ref().and_then(|emission| emission.emissive_strength);
        let emission = json.emissive_factor.map(|component| component * strength.unwrap_or(1.0));
        if emission != [0.0; 3] {
            self.numbers("Ke", &emission);
            self.map("map_Ke", &json.emissive_texture, "")?;
        }
        let scale = json.normal_texture.as_ref().and_then(|texture| texture.scale).filter(|&scale| scale != 1.0);
        self.map("norm", &json.normal_texture, &scale.map_or(String::new(), |scale| format!("-bm {scale}")))?;

        if let Some(specular) = &json.extensions.specular_glossiness {
            self.numbers("Ks", &specular.specular_factor.unwrap_or([1.0; 3]));
            self.numbers("Pr", &[1.0 - specular.glossiness_factor.unwrap_or(1.0)]);
            self.map("map_Ks", &specular.specular_glossiness_texture, "")?;
        } else {
            let metallic = &json.pbr_metallic_roughness;
            let channels = [
                ("Pr", metallic.roughness_factor, "map_Pr", "-imfchan g"),
                ("Pm", metallic.metallic_factor, "map_Pm", "-imfchan b"),
            ];
            for (keyword, factor, map_keyword, channel) in channels {
                self.numbers(keyword, &[factor.unwrap_or(1.0)]);
                if factor != Some(0.0) {
                    self.map(map_keyword, &metallic.metallic_roughness_texture, channel)?;
                }
            }
        }
        self.map("map_ao", &json.occlusion_texture, "-imfchan r").map(drop)
    }

    /// Whether a factor other than 1 multiplies a texture. In an MTL file it would often be a mere placeholder.
    fn has_factor_with_texture(&self) -> bool {
        let value = |keyword: &str| self.entries.iter().find(|entry| entry.0 == keyword).map(|entry| &entry.1[..]);
        let pairs = [("Kd", "map_Kd", "1 1 1"), ("Pr", "map_Pr", "1"), ("Pm", "map_Pm", "1")];
        pairs.iter().any(|(factor, map, one)| value(map).is_some() && value(factor) != Some(one.as_bytes()))
    }

    fn numbers(&mut self, keyword: &'static str, numbers: &[f32]) {
        self.entries.push((keyword, spaced(numbers).into_bytes(), String::new()));
    }

    /// Adds a texture and returns its path, unless there is none or it must be left out.
    fn map(
        &mut self,
        keyword: &'static str,
        used: &Option<Box<TextureReference>>,
        option: &str,
    ) -> Result<Option<Vec<u8>>> {
        let Some(used) = used else { return Ok(None) };
        let Some(mut options) = self.placement(used) else {
            leave_out(self.warnings, "textures whose coordinates or rotation differ from their material's first");
            return Ok(None);
        };
        if self.buffers.request.assets.settings.ignore_libraries {
            return Ok(None);
        }
        let gltf = self.buffers.gltf;
        let index = used.index.0;
        let found = entry(&gltf.textures, "textures", index)
            .and_then(|texture| Ok((texture, self.images.of_texture(texture, self.buffers)?)));
        let (texture, path) = match found {
            Err(error) if is_local(&error) || error.kind() == ErrorKind::Io => {
                let message = || format!("left out `textures[{index}]`: {}", error.message());
                self.warnings.add(WarningKind::MissingTexture, None, message);
                return Ok(None);
            }
            other => other?,
        };
        if let Some(sampler) = texture.sampler.and_then(|sampler| gltf.samplers.get(sampler.0)) {
            let wraps = [sampler.wrap_s.0, sampler.wrap_t.0];
            if wraps == [CLAMP_TO_EDGE; 2] {
                options.push("-clamp on".into());
            } else if wraps.iter().any(|&wrap| matches!(wrap, CLAMP_TO_EDGE | MIRRORED_REPEAT)) {
                leave_out(self.warnings, "the wrapping of textures that are mirrored, or clamped along one axis");
            }
        }
        if !option.is_empty() {
            options.push(option.into());
        }
        self.entries.push((keyword, path.clone(), options.join(" ")));
        Ok(Some(path))
    }

    /// The options that lead from the mesh's texture coordinates to this texture's, if any can.
    fn placement(&mut self, used: &TextureReference) -> Option<Vec<String>> {
        let json = used.extensions.transform.as_ref();
        let set = json.and_then(|json| json.tex_coord).unwrap_or(used.tex_coord).0;
        let transform = json.map_or(UvTransform::IDENTITY, UvTransform::of);
        let (first_set, first_transform) = *self.coordinates.get_or_insert((set, transform));
        if set != first_set {
            return None;
        }
        if transform == first_transform {
            return Some(Vec::new());
        }
        let (scale, offset) = transform.remainder(&first_transform)?;
        // v runs the other way in a mesh.
        let offset = [offset[0], 1.0 - scale[1] - offset[1]];
        let option = |name: &str, values: [f64; 2]| format!("{name} {}", spaced(&values.map(|value| value as f32)));
        Some(vec![option("-s", scale), option("-o", offset)])
    }
}

fn is_jpeg(path: &[u8]) -> bool {
    let path = path.to_ascii_lowercase();
    path.ends_with(b".jpg") || path.ends_with(b".jpeg")
}
