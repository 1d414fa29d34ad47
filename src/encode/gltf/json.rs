//! The parts of a glTF's JSON, with their members in the order in which they are written.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

/// An array whose items are made as they are written. All at once would take gigabytes for a million primitives.
pub(super) struct LazyList<'a, T>(Box<dyn Fn() -> Box<dyn Iterator<Item = T> + 'a> + 'a>);

impl<'a, T> LazyList<'a, T> {
    pub fn new<I: Iterator<Item = T> + 'a>(items: impl Fn() -> I + 'a) -> Self {
        Self(Box::new(move || Box::new(items())))
    }

    /// glTF forbids empty arrays.
    fn is_empty(&self) -> bool {
        self.0().next().is_none()
    }
}

impl<T: Serialize> Serialize for LazyList<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// The overwrite guard knows an earlier output by its first member, and finds its `.bin` files in the last.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GltfJson<'a> {
    pub asset: AssetJson<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extensions_used: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extensions_required: Vec<&'static str>,
    pub scene: usize,
    pub scenes: [SceneJson<'a>; 1],
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub nodes: LazyList<'a, AnyNodeJson<'a>>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub meshes: LazyList<'a, MeshJson<'a>>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub animations: LazyList<'a, &'a Value>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub materials: LazyList<'a, MaterialJson<'a>>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub textures: LazyList<'a, TextureJson>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub samplers: LazyList<'a, SamplerJson>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub images: LazyList<'a, ImageJson<'a>>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub accessors: LazyList<'a, AccessorJson>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub buffer_views: LazyList<'a, ViewJson>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub buffers: LazyList<'a, BufferJson<'a>>,
}

#[derive(Serialize)]
pub(super) struct AssetJson<'a> {
    pub version: &'static str,
    pub generator: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extras: Option<PlacementJson<'a>>,
}

/// What lets a reader give a mesh its own coordinates back.
#[derive(Serialize)]
pub(super) struct PlacementJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crs: Option<&'a str>,
    #[serde(rename = "source_up", skip_serializing_if = "Option::is_none")]
    pub source_up: Option<&'static str>,
}

#[derive(Serialize)]
pub(super) struct SceneJson<'a> {
    pub name: &'static str,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub nodes: LazyList<'a, usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum AnyNodeJson<'a> {
    Own(NodeJson<'a>),
    OfRig(&'a Value),
}

#[derive(Serialize)]
pub(super) struct NodeJson<'a> {
    pub name: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translation: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<[f64; 3]>,
}

#[derive(Serialize)]
pub(super) struct MeshJson<'a> {
    pub name: Cow<'a, str>,
    #[serde(skip_serializing_if = "LazyList::is_empty")]
    pub primitives: LazyList<'a, PrimitiveJson>,
}

#[derive(Serialize)]
pub(super) struct PrimitiveJson {
    pub attributes: AttributesJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indices: Option<usize>,
    pub material: u32,
    pub mode: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) struct AttributesJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normal: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tangent: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texcoord_0: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color_0: Option<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AccessorJson {
    pub buffer_view: usize,
    pub component_type: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normalized: Option<bool>,
    pub count: usize,
    #[serde(rename = "type")]
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub min: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub max: Vec<f64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ViewJson {
    pub buffer: u32,
    pub byte_offset: u64,
    pub byte_length: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub byte_stride: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extensions: Option<MeshoptExtension<CompressedViewJson>>,
}

#[derive(Serialize)]
pub(super) struct MeshoptExtension<T> {
    #[serde(rename = "EXT_meshopt_compression")]
    pub meshopt: T,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompressedViewJson {
    pub buffer: u32,
    pub byte_offset: u64,
    pub byte_length: u64,
    pub byte_stride: u32,
    pub count: u32,
    pub mode: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BufferJson<'a> {
    pub byte_length: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extensions: Option<MeshoptExtension<FallbackJson>>,
}

#[derive(Serialize)]
pub(super) struct FallbackJson {
    pub fallback: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MaterialJson<'a> {
    pub name: Cow<'a, str>,
    pub pbr_metallic_roughness: PbrJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normal_texture: Option<TextureInfoJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emissive_factor: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emissive_texture: Option<TextureInfoJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha_mode: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha_cutoff: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub double_sided: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extensions: Option<MaterialExtensions>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PbrJson {
    pub base_color_factor: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_color_texture: Option<TextureInfoJson>,
    pub metallic_factor: f32,
    pub roughness_factor: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metallic_roughness_texture: Option<TextureInfoJson>,
}

#[derive(Serialize)]
pub(super) struct MaterialExtensions {
    #[serde(rename = "KHR_materials_unlit", skip_serializing_if = "Option::is_none")]
    pub unlit: Option<UnlitJson>,
    #[serde(rename = "KHR_materials_emissive_strength", skip_serializing_if = "Option::is_none")]
    pub emission: Option<EmissiveStrengthJson>,
}

#[derive(Serialize)]
pub(super) struct UnlitJson {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EmissiveStrengthJson {
    pub emissive_strength: f32,
}

#[derive(Serialize)]
pub(super) struct TextureInfoJson {
    pub index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extensions: Option<TransformExtension>,
}

#[derive(Serialize)]
pub(super) struct TransformExtension {
    #[serde(rename = "KHR_texture_transform")]
    pub transform: TransformJson,
}

#[derive(Serialize)]
pub(super) struct TransformJson {
    pub scale: [f32; 2],
    pub offset: [f32; 2],
}

#[derive(Serialize)]
pub(super) struct TextureJson {
    pub source: usize,
    pub sampler: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SamplerJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrap_s: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrap_t: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ImageJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer_view: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<&'static str>,
}
