//! Bakes materials and textures into vertex colours.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{FaceColors, SplatColors, Surface, Texture, TextureCache};
use crate::assets::pixels::{Pixels, to_linear, to_srgb};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::material::DOUBLE_SIDED;
use crate::mesh::schema::{ArrayId, Shape};
use crate::mesh::{Label, Material, Mesh};

/// Colours are summed as integers on this scale, so that the result does not depend on the order of the threads.
const FULL: f32 = 255.0 * 16.0;
/// More samples at one position could overflow a sum.
const MOST_SAMPLES: u64 = 1 << 20;

/// The base colour of a material.
#[derive(Clone, Copy)]
struct BaseColor {
    texture: Option<Texture>,
    has_color_image: bool,
    /// The colour where there is no texture, in sRGB.
    plain: [f32; 4],
    /// The factor that multiplies the texture's colour in linear space, as `Kd` does.
    factor: [f32; 4],
}

impl BaseColor {
    const WHITE: Self = Self { texture: None, has_color_image: false, plain: [1.0; 4], factor: [1.0; 4] };

    fn of_all(mesh: &Mesh, cache: &mut TextureCache, warnings: &mut Warnings) -> Vec<Self> {
        let base_color = |material| {
            let surface = Surface::of(material, cache, warnings);
            Self {
                texture: surface.base,
                has_color_image: surface.has_color_image(),
                plain: tinted([1.0; 4], surface.base_factor(false)),
                factor: surface.base_factor(true),
            }
        };
        mesh.materials().iter().map(base_color).collect()
    }

    fn picture(&self) -> Option<usize> {
        self.texture.map(|texture| texture.picture)
    }

    /// The sRGB colour at `uv`. As in the glTF output, a texture overrides the `own` colour of a vertex or face, and
    /// that overrides `Kd`.
    fn color(&self, pixels: Option<&Pixels>, uv: Option<[f32; 2]>, own: Option<[f32; 4]>) -> [f32; 4] {
        let place = self.texture.zip(uv.filter(|uv| uv.iter().all(|coordinate| coordinate.is_finite())));
        let texel = pixels.zip(place).map(|(pixels, (texture, uv))| pixels.sample(texture.place(uv), texture.clamp));
        let color = texel.map_or(self.plain, |texel| tinted(texel, self.factor));
        match own.filter(|_| texel.is_none() || !self.has_color_image) {
            Some([red, green, blue, alpha]) => [red, green, blue, alpha * color[3]],
            None => color,
        }
    }
}

/// An sRGB colour times a linear factor, in sRGB.
fn tinted(color: [f32; 4], factor: [f32; 4]) -> [f32; 4] {
    let [red, green, blue] = [0, 1, 2].map(|channel| match factor[channel] {
        1.0 => color[channel],
        factor => to_srgb(factor * to_linear(color[channel])),
    });
    [red, green, blue, color[3] * factor[3]]
}

/// Gives the base colour at any texture coordinate of a [resolved](Mesh::with_implicit_resolved) mesh. It holds all the
/// textures in memory.
pub(crate) struct Sampler {
    base_colors: Vec<BaseColor>,
    pictures: HashMap<usize, Pixels>,
}

impl Sampler {
    pub fn new(mesh: &Mesh, context: &Context, warnings: &mut Warnings) -> Result<Self> {
        let mut cache = TextureCache::new(mesh.resolver());
        let base_colors = BaseColor::of_all(mesh, &mut cache, warnings);
        let mut pictures = HashMap::new();
        let keep = |picture, pixels| {
            pictures.insert(picture, pixels);
            Ok(())
        };
        cache.decode(
            context,
            base_colors.iter().filter_map(BaseColor::picture),
            warnings,
            |_, pixels| Ok(pixels),
            keep,
        )?;
        Ok(Self { base_colors, pictures })
    }

