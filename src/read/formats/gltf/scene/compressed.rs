//! Unpacks the meshopt views and the Draco primitives that the scene uses, in parallel.
//!
//! Neither can be read by ranges, and only Draco's own data tells how many vertices it has. So they are unpacked first,
//! to a temporary file if they are large, and are then read like any accessor.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::accessor::Accessor;
use super::buffers::LoadedBuffers;
use super::nodes::MeshInstance;
use super::schema::{DracoJson, Gltf, MeshoptJson, PrimitiveEntry};
use super::{Checked, checked, damaged, meshopt};
use crate::diagnostics::error::Result;
use crate::exec::storage::block::Buffer;
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::Column;
use crate::mesh::DataType;

/// The name under which a Draco primitive's triangles are kept among its attributes.
pub(super) const INDICES: &str = "";
/// About how many times smaller Draco makes a mesh.
const DRACO_RATIO: u64 = 20;

/// The numbers of a mesh and of one of its primitives.
pub(super) type PrimitiveId = (usize, usize);

/// An array of a Draco primitive.
pub(super) struct UnpackedArray {
    pub name: String,
    pub data_type: DataType,
    pub width: usize,
    pub range: Range<usize>,
}

/// What has been unpacked, as ranges of `bytes`.
#[derive(Default)]
pub(super) struct Unpacked {
    pub bytes: Bytes,
    views: HashMap<usize, Checked<Range<usize>>>,
    primitives: HashMap<PrimitiveId, Checked<Vec<UnpackedArray>>>,
}

impl Unpacked {
    pub fn view(&self, index: usize) -> Result<Bytes> {
        match self.views.get(&index) {
            Some(Ok(range)) => Ok(self.bytes.slice(range.clone())),
            Some(Err(message)) => Err(damaged(message)),
            None => Err(damaged(format!("`bufferViews[{index}]` is compressed with meshopt, but holds no accessor"))),
        }
    }

    /// An attribute of a primitive, or its [`INDICES`], if its Draco data has it.
    pub fn array(&self, id: PrimitiveId, name: &str) -> Result<Option<Accessor>> {
        let Some(arrays) = self.primitives.get(&id) else { return Ok(None) };
        let array = arrays.as_ref().map_err(damaged)?.iter().find(|array| array.name == name);
        Ok(array.map(|own| Accessor::packed(self.bytes.slice(own.range.clone()), own.data_type, own.width)))
    }
}

#[derive(Clone, Copy)]
enum Packed<'a> {
    View(usize, &'a MeshoptJson),
    Primitive(PrimitiveId, &'a DracoJson),
}

/// Whether a primitive has plain data too, for programs that cannot read Draco.
fn has_fallback(gltf: &Gltf, primitive: &PrimitiveEntry) -> bool {
    let positions = primitive.attributes.get("POSITION").and_then(|index| gltf.accessors.get(index.0));
    positions.is_some_and(|accessor| accessor.buffer_view.is_some())
}

fn list<'a>(gltf: &'a Gltf, placements: &[MeshInstance], meshes: &[usize]) -> Vec<Packed<'a>> {
    let mut packed = Vec::new();
    let mut accessors: BTreeSet<usize> = placements.iter().filter_map(|placement| placement.inverse_binds).collect();
    for instancing in placements.iter().filter_map(|placement| placement.instancing) {
        let attributes = ["TRANSLATION", "ROTATION", "SCALE"].map(|name| instancing.attributes.get(name));
        accessors.extend(attributes.into_iter().flatten().map(|index| index.0));
    }
    for &mesh in meshes {
        for (number, primitive) in gltf.meshes[mesh].primitives.iter().enumerate() {
            accessors.extend(primitive.attributes.values().chain(&primitive.indices).map(|index| index.0));
            match &primitive.extensions.draco {
                Some(_) if !cfg!(feature = "draco") && has_fallback(gltf, primitive) => {}
                Some(draco) => packed.push(Packed::Primitive((mesh, number), draco)),
                None => {}
            }
        }
    }
    let mut views = BTreeSet::new();
    for accessor in accessors.into_iter().filter_map(|index| gltf.accessors.get(index)) {
        views.extend(accessor.buffer_view.map(|view| view.0));
        if let Some(sparse) = &accessor.sparse {
            views.extend([sparse.indices.buffer_view.0, sparse.values.buffer_view.0]);
        }
    }
    let meshopt = |view: usize| Some(Packed::View(view, gltf.buffer_views.get(view)?.extensions.meshopt.as_ref()?));
    packed.extend(views.into_iter().filter_map(meshopt));
    packed
}

