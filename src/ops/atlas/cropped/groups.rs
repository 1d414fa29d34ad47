//! Sorts a mesh's images into groups that must keep one layout.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::assets::{Finder, Sought, images};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Material, Mesh, Span, TextureMap};
use crate::ops::appearance::{Image, warn_unusable};
use crate::ops::atlas::repacking::move_into_image;
use crate::ops::disjoint_sets::DisjointSets;

/// Mapped pages are released, and cancelling is checked, after this many faces.
const FACES_PER_RELEASE: usize = 1 << 20;

/// Images that share texture coordinates because some material has them together, and the faces that show them.
#[derive(Default)]
pub(super) struct TextureGroup {
    pub images: Vec<usize>,
    /// The size of the largest image. The others are stretched to it.
    pub size: [usize; 2],
    materials: Vec<usize>,
    faces: Vec<Span>,
}

impl TextureGroup {
    /// Calls `visit` with the corners and the texture coordinates of each face that has valid ones.
    pub fn for_each_face(
        &self,
        mesh: &Mesh,
        context: &Context,
        mut visit: impl FnMut(Range<usize>, &mut [[f32; 2]]) -> Result<()>,
    ) -> Result<()> {
        let faces = mesh.faces();
        let mut texcoords = Vec::new();
        let all = self.faces.iter().flat_map(|span| faces.corners_of(span.elements.clone(), span.corners.start));
        for (count, corners) in (1..).zip(all) {
            if count % FACES_PER_RELEASE == 0 {
                context.check_cancelled()?;
                mesh.release_pages();
            }
            let indices = faces.texcoord_indices().get(corners.clone()).unwrap_or_default();
            // Writers give a corner that has no texture coordinate zeros.
            let texcoord = |&index: &u32| mesh.texcoords().get(index as usize).copied().unwrap_or_default();
            texcoords.clear();
            texcoords.extend(indices.iter().map(texcoord));
            let is_mapped = indices.iter().any(|&index| (index as usize) < mesh.texcoords().len());
            if is_mapped && texcoords.as_flattened().iter().all(|own| own.is_finite()) {
                visit(corners, &mut texcoords)?;
            }
        }
        Ok(())
    }

    fn repeats(&self, mesh: &Mesh, context: &Context) -> Result<bool> {
        let mut repeats = false;
        self.for_each_face(mesh, context, |_, texcoords| {
            repeats |= !move_into_image(texcoords);
            Ok(())
        })?;
        Ok(repeats)
    }
}

pub(super) struct TextureGroups {
    pub images: Vec<Image>,
    /// For each material in use, the image of each of its maps, if that is usable.
    pub images_of_material: Vec<Option<Vec<Option<usize>>>>,
    pub repackable: Vec<TextureGroup>,
    /// For each material, whether it keeps its textures as they are.
    pub stays_whole: Vec<bool>,
}