    /// The colour in sRGB, with its opacity. `own` is the colour of the vertex or face.
    pub fn color(&self, material: Option<usize>, uv: Option<[f32; 2]>, own: Option<[f32; 4]>) -> [f32; 4] {
        let base_color = material.map_or(&BaseColor::WHITE, |material| &self.base_colors[material]);
        base_color.color(base_color.picture().and_then(|picture| self.pictures.get(&picture)), uv, own)
    }
}

/// Consecutive elements of one material.
struct MaterialRun {
    shape: Shape,
    material: Option<usize>,
    elements: Range<usize>,
    first_corner: usize,
}

/// Sums the colours of the corners at each position, from many threads at once.
struct Baker<'a> {
    mesh: &'a Mesh,
    base_colors: &'a [BaseColor],
    face_colors: Option<FaceColors<'a>>,
    /// Three sums for each position: red and green in the halves of one, blue and alpha in the next, and then the
    /// count.
    sums: &'a [[AtomicU64; 3]],
}

impl Mesh {
    /// Gives each position of a [resolved](Self::with_implicit_resolved) mesh the mean colour of its corners, and
    /// removes the texture coordinates and materials. Each image is dropped as soon as it has been sampled.
    pub(crate) fn with_baked_colors(&self, context: &Context, warnings: &mut Warnings) -> Result<Mesh> {
        let face_colors = FaceColors::of(self);
        if self.materials().is_empty() && face_colors.is_none() {
            let mut mesh = self.clone();
            if let Some(splat) = SplatColors::of(self) {
                mesh.arrays[ArrayId::Colors] = context.collect(self.positions().len(), |own| splat.at(own))?;
            } else if self.colors().is_empty() {
                warnings.add_note(WarningKind::UnusedOption, "there are no materials or colours to bake".into());
            }
            return Ok(mesh);
        }
        let mut cache = TextureCache::new(self.resolver());
        let base_colors = BaseColor::of_all(self, &mut cache, warnings);
        let mut runs = HashMap::<Option<usize>, Vec<MaterialRun>>::new();
        for run in self.runs_to_bake() {
            runs.entry(run.material.and_then(|index| base_colors[index].picture())).or_default().push(run);
        }
        let mut sums = context.zeroed::<u64>(3 * self.positions().len())?;
        let baker = Baker { mesh: self, base_colors: &base_colors, face_colors, sums: sums.as_atomic().as_chunks().0 };
        let bake = |runs: Vec<MaterialRun>, pixels: Option<&Pixels>| {
            context.for_each(runs.chunks(runs.len().div_ceil(1 << 10).max(1)), |runs| {
                for run in runs {
                    baker.add(run, pixels);
                }
                Ok(())
            })
        };
        let mut pictures: Vec<usize> = runs.keys().flatten().copied().collect();
        pictures.sort_unstable();
        let take = |picture, pixels: Pixels| bake(runs.remove(&Some(picture)).unwrap_or_default(), Some(&pixels));
        cache.decode(context, pictures, warnings, |_, pixels| Ok(pixels), take)?;
        bake(runs.into_values().flatten().collect(), None)?;

        let mut mesh = self.stripped()?;
        let count = self.positions().len();
        mesh.arrays[ArrayId::Colors] = context.collect(count, |position| {
            let [red, green, blue, _] = baker.mean(position);
            [red, green, blue]
        })?;
        let has_alphas = (0..count).any(|position| baker.mean(position)[3] < 1.0);
        mesh.arrays[ArrayId::Alphas] =
            if has_alphas { context.collect(count, |position| baker.mean(position)[3])? } else { Bytes::default() };
        Ok(mesh)
    }

    /// The runs of each material, cut to a size that suits one task.
    fn runs_to_bake(&self) -> impl Iterator<Item = MaterialRun> {
        Shape::ALL.into_iter().flat_map(|shape| {
            let all = self.elements(shape);
            let cut = all.runs(Label::Material).flat_map(|run| {
                let start = run.elements.start;
                blocks(run.elements.len(), 1 << 14).map(move |block| (run.name, start + block.start..start + block.end))
            });
            cut.scan(0, move |corners, (material, elements)| {
                let first_corner = *corners;
                *corners += elements.clone().map(|element| all.size(element)).sum::<usize>();
                Some(MaterialRun { shape, material, elements, first_corner })
            })
        })
    }

