//! Merges several meshes into one, with a common origin.

use std::ops::Range;

use bytemuck::Pod;
use hashbrown::{HashMap, HashSet};

use super::merge_metadata::common_metadata;
use super::merge_properties::{common_type, converted};
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::names::{Interner, Strings};
use crate::mesh::origin::{is_finite, shifted};
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{ColorScale, Label, Material, Mesh, NO_INDEX, Precision};
use crate::ops::binding::is_by_position;
use crate::ops::labels::LabelChanges;
use crate::ops::spill::{PIECE, read, read_positions};
use crate::ops::vector::{narrow, sub};

/// Each input must be verified, and comes with an object name for the elements that have none.
///
/// If moving f32 positions to the common origin would round them, the result is f64, unless `may_round` is set.
pub(crate) fn merged(
    inputs: Vec<(Vec<u8>, Mesh)>,
    may_round: bool,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Mesh> {
    let (names, mut meshes): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
    let metadata = common_metadata(&names, &meshes)?;
    let by_position = make_indices_explicit(&mut meshes, context)?;
    make_smoothing_explicit(&mut meshes)?;
    let merger = Merger { meshes: &meshes, context };
    let mut mesh = Mesh { metadata, states_smoothing: meshes.iter().any(Mesh::states_smoothing), ..Mesh::default() };
    merger.join_vertices(&mut mesh, &by_position, may_round)?;
    for shape in Shape::ALL {
        merger.join_elements(&mut mesh, shape)?;
    }
    merger.join_properties(&mut mesh, warnings)?;
    for label in Label::ALL {
        merger.join_runs(&mut mesh, label, &names)?;
    }
    if may_round && meshes.iter().any(|input| !input.positions().is_empty() && input.origin() != mesh.origin()) {
        mesh.warn_of_extremes(context, warnings, "the inputs lie far apart, and f64 keeps the detail")?;
    }
    Ok(mesh)
}

/// Adds explicit indices where only some inputs do without them: for the points of a cloud, and for a list that goes by
/// position. Returns the lists that still go by position.
fn make_indices_explicit(meshes: &mut [Mesh], context: &Context) -> Result<Vec<List>> {
    let are_clouds = meshes.iter().all(Mesh::is_point_cloud);
    for mesh in meshes.iter_mut().filter(|mesh| !are_clouds && mesh.is_point_cloud()) {
        let count = mesh.positions().len();
        mesh.arrays[ArrayId::Indices(Shape::Point, List::Position)] =
            context.array(4 * count, blocks(count, PIECE), |rows| Ok(rows.map(|row| row as u32).collect()))?;
    }
    let mut by_position = Vec::new();
    for list in [List::Texcoord, List::Normal] {
        if meshes.iter().all(|mesh| is_by_position(mesh, list) || (are_clouds && mesh.rows(list.array()) == 0)) {
            by_position.push(list);
            continue;
        }
        for mesh in meshes.iter_mut().filter(|mesh| is_by_position(mesh, list)) {
            for shape in Shape::ALL {
                mesh.arrays[ArrayId::Indices(shape, list)] =
                    mesh.arrays[ArrayId::Indices(shape, List::Position)].clone();
            }
        }
    }
    Ok(by_position)
}

/// A mesh with no normals and no smoothing groups, such as a scan, is shaded smooth. Merged with one that has either,
/// its faces would count as flat, so they get a smoothing group that no other input has.
fn make_smoothing_explicit(meshes: &mut [Mesh]) -> Result<()> {
    let has_shading = |mesh: &Mesh| mesh.states_smoothing() || !mesh.faces().normal_indices().is_empty();
    if !meshes.iter().any(has_shading) {
        return Ok(());
    }
    let taken: HashSet<&[u8]> = meshes.iter().flat_map(|mesh| mesh.names(Label::Smoothing).iter()).collect();
    let mut number = 1u64;
    while taken.contains(number.to_string().as_bytes()) {
        number += 1;
    }
    drop(taken);
    for mesh in meshes.iter_mut().filter(|mesh| !has_shading(mesh) && !mesh.faces().is_empty()) {
        let mut names = Strings::default();
        names.push(number.to_string().as_bytes())?;
        mesh.set_names(Label::Smoothing, names);
        mesh.arrays[ArrayId::Runs(Shape::Face, Label::Smoothing)] = Bytes::new(vec![[0u64, 0]]);
    }
    Ok(())
}

struct Merger<'a> {
    meshes: &'a [Mesh],
    context: &'a Context,
}