impl TextureGroups {
    pub fn of(mesh: &Mesh, context: &Context, warnings: &mut Warnings) -> Result<Self> {
        let count = mesh.materials().len();
        let mut faces_of = vec![Vec::new(); count];
        for (material, span) in material_spans(mesh, Shape::Face) {
            if let Some(material) = material {
                faces_of[material].push(span);
            }
        }
        let mut stays_whole = vec![false; count];
        for shape in
            [Shape::Line, Shape::Point].into_iter().filter(|&own| !mesh.elements(own).texcoord_indices().is_empty())
        {
            for material in mesh.elements(shape).runs(Label::Material).filter_map(|run| run.name) {
                stays_whole[material] = true;
            }
        }
        let (images, images_of_material) =
            find_images(mesh, |material| stays_whole[material] || !faces_of[material].is_empty(), warnings);
        let usable = |material: usize| images_of_material[material].iter().flatten().flatten().copied();

        let mut parents = vec![0; images.len()];
        let mut sets = DisjointSets::new(&mut parents);
        for material in 0..count {
            for (image, next) in usable(material).zip(usable(material).skip(1)) {
                sets.join(image as u32, next as u32);
            }
        }
        let mut groups = BTreeMap::<u32, TextureGroup>::new();
        for (index, image) in images.iter().enumerate() {
            let group = groups.entry(sets.root(index as u32)).or_default();
            group.images.push(index);
            group.size = std::cmp::max_by_key(group.size, image.header.size, |[width, height]| width * height);
        }
        for (material, faces) in faces_of.into_iter().enumerate() {
            match usable(material).next().and_then(|image| groups.get_mut(&sets.root(image as u32))) {
                Some(group) => {
                    group.materials.push(material);
                    group.faces.extend(faces);
                }
                // No image of it could be read, so none can be copied. The output names them as the input did.
                None => stays_whole[material] |= !faces.is_empty(),
            }
        }
        let mut repackable = Vec::new();
        for group in groups.into_values() {
            let is_fixed = |&material: &usize| stays_whole[material] || !is_plainly_mapped(&mesh.materials()[material]);
            if group.materials.iter().any(is_fixed) || group.repeats(mesh, context)? {
                for &material in &group.materials {
                    stays_whole[material] = true;
                }
            } else {
                repackable.push(group);
            }
        }
        Ok(Self { images, images_of_material, repackable, stays_whole })
    }

    /// The corners whose texture coordinates must keep their values.
    pub fn other_corners(&self, mesh: &Mesh) -> impl Iterator<Item = (Shape, Range<usize>)> {
        Shape::ALL.into_iter().flat_map(move |shape| {
            let is_other =
                move |material: Option<usize>| shape != Shape::Face || material.is_none_or(|own| self.stays_whole[own]);
            material_spans(mesh, shape)
                .filter(move |(material, _)| is_other(*material))
                .map(move |(_, span)| (shape, span.corners))
        })
    }
}

fn material_spans(mesh: &Mesh, shape: Shape) -> impl Iterator<Item = (Option<usize>, Span)> {
    let all = mesh.elements(shape);
    let mut end = 0;
    all.runs(Label::Material).map(move |run| {
        let start = end;
        end += run.elements.clone().map(|element| all.size(element)).sum::<usize>();
        (run.name, Span { elements: run.elements, corners: start..end })
    })
}

/// Whether every map takes the texture coordinates as they are.
fn is_plainly_mapped(material: &Material) -> bool {
    let is_only = |map: TextureMap, option: &str, neutral: f32| {
        map.option(option).unwrap_or_default().iter().take(2).all(|word| word.parse() == Ok(neutral))
    };
    let is_reflection =
        material.map("refl").or(material.map("map_refl")).is_some_and(|map| map.option("-type").is_some());
    !is_reflection && material.maps().all(|map| is_only(map, "-s", 1.0) && is_only(map, "-o", 0.0))
}

type ImagesOfMaterials = Vec<Option<Vec<Option<usize>>>>;

fn find_images(
    mesh: &Mesh,
    is_used: impl Fn(usize) -> bool,
    warnings: &mut Warnings,
) -> (Vec<Image>, ImagesOfMaterials) {
    let mut finder = Finder::new(mesh.resolver());
    let mut images = Vec::new();
    let mut known = HashMap::new();
    let mut image_of = |material: &Material, map: TextureMap| {
        let found = finder.find(Sought::texture_of(material), material.folder(), map.path());
        finder.report(map.path(), found.as_ref(), warnings);
        let found = found?;
        *known.entry(found.identity.clone()).or_insert_with(|| {
            let header =
                images::inspect(&found.asset).inspect_err(|error| warn_unusable(&found, error, warnings)).ok()?;
            images.push(Image { found, header });
            Some(images.len() - 1)
        })
    };
    let mut of_materials = Vec::new();
    for (index, material) in mesh.materials().iter().enumerate() {
        of_materials.push(is_used(index).then(|| material.maps().map(|map| image_of(material, map)).collect()));
    }
    (images, of_materials)
}
