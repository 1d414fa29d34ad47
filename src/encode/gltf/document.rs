//! The JSON of a glTF, made from the records of its primitives as it is written.

use std::borrow::Cow;
use std::ops::Range;

use super::animation::{self, Described};
use super::buffers::{BufferRange, Buffers};
use super::json::{
    AccessorJson, AnyNodeJson, AssetJson, AttributesJson, BufferJson, CompressedViewJson, FallbackJson, GltfJson,
    LazyList, MeshJson, MeshoptExtension, NodeJson, PlacementJson, PrimitiveJson, SceneJson, ViewJson,
};
use super::materials::GltfMaterials;
use super::plan::NameIndex;
use super::quantization::Quantization;
use super::record::{FLOAT, PackedRecord, PrimitiveArray, PrimitiveRecord};
use crate::diagnostics::error::{Result, reserve};
use crate::encode::Encoder;
use crate::mesh::schema::Shape;
use crate::mesh::{Crs, Label, Mesh};
use crate::obj8::rig::Rig;
use crate::ops::vector::add;

const VERTEX_TARGET: u32 = 34962;
const INDEX_TARGET: u32 = 34963;
const COMPRESSION_EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_mesh_quantization"];

struct Node {
    object: NameIndex,
    group: NameIndex,
    /// Its primitives, if it has a mesh.
    records: Range<u32>,
    /// They follow it.
    children: u32,
}

impl Node {
    fn is_root(&self) -> bool {
        self.object == NameIndex::NONE || self.group == NameIndex::NONE
    }
}

/// The numbers of an animation.
struct Keys {
    view: usize,
    count: usize,
    kind: &'static str,
    /// The first and last, of times.
    range: Option<[f64; 2]>,
}

/// Accessor `n` has view `n` for all primitives. The accessors of animations and the buffers' own views follow.
pub(super) struct GltfDocument<'a> {
    mesh: &'a Mesh,
    records: &'a [PackedRecord],
    quantization: Option<Quantization>,
    /// The first accessor of each record, and the number of all.
    first_accessors: Vec<u32>,
    nodes: Vec<Node>,
    rig: Option<Described>,
    keys: Vec<Keys>,
}

impl<'a> GltfDocument<'a> {
    /// The records of a node are together, and those of an object's groups follow its own.
    pub fn new(mesh: &'a Mesh, records: &'a [PackedRecord], quantization: Option<Quantization>) -> Result<Self> {
        let mut first_accessors = vec![0];
        reserve(&mut first_accessors, records.len())?;
        let mut nodes = Vec::<Node>::new();
        let mut parent = 0;
        for (index, record) in (0..).zip(records.iter().map(PrimitiveRecord::unpacked)) {
            first_accessors.push(first_accessors[index as usize] + record.arrays().count() as u32);
            let PrimitiveRecord { object, group, .. } = record;
            if let Some(last) = nodes.last_mut().filter(|last| last.object == object && last.group == group) {
                last.records.end += 1;
                continue;
            }
            reserve(&mut nodes, 2)?;
            let node = Node { object, group, records: index..index + 1, children: 0 };
            if nodes.last().is_none_or(|last| last.object != object) {
                parent = nodes.len();
                nodes.extend((!node.is_root()).then_some(Node {
                    object,
                    group: NameIndex::NONE,
                    records: 0..0,
                    children: 0,
                }));
            }
            if !node.is_root() {
                nodes[parent].children += 1;
            }
            nodes.push(node);
        }
        let quantization = quantization.filter(|_| !records.is_empty());
        Ok(Self { mesh, records, quantization, first_accessors, nodes, rig: None, keys: Vec::new() })
    }

    fn primitive_accessors(&self) -> usize {
        self.first_accessors[self.records.len()] as usize
    }