impl Merger<'_> {
    /// Concatenates an array of all inputs. `rows` gives an input's length, and `piece` gives some rows of the input
    /// with that number.
    fn joined<T: Pod + Send>(
        &self,
        rows: &dyn Fn(&Mesh) -> usize,
        piece: &(dyn Fn(usize, Range<usize>) -> Vec<T> + Sync),
    ) -> Result<Bytes> {
        let counts = self.meshes.iter().map(rows);
        let pieces =
            counts.clone().enumerate().flat_map(|(input, count)| blocks(count, PIECE).map(move |own| (input, own)));
        self.context.array(counts.sum::<usize>() * size_of::<T>(), pieces, |(input, own)| Ok(piece(input, own)))
    }

    /// Concatenates the array `id`, with `default` for the inputs that lack it. It is empty if all inputs lack it.
    fn filled<T: Pod + Send + Sync>(&self, id: ArrayId, rows: impl Fn(&Mesh) -> usize, default: T) -> Result<Bytes> {
        if self.meshes.iter().all(|mesh| mesh.rows(id) == 0) {
            return Ok(Bytes::default());
        }
        self.joined(&rows, &|input, own| or_else(read(&self.meshes[input].arrays[id], own.clone()), default, own))
    }

    fn join_vertices(&self, mesh: &mut Mesh, by_position: &[List], may_round: bool) -> Result<()> {
        let meshes = self.meshes;
        let rows = |list: List| {
            let leader = if by_position.contains(&list) { List::Position } else { list };
            move |mesh: &Mesh| mesh.rows(leader.array())
        };
        for list in List::ALL {
            if meshes.iter().map(|mesh| rows(list)(mesh) as u64).sum::<u64>() > MOST_VERTICES {
                let message = format!("together the inputs have more than {MOST_VERTICES} {}s", list.noun());
                return Err(Error::new(ErrorKind::Limit, message));
            }
        }
        let origin = meshes.iter().find_map(Mesh::origin);
        let positions = rows(List::Position);
        let moved = |input: usize, own| {
            let shift = sub(origin.unwrap_or_default(), meshes[input].origin().unwrap_or_default());
            read_positions(&meshes[input], own).into_iter().map(move |position| shifted(position, shift))
        };
        mesh.encoding.origin = origin;
        let mut needs_f64 = meshes.iter().any(|mesh| mesh.encoding.precision == Precision::F64);
        for (input, source) in meshes.iter().enumerate() {
            if !needs_f64 && !may_round && source.origin() != origin {
                let is_rounded = |own: [f64; 3]| is_finite(own) && narrow(own).map(f64::from) != own;
                let pieces = blocks(positions(source), PIECE);
                needs_f64 = self
                    .context
                    .map_with_progress(pieces, |own| Ok(moved(input, own).any(is_rounded)))?
                    .contains(&true);
            }
        }
        if needs_f64 {
            mesh.encoding.precision = Precision::F64;
            mesh.arrays[ArrayId::Positions] = self.joined(&positions, &|input, own| moved(input, own).collect())?;
        } else {
            mesh.arrays[ArrayId::Positions] =
                self.joined(&positions, &|input, own| moved(input, own).map(narrow).collect())?;
        }
        if meshes.iter().any(|mesh| mesh.color_scale() == ColorScale::Byte)
            && meshes.iter().all(|mesh| mesh.color_scale() == ColorScale::Byte || mesh.colors().is_empty())
        {
            mesh.encoding.color_scale = ColorScale::Byte;
        }
        mesh.arrays[ArrayId::Colors] = self.filled(ArrayId::Colors, positions, [1f32; 3])?;
        mesh.arrays[ArrayId::Alphas] = self.filled(ArrayId::Alphas, positions, 1f32)?;
        mesh.arrays[ArrayId::Weights] = self.filled(ArrayId::Weights, positions, 1f32)?;
        mesh.arrays[ArrayId::Texcoords] = self.filled(ArrayId::Texcoords, rows(List::Texcoord), [0f32; 2])?;
        mesh.arrays[ArrayId::TexcoordDepths] = self.filled(ArrayId::TexcoordDepths, rows(List::Texcoord), 0f32)?;
        mesh.arrays[ArrayId::Normals] = self.filled(ArrayId::Normals, rows(List::Normal), [0f32; 3])?;
        Ok(())
    }

    /// For each input, the sum of `count` over those before it.
    fn offsets(&self, count: impl Fn(&Mesh) -> usize) -> Vec<usize> {
        self.meshes.iter().scan(0, |sum, mesh| Some(std::mem::replace(sum, *sum + count(mesh)))).collect()
    }

    fn join_elements(&self, mesh: &mut Mesh, shape: Shape) -> Result<()> {
        let elements = |mesh: &Mesh| mesh.elements(shape).len();
        mesh.arrays[ArrayId::Sizes(shape)] =
            self.filled(ArrayId::Sizes(shape), elements, shape.least_corners() as u32)?;
        for list in List::ALL {
            let id = ArrayId::Indices(shape, list);
            if self.meshes.iter().any(|mesh| mesh.rows(id) > 0) {
                let offsets = self.offsets(|mesh| mesh.rows(list.array()));
                mesh.arrays[id] =
                    self.joined(&|mesh| mesh.elements(shape).position_indices().len(), &|input, own| {
                        let mut indices = or_else(read(&self.meshes[input].arrays[id], own.clone()), NO_INDEX, own);
                        for index in &mut indices {
                            // Saturating leaves `NO_INDEX` as it is.
                            *index = index.saturating_add(offsets[input] as u32);
                        }
                        indices
                    })?;
            }
        }
        Ok(())
    }

    fn join_properties(&self, mesh: &mut Mesh, warnings: &mut Warnings) -> Result<()> {
        let mut places = HashMap::new();
        let mut all: Vec<Vec<Option<&PropertyArray>>> = Vec::new();
        for (input, source) in self.meshes.iter().enumerate() {
            for property in &source.properties {
                let place = *places.entry((property.owner, &property.name)).or_insert(all.len());
                all.resize(all.len().max(place + 1), vec![None; self.meshes.len()]);
                all[place][input] = Some(property);
            }
        }
        for of_inputs in all {
            let Some(&first) = of_inputs.iter().flatten().next() else { continue };
            let rows =
                |mesh: &Mesh| if first.owner == Owner::Face { mesh.faces().len() } else { mesh.positions().len() };
            let is_lacking = of_inputs.iter().zip(self.meshes).any(|(own, mesh)| own.is_none() && rows(mesh) > 0);
            warnings.add_many(WarningKind::ValueReplaced, is_lacking.into(), None, || {
                format!("the property {} is 0 for the inputs that lack it", quoted(first.name.as_bytes()))
            });
            let present: Vec<&PropertyArray> = of_inputs.iter().flatten().copied().collect();
            let (data_type, rounded) = common_type(&present, self.context)?;
            if rounded > 0 {
                let name = quoted(first.name.as_bytes());
                let note = format!("no type holds every value of the property {name}, so f64 rounds {rounded} of them");
                warnings.add_note(WarningKind::ValueReplaced, note);
            }
            let bytes = self.joined(&|mesh| rows(mesh) * data_type.size(), &|input, bytes| match of_inputs[input] {
                None => vec![0u8; bytes.len()],
                Some(own) => converted(own, data_type, bytes),
            })?;
            mesh.properties.push(PropertyArray { data_type, bytes, ..first.clone() });
        }
        mesh.properties.sort_by_key(|property| property.owner);
        Ok(())
    }

    fn join_runs(&self, mesh: &mut Mesh, label: Label, input_names: &[Vec<u8>]) -> Result<()> {
        let mut names = MergedNames::default();
        let mut assets = Resolver::default();
        let mut changes = Shape::ALL.map(|_| LabelChanges::default());
        let offsets = Shape::ALL.map(|shape| self.offsets(|mesh| mesh.elements(shape).len()));
        for (input, source) in self.meshes.iter().enumerate() {
            self.context.check_cancelled()?;
            let runs = || {
                Shape::ALL.into_iter().flat_map(|shape| source.elements(shape).runs(label).map(move |run| (shape, run)))
            };
            let is_unnamed = label == Label::Object && runs().any(|(_, run)| run.name.is_none());
            let unnamed = if is_unnamed { Some(names.add_new(&input_names[input])?) } else { None };
            let numbers: Vec<usize> = if label == Label::Material {
                let materials = assets.adopt(source.resolver(), source.materials());
                materials.into_iter().map(|material| names.add_material(material)).collect::<Result<_>>()?
            } else {
                source.names(label).iter().map(|name| names.all.intern(name)).collect::<Result<_>>()?
            };
            for (shape, run) in runs() {
                let first = offsets[shape as usize][input] + run.elements.start;
                changes[shape as usize].name_from(first, run.name.map(|name| numbers[name]).or(unnamed));
            }
        }
        for (shape, changes) in Shape::ALL.into_iter().zip(changes) {
            mesh.arrays[ArrayId::Runs(shape, label)] = changes.into_bytes();
        }
        if label == Label::Material {
            mesh.set_resolver(assets);
            return mesh.set_materials(names.materials);
        }
        mesh.set_names(label, names.all.into_strings());
        Ok(())
    }
}