#[cfg(feature = "draco")]
use super::draco::decode as decode_draco;

#[cfg(not(feature = "draco"))]
fn decode_draco(_: &[u8], _: &DracoJson, _: u64, _: Option<u64>) -> Result<(Buffer<u8>, Vec<UnpackedArray>)> {
    Err(crate::read::formats::gltf::lacking("draco").with_help("the file is compressed with Draco"))
}

pub(super) fn unpack(buffers: &mut LoadedBuffers, placements: &[MeshInstance], meshes: &[usize]) -> Result<()> {
    let mut expected = 0u64;
    let mut jobs = Vec::new();
    for packed in list(buffers.gltf, placements, meshes) {
        let source = checked(match packed {
            Packed::View(view, json) => buffers.range(view, json.buffer, json.byte_offset, json.byte_length),
            Packed::Primitive(_, json) => buffers.view(json.buffer_view.0),
        })?;
        expected = expected.saturating_add(match packed {
            Packed::View(_, json) => (json.count.0 as u64).saturating_mul(json.byte_stride.0 as u64),
            Packed::Primitive(..) => source.as_ref().map_or(0, |bytes| bytes.len() as u64 * DRACO_RATIO),
        });
        jobs.push((packed, source));
    }
    if jobs.is_empty() {
        return Ok(());
    }
    let setup = buffers.request.setup;
    let memory_limit = setup.settings.memory_limit;
    let most_rows = buffers.most_rows();
    let decode = |packed: Packed, source: &[u8]| -> Result<(Buffer<u8>, Vec<UnpackedArray>)> {
        match packed {
            Packed::View(view, json) => Ok((meshopt::decode(source, json, view, memory_limit)?, Vec::new())),
            Packed::Primitive(_, json) => decode_draco(source, json, most_rows, memory_limit),
        }
    };
    let destination = buffers.storage.destination(expected);
    let column = Column::new(&destination);
    let mut unpacked = Unpacked::default();
    setup.context.map_in_order(
        jobs,
        |(packed, source)| match source {
            Ok(source) => Ok((packed, checked(source.visit(0..source.len(), |bytes| decode(packed, bytes)))?)),
            Err(message) => Ok((packed, Err(message))),
        },
        |(packed, decoded)| {
            let start = column.len() as usize;
            if let Ok((bytes, _)) = &decoded {
                // No vertex or triangle is smaller than this.
                buffers.check_rows((start as u64 + bytes.len() as u64) / 4)?;
                buffers.storage.append(&column, &destination, bytes)?;
            }
            match packed {
                Packed::View(view, _) => {
                    unpacked.views.insert(view, decoded.map(|(bytes, _)| start..start + bytes.len()));
                }
                Packed::Primitive(id, _) => {
                    let moved = |own: UnpackedArray| UnpackedArray {
                        range: start + own.range.start..start + own.range.end,
                        ..own
                    };
                    unpacked.primitives.insert(id, decoded.map(|(_, arrays)| arrays.into_iter().map(moved).collect()));
                }
            }
            Ok(())
        },
    )?;
    buffers.unpacked = Unpacked { bytes: column.finish().into_bytes()?, ..unpacked };
    Ok(())
}
