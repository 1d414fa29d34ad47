//! glTF and GLB: a node for each object, and a primitive for each of its materials.
//!
//! A primitive has its own vertices and a bounded size, so primitives are built in parallel in little memory.

mod buffers;
mod materials;
mod plan;
mod primitive;

use std::ops::ControlFlow;

use self::buffers::Buffers;
use self::materials::Palette;
use self::plan::Piece;
use self::primitive::Primitive;
use super::Export;
use super::losses::present;
use crate::diagnostics::error::Result;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh, Precision};
use crate::pipeline::Stage;

/// Enough primitives in memory to keep the threads busy, and well under a gigabyte at their worst.
const MOST_OPEN: usize = 12;

/// A JSON array, built as text: a tree of values would take gigabytes for a million objects.
#[derive(Default)]
struct List {
    text: String,
    length: usize,
}

impl List {
    /// Returns the item's index.
    fn push(&mut self, item: impl AsRef<str>) -> usize {
        self.text += if self.length > 0 { "," } else { "" };
        self.text += item.as_ref();
        self.length += 1;
        self.length - 1
    }

    /// The pieces of the array as a member that follows another. glTF forbids empty arrays.
    fn member(self, key: &str) -> Vec<String> {
        if self.length > 0 { vec![format!(r#","{key}":["#), self.text, "]".into()] } else { Vec::new() }
    }
}

fn json_string(bytes: &[u8]) -> String {
    serde_json::Value::from(String::from_utf8_lossy(bytes)).to_string()
}

/// The scene graph so far.
#[derive(Default)]
struct Scene {
    accessors: List,
    /// For each object that has any, its primitives.
    objects: Vec<(Option<usize>, List)>,
    dropped: u64,
    replaced: u64,
    hid_colors: bool,
}

pub(super) fn write(export: &mut Export, mesh: &Mesh, binary: bool) -> Result<()> {
    let control = export.control;
    let mesh = &control
        .install(|| mesh.subdivided(Shape::Face, &export.workspace)?.subdivided(Shape::Line, &export.workspace))?;
    let pieces = plan::pieces(mesh);
    let mut buffers = match binary {
        true => Buffers::embedded(export, json_room(mesh, &pieces), expected_data(mesh))?,
        false => Buffers::separate(export)?,
    };
    let mut used = vec![false; mesh.materials().len()];
    pieces.iter().filter_map(|piece| piece.material).for_each(|material| used[material] = true);
    let mut palette = Palette::new(export, mesh, &used, &mut buffers)?;
    let textured: Vec<bool> = (0..mesh.materials().len()).map(|material| palette.has_base_texture(material)).collect();

    let (mut scene, mut tickets, mut done) = (Scene::default(), pieces.iter(), 0);
    control.run(
        if pieces.len() > 1 { MOST_OPEN } else { 1 },
        || Ok(tickets.next()),
        |piece: &Piece, (primitive, _): &mut (Primitive, _)| {
            primitive.build(mesh, piece, piece.material.is_some_and(|material| textured[material]));
            Ok(())
        },
        |(primitive, place)| {
            *place = scene.add(export, primitive, &pieces[done], &mut buffers, &mut palette)?;
            done += 1;
            control.report(Stage::Writing, done as u64, Some(pieces.len() as u64));
            Ok(ControlFlow::Continue(()))
        },
        |(primitive, place)| {
            place
                .take()
                .map_or(Ok(()), |mut place| primitive.contents().into_iter().try_for_each(|bytes| place.write(bytes)))
        },
    )?;

    let mut lost = present(mesh, &[]);
    lost.extend(
        (mesh.encoding.precision == Precision::F64).then_some("f64 precision (--origin auto keeps the detail)"),
    );
    lost.extend(scene.hid_colors.then_some("vertex colours under a texture, which they would darken"));
    lost.extend(export.unused(mesh)?);
    lost.extend(palette.losses());
    export.warn_lost("glTF", &lost);
    export.warn_replaced(scene.dropped, "elements dropped for a position that is not finite");
    export.warn_replaced(scene.replaced, "normals, texture coordinates and colours replaced as invalid");
    let asset = r#"{"asset":{"version":"2.0","generator":"objrush"}"#.to_owned();
    buffers.finish(export, [asset].into_iter().chain(scene.members(mesh)).chain(palette.members()).collect())
}

/// The bytes of the indices and positions, by which a mesh too large for a GLB is refused before any is written.
fn expected_data(mesh: &Mesh) -> u64 {
    let corners: usize = Shape::ALL.into_iter().map(|shape| mesh.elements(shape).position_indices().len()).sum();
    let positions = if mesh.is_point_cloud() { mesh.positions().len() } else { mesh.positions().len().min(corners) };
    4 * corners as u64 + 12 * positions as u64
}

/// An upper bound on the JSON, so that a GLB's data can be written to its final place first.
fn json_room(mesh: &Mesh, pieces: &[Piece]) -> u64 {
    let optional =
        [mesh.normals().len(), mesh.texcoords().len(), mesh.colors().len()].into_iter().filter(|&rows| rows > 0);
    let arrays = 2 + optional.count() as u64;
    let name_room = |name: Option<&[u8]>| json_string(name.unwrap_or(b"default")).len() as u64;
    let room = |piece: &Piece| {
        let material = piece.material.map(|material| &mesh.materials()[material]);
        let object = name_room(piece.object.and_then(|object| mesh.names(Label::Object).get(object)));
        let (primitive, node) = (240 + 200 * arrays, 160 + 2 * object);
        primitive + node + materials::json_room(material) + name_room(material.map(|material| material.name()))
    };
    400 + pieces.iter().map(room).sum::<u64>()
}

impl Scene {
    /// Describes a primitive, and gives it a place in a buffer.
    fn add(
        &mut self,
        export: &Export,
        primitive: &Primitive,
        piece: &Piece,
        buffers: &mut Buffers,
        palette: &mut Palette,
    ) -> Result<Option<buffers::Place>> {
        (self.dropped, self.replaced) = (self.dropped + primitive.dropped, self.replaced + primitive.replaced);
        self.hid_colors |= primitive.hid_colors;
        if primitive.is_empty() {
            return Ok(None);
        }
        let views: Vec<_> = primitive.arrays().map(|array| (array.bytes.len() as u64, Some(array.target))).collect();
        let (first_view, place) = buffers.reserve(export, &views)?;
        let (mut attributes, mut indices) = (List::default(), String::new());
        for (view, array) in (first_view..).zip(primitive.arrays()) {
            let accessor = self.accessors.push(format!(r#"{{"bufferView":{view},{}}}"#, array.description));
            match array.attribute {
                Some(name) => drop(attributes.push(format!(r#""{name}":{accessor}"#))),
                None => indices = format!(r#","indices":{accessor}"#),
            }
        }
        if self.objects.last().is_none_or(|(object, _)| *object != piece.object) {
            self.objects.push((piece.object, List::default()));
        }
        let material = palette.variant(piece.material, primitive.features());
        let mode = [4, 1, 0][piece.shape as usize];
        let last = self.objects.len() - 1;
        self.objects[last]
            .1
            .push(format!(r#"{{"attributes":{{{}}}{indices},"material":{material},"mode":{mode}}}"#, attributes.text));
        Ok(Some(place))
    }

    fn members(self, mesh: &Mesh) -> impl Iterator<Item = String> + use<> {
        let (mut meshes, mut nodes, mut roots) = (List::default(), List::default(), List::default());
        let translation =
            mesh.origin().map_or(String::new(), |[x, y, z]| format!(r#","translation":[{x:?},{y:?},{z:?}]"#));
        for (object, primitives) in self.objects {
            let name = json_string(object.and_then(|object| mesh.names(Label::Object).get(object)).unwrap_or(b"mesh"));
            let index = meshes.push(format!(r#"{{"name":{name}{}}}"#, primitives.member("primitives").concat()));
            roots.push(nodes.push(format!(r#"{{"name":{name},"mesh":{index}{translation}}}"#)).to_string());
        }
        let scene = format!(r#","scene":0,"scenes":[{{"name":"scene"{}}}]"#, roots.member("nodes").concat());
        [vec![scene], nodes.member("nodes"), meshes.member("meshes"), self.accessors.member("accessors")]
            .into_iter()
            .flatten()
    }
}