    /// Hangs the objects' nodes on the rig's, and stores its animations.
    pub fn animate(&mut self, encoder: &mut Encoder, rig: &Rig, buffers: &mut Buffers) -> Result<()> {
        let first = self.primitive_accessors();
        let node_of_object =
            |object: usize| self.nodes.binary_search_by_key(&Some(object), |node| node.object.index()).ok();
        let add_accessor = |numbers: &[f32], kind: &'static str| {
            let width = kind.strip_prefix("VEC").and_then(|width| width.parse().ok()).unwrap_or(1);
            let ends = numbers.first().zip(numbers.last()).filter(|_| width == 1);
            let view = buffers.add(encoder, bytemuck::cast_slice(numbers))?;
            let range = ends.map(|(&first, &last)| [first, last].map(f64::from));
            self.keys.push(Keys { view, count: numbers.len() / width, kind, range });
            Ok(first + self.keys.len() - 1)
        };
        self.rig = Some(animation::describe(rig, self.nodes.len(), node_of_object, add_accessor)?);
        Ok(())
    }

    fn name(&self, node: &Node) -> Cow<'a, str> {
        let name = |label: Label, name: NameIndex| self.mesh.names(label).get(name.index()?);
        String::from_utf8_lossy(name(Label::Group, node.group).or(name(Label::Object, node.object)).unwrap_or(b"mesh"))
    }

    fn describe_nodes(&self) -> impl Iterator<Item = AnyNodeJson<'_>> {
        let grid = self.quantization.and_then(|own| Some((own.short_grid_corner?, own.step)));
        let origin = self.mesh.origin().filter(|_| self.rig.is_none());
        let translation = grid.map(|(corner, _)| add(corner, origin.unwrap_or_default())).or(origin);
        let mut meshes = 0..;
        let own = self.nodes.iter().enumerate().map(move |(index, node)| NodeJson {
            name: self.name(node),
            mesh: if node.records.is_empty() { None } else { meshes.next() },
            children: (index + 1..=index + node.children as usize).collect(),
            translation: translation.filter(|_| node.is_root()),
            scale: grid.filter(|_| node.is_root()).map(|(_, step)| [step; 3]),
        });
        own.map(AnyNodeJson::Own).chain(self.rig.iter().flat_map(|rig| &rig.nodes).map(AnyNodeJson::OfRig))
    }

    fn describe_meshes(&self) -> impl Iterator<Item = MeshJson<'_>> {
        self.nodes.iter().filter(|node| !node.records.is_empty()).map(move |node| MeshJson {
            name: self.name(node),
            primitives: LazyList::new(move || {
                node.records.clone().map(|index| self.describe_primitive(index as usize))
            }),
        })
    }

    fn describe_primitive(&self, index: usize) -> PrimitiveJson {
        let record = PrimitiveRecord::unpacked(&self.records[index]);
        let first = self.first_accessors[index] as usize;
        let accessor = |name| record.arrays().position(|array| array.attribute == name).map(|place| first + place);
        let attributes = AttributesJson {
            position: accessor(Some("POSITION")),
            normal: accessor(Some("NORMAL")),
            tangent: accessor(Some("TANGENT")),
            texcoord_0: accessor(Some("TEXCOORD_0")),
            color_0: accessor(Some("COLOR_0")),
        };
        PrimitiveJson {
            attributes,
            indices: accessor(None),
            material: record.material,
            mode: [4, 1, 0][record.shape as usize],
        }
    }

    /// Every primitive's arrays, each with its record and the place of its stored bytes.
    fn arrays(&self) -> impl Iterator<Item = (PrimitiveRecord, PrimitiveArray, BufferRange)> {
        self.records.iter().map(PrimitiveRecord::unpacked).flat_map(|record| {
            record.arrays().scan(u64::from(record.offset), move |offset, array| {
                let range = BufferRange { buffer: record.buffer, offset: *offset, length: array.stored_length() };
                *offset += range.length.next_multiple_of(4);
                Some((record, array, range))
            })
        })
    }

    fn describe_accessors(&self) -> impl Iterator<Item = AccessorJson> {
        let of_primitives = self.arrays().enumerate().map(|(buffer_view, (record, array, _))| {
            // Widened, so that a reader of doubles gets the stored values exactly.
            let bounds = |end: usize| {
                if array.attribute == Some("POSITION") { record.bounds[end].map(f64::from).into() } else { Vec::new() }
            };
            AccessorJson {
                buffer_view,
                component_type: array.layout.component_type,
                normalized: array.layout.is_normalized.then_some(true),
                count: array.count as usize,
                kind: ["SCALAR", "VEC2", "VEC3", "VEC4"][array.components as usize - 1],
                min: bounds(0),
                max: bounds(1),
            }
        });
        let of_animations = self.keys.iter().map(|keys| AccessorJson {
            buffer_view: self.primitive_accessors() + keys.view,
            component_type: FLOAT,
            normalized: None,
            count: keys.count,
            kind: keys.kind,
            min: keys.range.iter().map(|range| range[0]).collect(),
            max: keys.range.iter().map(|range| range[1]).collect(),
        });
        of_primitives.chain(of_animations)
    }

    /// A compressed array's view lies in a buffer that has no data, and that a reader fills as it decodes.
    fn describe_views(&self, buffers: &Buffers) -> impl Iterator<Item = ViewJson> {
        let plain = |range: BufferRange| ViewJson {
            buffer: range.buffer,
            byte_offset: range.offset,
            byte_length: range.length,
            ..ViewJson::default()
        };
        let fallback = buffers.describe().count() as u32;
        let mut decoded_length = 0;
        let of_primitives = self.arrays().map(move |(record, array, range)| {
            let target = Some(if array.attribute.is_some() { VERTEX_TARGET } else { INDEX_TARGET });
            if self.quantization.is_none() {
                return ViewJson { target, ..plain(range) };
            }
            let byte_offset = decoded_length;
            decoded_length += array.length().next_multiple_of(4);
            let meshopt = CompressedViewJson {
                buffer: range.buffer,
                byte_offset: range.offset,
                byte_length: range.length,
                byte_stride: array.layout.stride,
                count: array.count,
                mode: match (array.attribute, record.shape) {
                    (Some(_), _) => "ATTRIBUTES",
                    (None, Shape::Face) => "TRIANGLES",
                    (None, _) => "INDICES",
                },
                filter: array.layout.filter,
            };
            let byte_stride = array.attribute.and(Some(array.layout.stride));
            ViewJson {
                buffer: fallback,
                byte_offset,
                byte_length: array.length(),
                byte_stride,
                target,
                extensions: Some(MeshoptExtension { meshopt }),
            }
        });
        of_primitives.chain(buffers.views.iter().copied().map(plain))
    }

    fn describe_fallback_buffer(&self) -> Option<BufferJson<'static>> {
        self.quantization?;
        Some(BufferJson {
            byte_length: self.arrays().map(|(_, array, _)| array.length().next_multiple_of(4)).sum(),
            uri: None,
            extensions: Some(MeshoptExtension { meshopt: FallbackJson { fallback: true } }),
        })
    }

    pub fn describe<'b>(&'b self, materials: &'b GltfMaterials, buffers: &'b Buffers) -> GltfJson<'b> {
        let roots = move || {
            let own = (0..self.nodes.len()).filter(|&node| self.rig.is_none() && self.nodes[node].is_root());
            own.chain(self.rig.as_ref().map(|rig| rig.root))
        };
        let crs = self.mesh.crs().map(Crs::as_str);
        let source_up = self.mesh.metadata.is_turned_from_z.then_some("z");
        let extras = crs.or(source_up).map(|_| PlacementJson { crs, source_up });
        let required = if self.quantization.is_some() { COMPRESSION_EXTENSIONS.to_vec() } else { Vec::new() };
        GltfJson {
            asset: AssetJson { version: "2.0", generator: "objrush", extras },
            extensions_used: required.iter().copied().chain(materials.extensions()).collect(),
            extensions_required: required,
            scene: 0,
            scenes: [SceneJson { name: "scene", nodes: LazyList::new(roots) }],
            nodes: LazyList::new(|| self.describe_nodes()),
            meshes: LazyList::new(|| self.describe_meshes()),
            animations: LazyList::new(|| self.rig.iter().flat_map(|rig| &rig.animations)),
            materials: LazyList::new(|| materials.describe_materials()),
            textures: LazyList::new(|| materials.describe_textures()),
            samplers: LazyList::new(|| materials.describe_samplers()),
            images: LazyList::new(|| materials.images.describe(self.primitive_accessors())),
            accessors: LazyList::new(|| self.describe_accessors()),
            buffer_views: LazyList::new(|| self.describe_views(buffers)),
            buffers: LazyList::new(|| buffers.describe().chain(self.describe_fallback_buffer())),
        }
    }
}