    /// The mesh without the data that baking replaces. One plain material remains if all were unlit, or any was
    /// two-sided.
    fn stripped(&self) -> Result<Mesh> {
        let mut mesh = self.clone();
        mesh.arrays[ArrayId::Texcoords] = Bytes::default();
        mesh.arrays[ArrayId::TexcoordDepths] = Bytes::default();
        let is_color = |name: &str| FaceColors::NAMES.iter().any(|own| own.eq_ignore_ascii_case(name));
        if FaceColors::of(self).is_some() {
            mesh.properties.retain(|own| own.owner != crate::mesh::properties::Owner::Face || !is_color(&own.name));
        }
        let mut plain = Material::new("baked");
        if !self.materials().is_empty() && self.materials().iter().all(|own| own.number("illum") == Some(0.0)) {
            plain = plain.with_number("illum", 0.0);
        }
        if self.materials().iter().any(Material::is_double_sided) {
            plain = plain.with(DOUBLE_SIDED, b"1".to_vec());
        }
        let is_kept = plain.entries().next().is_some();
        for shape in Shape::ALL {
            mesh.arrays[ArrayId::Indices(shape, crate::mesh::schema::List::Texcoord)] = Bytes::default();
            let runs = if is_kept && !self.elements(shape).is_empty() { vec![[0u64; 2]] } else { Vec::new() };
            mesh.arrays[ArrayId::Runs(shape, Label::Material)] = Bytes::new(runs);
        }
        mesh.set_materials(if is_kept { vec![plain] } else { Vec::new() })?;
        Ok(mesh)
    }
}

impl Baker<'_> {
    /// A position's own colour. White counts as none, since it is what readers give a vertex without a colour.
    fn own_color(&self, position: usize) -> Option<[f32; 4]> {
        let &[red, green, blue] = self.mesh.colors().get(position)?;
        Some([red, green, blue, self.mesh.alphas().get(position).copied().unwrap_or(1.0)])
            .filter(|&own| own != [1.0; 4])
    }

    fn add(&self, run: &MaterialRun, pixels: Option<&Pixels>) {
        let elements = self.mesh.elements(run.shape);
        let texcoords = self.mesh.texcoords();
        let base_color = run.material.map_or(&BaseColor::WHITE, |material| &self.base_colors[material]);
        let face_colors = self.face_colors.as_ref().filter(|_| run.shape == Shape::Face);
        let corners = elements.corners_of(run.elements.clone(), run.first_corner);
        for (element, corners) in run.elements.clone().zip(corners) {
            let face_color = face_colors.map(|colors| colors.at(element).map(|byte| f32::from(byte) / 255.0));
            for [position, texcoord, _] in corners.map(|corner| elements.corner(corner).map(|index| index as usize)) {
                let color =
                    base_color.color(pixels, texcoords.get(texcoord).copied(), face_color.or(self.own_color(position)));
                let [red, green, blue, alpha] = color.map(|value| (value.clamp(0.0, 1.0) * FULL + 0.5) as u64);
                let [first, second, count] = &self.sums[position];
                if count.fetch_add(1, Relaxed) < MOST_SAMPLES {
                    first.fetch_add(red << 32 | green, Relaxed);
                    second.fetch_add(blue << 32 | alpha, Relaxed);
                }
            }
        }
    }

    fn mean(&self, position: usize) -> [f32; 4] {
        let [first, second, count] = self.sums[position].each_ref().map(|sum| sum.load(Relaxed));
        if count == 0 {
            return self.own_color(position).unwrap_or([1.0; 4]);
        }
        let whole = count.min(MOST_SAMPLES) as f64 * f64::from(FULL);
        [first >> 32, first, second >> 32, second].map(|sum| (f64::from(sum as u32) / whole) as f32)
    }
}