/// Returns `rows`, or `default` for each row of `range` if the array was absent.
fn or_else<T: Clone>(rows: Vec<T>, default: T, range: Range<usize>) -> Vec<T> {
    if rows.is_empty() { vec![default; range.len()] } else { rows }
}

/// The names of one label in the merged mesh.
#[derive(Default)]
struct MergedNames {
    all: Interner,
    /// For each name that was taken, the last number appended to make it distinct.
    suffixes: HashMap<Vec<u8>, usize>,
    materials: Vec<Material>,
    /// The index of each input material in the result, so that equal materials are merged.
    material_numbers: HashMap<Material, usize>,
}

impl MergedNames {
    /// Adds `name`, or if that is taken `name.2`, `name.3` and so on.
    fn add_new(&mut self, name: &[u8]) -> Result<usize> {
        let mut distinct = name.to_vec();
        while self.all.find(&distinct).is_some() {
            let suffix = self.suffixes.entry(name.to_vec()).or_insert(1);
            *suffix += 1;
            distinct = [name, format!(".{suffix}").as_bytes()].concat();
        }
        self.all.intern(&distinct)
    }

    fn add_material(&mut self, material: Material) -> Result<usize> {
        if let Some(&number) = self.material_numbers.get(&material) {
            return Ok(number);
        }
        let number = self.add_new(material.name())?;
        self.materials.push(material.renamed(self.all.names().get(number).unwrap_or_default()));
        self.material_numbers.insert(material, number);
        Ok(number)
    }
}
