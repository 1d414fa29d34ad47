//! The JSON of a glTF, made from the records of its primitives as it is written.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

use super::animation::{self, Described};
use super::buffers::{Buffers, View};
use super::json::{Either, object};
use super::materials::Palette;
use super::plan::Name;
use super::record::{Array, Packed, Record};
use crate::diagnostics::error::{Result, reserve};
use crate::encode::Encoder;
use crate::mesh::{Crs, Label, Mesh};
use crate::obj8::rig::Rig;

const VERTEX_TARGET: u32 = 34962;
const INDEX_TARGET: u32 = 34963;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

struct Node {
    object: Name,
    group: Name,
    /// Its primitives, if it has a mesh.
    records: Range<u32>,
    /// They follow it.
    children: u32,
}

impl Node {
    fn is_root(&self) -> bool {
        self.object == Name::NONE || self.group == Name::NONE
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
pub(super) struct Document<'a> {
    mesh: &'a Mesh,
    records: &'a [Packed],
    /// The first accessor of each record, and the number of all.
    first_accessors: Vec<u32>,
    nodes: Vec<Node>,
    rig: Option<Described>,
    keys: Vec<Keys>,
}

impl<'a> Document<'a> {
    /// The records of a node are together, and those of an object's groups follow its own.
    pub fn new(mesh: &'a Mesh, records: &'a [Packed]) -> Result<Self> {
        let mut first_accessors = vec![0];
        reserve(&mut first_accessors, records.len())?;
        let mut nodes = Vec::<Node>::new();
        let mut parent = 0;
        for (index, record) in (0..).zip(records.iter().map(Record::unpacked)) {
            first_accessors.push(first_accessors[index as usize] + record.arrays().count() as u32);
            let Record { object, group, .. } = record;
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
                    group: Name::NONE,
                    records: 0..0,
                    children: 0,
                }));
            }
            if !node.is_root() {
                nodes[parent].children += 1;
            }
            nodes.push(node);
        }
        Ok(Self { mesh, records, first_accessors, nodes, rig: None, keys: Vec::new() })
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
        let name = |label: Label, name: Name| self.mesh.names(label).get(name.index()?);
        String::from_utf8_lossy(name(Label::Group, node.group).or(name(Label::Object, node.object)).unwrap_or(b"mesh"))
    }

    fn describe_nodes(&self) -> impl Iterator<Item = impl Serialize> {
        let mut meshes = 0..;
        let own = self.nodes.iter().enumerate().map(move |(index, node)| {
            object()
                .with("name", self.name(node))
                .maybe("mesh", if node.records.is_empty() { None } else { meshes.next() })
                .list("children", move || index + 1..=index + node.children as usize)
                .maybe("translation", self.mesh.origin().filter(|_| node.is_root() && self.rig.is_none()))
        });
        own.map(Either::Left).chain(self.rig.iter().flat_map(|rig| &rig.nodes).map(Either::Right))
    }

    fn describe_meshes(&self) -> impl Iterator<Item = impl Serialize> {
        self.nodes.iter().filter(|node| !node.records.is_empty()).map(|node| {
            let primitives = || node.records.clone().map(|index| self.describe_primitive(index as usize));
            object().with("name", self.name(node)).list("primitives", primitives)
        })
    }

    fn describe_primitive(&self, index: usize) -> impl Serialize + use<> {
        let record = Record::unpacked(&self.records[index]);
        let first = self.first_accessors[index] as usize;
        let accessor = |name| record.arrays().position(|array| array.attribute == name).map(|place| first + place);
        let attributes = object()
            .maybe("POSITION", accessor(Some("POSITION")))
            .maybe("NORMAL", accessor(Some("NORMAL")))
            .maybe("TANGENT", accessor(Some("TANGENT")))
            .maybe("TEXCOORD_0", accessor(Some("TEXCOORD_0")))
            .maybe("COLOR_0", accessor(Some("COLOR_0")));
        object()
            .with("attributes", attributes)
            .maybe("indices", accessor(None))
            .with("material", record.material)
            .with("mode", [4, 1, 0][record.shape as usize])
    }

    /// Every primitive's arrays, each with its record and view.
    fn arrays(&self) -> impl Iterator<Item = (Record, Array, View)> {
        self.records.iter().map(Record::unpacked).flat_map(|record| {
            record.arrays().scan(u64::from(record.offset), move |offset, array| {
                let view = View { buffer: record.buffer, offset: *offset, length: array.length() };
                *offset += view.length;
                Some((record, array, view))
            })
        })
    }

    fn describe_accessors(&self) -> impl Iterator<Item = impl Serialize> {
        let accessor = |view: usize, component: u32, count: usize, kind: &'static str| {
            object().with("bufferView", view).with("componentType", component).with("count", count).with("type", kind)
        };
        let of_primitives = self.arrays().enumerate().map(move |(view, (record, array, _))| {
            let component = match array.attribute {
                Some(_) => FLOAT,
                None if array.component_bytes == 2 => UNSIGNED_SHORT,
                None => UNSIGNED_INT,
            };
            let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][array.components as usize - 1];
            // Widened, so that a reader of doubles gets the stored values exactly.
            let [least, most] =
                record.bounds.map(|own| (array.attribute == Some("POSITION")).then(|| own.map(f64::from)));
            accessor(view, component, array.count as usize, kind).maybe("min", least).maybe("max", most)
        });
        let of_animations = self.keys.iter().map(move |keys| {
            let [least, most] = [0, 1].map(|end| keys.range.map(|range| [range[end]]));
            accessor(self.primitive_accessors() + keys.view, FLOAT, keys.count, keys.kind)
                .maybe("min", least)
                .maybe("max", most)
        });
        of_primitives.map(Either::Left).chain(of_animations.map(Either::Right))
    }

    fn describe_views(&self, buffers: &Buffers) -> impl Iterator<Item = impl Serialize> {
        let target = |array: Array| Some(if array.attribute.is_some() { VERTEX_TARGET } else { INDEX_TARGET });
        let of_primitives = self.arrays().map(move |(_, array, view)| (view, target(array)));
        of_primitives.chain(buffers.views.iter().map(|&view| (view, None))).map(|(view, target)| {
            let place = object().with("buffer", view.buffer).with("byteOffset", view.offset);
            place.with("byteLength", view.length).maybe("target", target)
        })
    }

    /// The guard knows an earlier output by its first member, and finds its `.bin` files in the last.
    pub fn describe(&self, palette: &Palette, buffers: &Buffers) -> impl Serialize {
        let roots = move || {
            let own = (0..self.nodes.len()).filter(|&node| self.rig.is_none() && self.nodes[node].is_root());
            own.chain(self.rig.as_ref().map(|rig| rig.root))
        };
        let metadata = &self.mesh.metadata;
        // A mesh that was asked to stay z up was not turned, and reads back as it stands.
        let extras = object()
            .maybe("crs", self.mesh.crs().map(Crs::as_str))
            .maybe("source_up", metadata.is_turned_from_z.then_some("z"));
        let extras = (metadata.crs.is_some() || metadata.is_turned_from_z).then_some(extras);
        object()
            .with("asset", object().with("version", "2.0").with("generator", "objrush").maybe("extras", extras))
            .list("extensionsUsed", move || palette.extensions())
            .with("scene", 0)
            .with("scenes", [object().with("name", "scene").list("nodes", roots)])
            .list("nodes", move || self.describe_nodes())
            .list("meshes", move || self.describe_meshes())
            .list("animations", move || self.rig.iter().flat_map(|rig| &rig.animations))
            .list("materials", move || palette.describe_materials())
            .list("textures", move || palette.describe_textures())
            .list("samplers", move || palette.describe_samplers())
            .list("images", move || palette.images.describe(self.primitive_accessors()))
            .list("accessors", move || self.describe_accessors())
            .list("bufferViews", move || self.describe_views(buffers))
            .list("buffers", move || buffers.describe())
    }
}
