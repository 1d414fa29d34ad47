//! Makes a GLB fit a size. The bytes are shared between triangles and texels, and each guess is checked by encoding it.

use super::{BufferSink, Encoder, Format, TextureFormat, WriteSettings};
use crate::assets::images::{ImageEncoding, ImageKind};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Material, Mesh, Property};
use crate::ops::appearance::{TextureInfo, texture_infos};
use crate::ops::atlas::{BakedSurface, OriginalSurface, TextureUse, without_textures};
use crate::ops::reshape::Dropped;
use crate::ops::reshape::simplify::simplified;
use crate::ops::{ReshapeSettings, Simplification, Target};

/// The share of the bytes that geometry gets where textures could use them all.
const GEOMETRY_SHARE: f64 = 0.4;
/// Geometry grows by about this factor when it gets the texture coordinates and seams of a baked atlas.
const UNWRAPPING_GROWTH: f64 = 1.5;
/// First guesses at the bytes of a texel of a scan.
const JPEG_BYTES_PER_TEXEL: f64 = 0.25;
const PNG_BYTES_PER_TEXEL: f64 = 2.0;
/// At this JPEG quality, more texels and a higher quality gain about the same for a byte.
const USUAL_QUALITY: u8 = 75;
const QUALITIES: std::ops::RangeInclusive<u8> = 50..=95;
/// A guess that was too large is followed by one that aims at this share of the bytes.
const AIM: f64 = 0.98;
/// A simplified mesh that fills less than this share of the bytes is made again, with more triangles.
const LEAST_FILL: f64 = 0.88;
/// Geometry is planned again, a few times at most, if it leaves the textures less than this share of their bytes.
const LEAST_TEXTURE_ROOM: f64 = 0.8;
const MOST_PLANS: usize = 4;
const MOST_TRIES: usize = 12;
const LEAST_TEXTURE_SIDE: f64 = 8.0;

/// One encoding of a mesh.
struct Trial {
    sink: BufferSink,
    bytes: f64,
    warnings: Warnings,
}

struct Fitter<'a> {
    settings: &'a WriteSettings,
    context: Context,
    limit: f64,
    /// The bytes that an earlier attempt left unused, and that geometry gets on top of its share.
    spare: f64,
}

/// Writes a GLB of at most `limit` bytes, and returns what simplifying did for that. With `may_bake`, a scan gets a new
/// atlas.
pub(crate) fn write(encoder: &mut Encoder, mesh: &Mesh, limit: u64, may_bake: bool) -> Result<Option<Simplification>> {
    encoder.prepare(mesh)?;
    let mut mesh = mesh.with_implicit_resolved(&encoder.context, encoder.warnings)?;
    if encoder.settings.unlit {
        mesh.arrays[ArrayId::Normals] = Bytes::default();
        for shape in Shape::ALL {
            mesh.arrays[ArrayId::Indices(shape, List::Normal)] = Bytes::default();
        }
    }
    let context = encoder.context.for_piecewise_steps();
    let mut fitter = Fitter { settings: encoder.settings, context, limit: limit as f64, spare: 0.0 };
    let (mut trial, mut report) = fitter.fit(&mesh, may_bake, encoder.warnings)?;
    if report.is_some() && trial.bytes < LEAST_FILL * fitter.limit {
        fitter.spare = AIM * fitter.limit - trial.bytes;
        let second = fitter.fit(&mesh, may_bake, &mut Warnings::default())?;
        if (trial.bytes..=fitter.limit).contains(&second.0.bytes) {
            (trial, report) = second;
        }
    }
    if trial.bytes > fitter.limit {
        let message =
            format!("the mesh cannot be made to fit {limit} bytes: the least that was reached is {}", trial.bytes);
        let options: &[&str] = if encoder.settings.compress { &["max_size"] } else { &["max_size", "compress"] };
        return Err(Error::new(ErrorKind::Limit, message).suggesting(options));
    }
    encoder.warnings.absorb(&mut trial.warnings, 0);
    trial.sink.copy_into(&*encoder.main_file()?)?;
    Ok(report)
}

fn without_images(mesh: &Mesh) -> Result<Mesh> {
    let plain = |material: &Material| {
        let entries = material.entries().filter(|entry| !matches!(entry.property(), Property::Map(_)));
        Material::from_parts(material.name(), b"", entries)
    };
    let mut bare = mesh.clone();
    bare.set_materials(mesh.materials().iter().map(plain).collect())?;
    Ok(bare)
}

impl Fitter<'_> {
    fn trial(&self, mesh: &Mesh, settings: &WriteSettings) -> Result<Trial> {
        let (mut sink, mut warnings) = (BufferSink::default(), Warnings::default());
        Encoder { settings, context: self.context.clone(), warnings: &mut warnings, sink: &mut sink }
            .encode(mesh, Format::Glb)?;
        Ok(Trial { bytes: sink.length()? as f64, sink, warnings })
    }

    /// Fewer bytes than a triangle or a point of a real scan takes.
    fn least_bytes_per_element(&self) -> f64 {
        if self.settings.compress { 2.0 } else { 11.0 }
    }

    fn bytes_per_texel(&self) -> f64 {
        if self.settings.texture_format == Some(TextureFormat::Png) {
            PNG_BYTES_PER_TEXEL
        } else {
            JPEG_BYTES_PER_TEXEL
        }
    }

    /// The bytes for geometry, beside textures of this many texels.
    fn geometry_bytes(&self, texels: f64) -> f64 {
        (GEOMETRY_SHARE * self.limit).max(self.limit - 1.5 * self.bytes_per_texel() * texels) + self.spare
    }

    /// The result is over the limit only if nothing smaller could be made.
    fn fit(&self, mesh: &Mesh, may_bake: bool, warnings: &mut Warnings) -> Result<(Trial, Option<Simplification>)> {
        let textures =
            if mesh.texcoords().is_empty() { Vec::new() } else { texture_infos(mesh.materials(), mesh.resolver()) };
        let least_bytes = mesh.triangle_or_point_count() as f64 * self.least_bytes_per_element() / 2.0;
        if least_bytes + textures.iter().map(|texture| texture.bytes as f64).sum::<f64>() / 4.0 <= self.limit {
            let whole = self.trial(mesh, self.settings)?;
            if whole.bytes <= self.limit {
                return Ok((whole, None));
            }
        }
        let texture_use = if may_bake { TextureUse::of(mesh, &self.context)? } else { None };
        if texture_use.as_ref().is_none_or(|own| !own.has_many_charts()) {
            let mut own_warnings = Warnings::default();
            let (trial, report) = self.with_own_textures(mesh, &textures, &mut own_warnings)?;
            if trial.bytes <= self.limit || texture_use.is_none() {
                warnings.absorb(&mut own_warnings, 0);
                return Ok((trial, report));
            }
        }
        self.with_baked_atlas(mesh, warnings)
    }

    /// Simplifies a mesh until it takes at most `bytes` without its images and has at most `most` elements, if it can.
    /// Also returns the bytes that it takes.
    fn simplified_to(
        &self,
        mesh: &Mesh,
        bytes: f64,
        most: usize,
        warnings: &mut Warnings,
    ) -> Result<(Mesh, Option<Simplification>, f64)> {
        let context = &self.context;
        let before = mesh.triangle_or_point_count();
        let mut target = ((bytes / self.least_bytes_per_element()) as usize).clamp(1, most);
        let (mut current, mut report) = (mesh.clone(), None::<Simplification>);
        let mut size = f64::INFINITY;
        for _ in 0..MOST_TRIES {
            let count = current.triangle_or_point_count();
            if target < count {
                // A large step is better taken from the original, whose shape the quadrics still know.
                let is_large_step = report.is_none() || (target as f64) < 0.85 * count as f64;
                let earlier_error = report.filter(|_| !is_large_step).map_or(0.0, |own| own.error);
                let settings =
                    ReshapeSettings { target: Some(Target::Count(target as u64)), ..ReshapeSettings::default() };
                let mut own_warnings = Warnings::default();
                let from = if is_large_step { mesh.clone() } else { current };
                let (result, done) = simplified(from, &settings, &Dropped::default(), context, &mut own_warnings)?;
                if report.is_none() {
                    own_warnings.remove(WarningKind::TargetMissed);
                    warnings.absorb(&mut own_warnings, 0);
                }
                report = Some(Simplification { before: before as u64, error: done.error.hypot(earlier_error), ..done });
                current = result;
            }
            size = self.trial(&without_images(&current)?, self.settings)?.bytes;
            let is_stuck = count <= 1 || (target < count && current.triangle_or_point_count() >= count);
            if size <= bytes || is_stuck {
                break;
            }
            target = ((current.triangle_or_point_count() as f64 * AIM * bytes / size) as usize).max(1);
        }
        Ok((current, report, size))
    }

    /// Keeps the texture coordinates, and shrinks the textures.
    fn with_own_textures(
        &self,
        mesh: &Mesh,
        textures: &[TextureInfo],
        warnings: &mut Warnings,
    ) -> Result<(Trial, Option<Simplification>)> {
        let texels_at = |side: f64| {
            let shrunk = |own: &TextureInfo| {
                f64::from(own.width)
                    * f64::from(own.height)
                    * (side / f64::from(own.width.max(own.height))).min(1.0).powi(2)
            };
            textures.iter().map(shrunk).sum::<f64>()
        };
        let longest = textures.iter().map(|own| own.width.max(own.height) as usize).max().unwrap_or(0);
        let mut side = longest.min(self.settings.longest_texture_side()) as f64;
        // Each image also needs its headers, and its entries in the JSON.
        let bytes = self.geometry_bytes(texels_at(side) + 4000.0 * textures.len() as f64);
        let (mesh, report, geometry) = self.simplified_to(mesh, bytes, usize::MAX, warnings)?;
        let texture_format = self.settings.texture_format.or(Some(TextureFormat::Jpeg));
        let mut jpeg_quality = None;
        loop {
            let max_texture = std::num::NonZeroU32::new(side as u32);
            let trial = self
                .trial(&mesh, &WriteSettings { max_texture, texture_format, jpeg_quality, ..self.settings.clone() })?;
            if trial.bytes <= self.limit || side <= LEAST_TEXTURE_SIDE || geometry >= self.limit {
                return Ok((trial, report));
            }
            let share = (self.limit - geometry) / (trial.bytes - geometry);
            // Lowering the quality halves the bytes.
            let share = if jpeg_quality.replace(USUAL_QUALITY).is_none() && texture_format == Some(TextureFormat::Jpeg)
            {
                2.0 * share
            } else {
                share
            };
            side = (side * AIM * share.min(1.0).sqrt()).floor().max(LEAST_TEXTURE_SIDE);
        }
    }

    fn with_baked_atlas(&self, mesh: &Mesh, warnings: &mut Warnings) -> Result<(Trial, Option<Simplification>)> {
        let context = &self.context;
        let original = OriginalSurface::new(mesh, context, warnings)?;
        let share_of_geometry = self.geometry_bytes(original.texels());
        let untextured = without_textures(mesh)?;
        let bake = |bare: &Mesh, report: Option<Simplification>, texels: f64| -> Result<_> {
            let error = report.map_or(0.0, |own| own.error);
            let baked = original.bake(bare, error, texels, self.settings.longest_texture_side(), context)?;
            let (trial, images) = self.baked_trial(&original, &baked, USUAL_QUALITY)?;
            Ok((baked, trial, images))
        };
        let mut growth = UNWRAPPING_GROWTH;
        let mut tries = 0;
        let (bare, report, mut texels, mut attempt) = loop {
            let mut own_warnings = Warnings::default();
            let most = TextureUse::most_triangles(context);
            let (bare, report, geometry) =
                self.simplified_to(&untextured, share_of_geometry / growth, most, &mut own_warnings)?;
            let bare = bare.subdivided(Shape::Face, context)?;
            let texels = ((self.limit - growth * geometry) / self.bytes_per_texel()).clamp(1.0, original.texels());
            let attempt = bake(&bare, report, texels)?;
            let unwrapped = attempt.1.bytes - attempt.2;
            tries += 1;
            // A rough surface needs many charts, and so grows by more than was planned.
            if self.limit - unwrapped >= LEAST_TEXTURE_ROOM * (self.limit - share_of_geometry) || tries == MOST_PLANS {
                warnings.absorb(&mut own_warnings, 0);
                break (bare, report, texels, attempt);
            }
            growth = (unwrapped / geometry).max(growth) / AIM;
        };
        tries = 0;
        loop {
            let (baked, trial, images) = attempt;
            let share = (self.limit - (trial.bytes - images)) / images;
            tries += 1;
            let is_near = match self.settings.texture_format {
                Some(TextureFormat::Png) => (1.0..1.15).contains(&share),
                _ => (0.85..1.25).contains(&share),
            };
            let cannot_grow = share >= 1.0 && (texels >= original.texels() || tries >= 3);
            if is_near || cannot_grow || texels <= 1.0 || tries == MOST_TRIES {
                let trial = self.at_best_quality(&original, &baked, trial)?;
                if trial.bytes <= self.limit || texels <= 1.0 || tries == MOST_TRIES {
                    return Ok((trial, report));
                }
            }
            // Gutters do not shrink with the texels, so a small atlas needs larger steps.
            let step = if share < 1.0 { (AIM * share).max(0.1).powi(tries.div_ceil(2) as i32) } else { AIM * share };
            texels = (texels * step).clamp(1.0, original.texels());
            attempt = bake(&bare, report, texels)?;
        }
    }

    /// Also returns the bytes of the images.
    fn baked_trial(&self, original: &OriginalSurface, baked: &BakedSurface, jpeg_quality: u8) -> Result<(Trial, f64)> {
        let encoding = ImageEncoding { jpeg_quality, ..self.settings.image_encoding(ImageKind::Jpeg) };
        let (mesh, images) = original.textured(baked, encoding, &self.context)?;
        let settings = WriteSettings { texture_format: None, max_texture: None, ..self.settings.clone() };
        Ok((self.trial(&mesh, &settings)?, images as f64))
    }

    /// Finds the highest JPEG quality that fits, by bisection. `usual` is the trial at the usual quality.
    fn at_best_quality(&self, original: &OriginalSurface, baked: &BakedSurface, usual: Trial) -> Result<Trial> {
        if self.settings.texture_format == Some(TextureFormat::Png) {
            return Ok(usual);
        }
        let (mut low, mut high) = if usual.bytes <= self.limit {
            (USUAL_QUALITY + 1, *QUALITIES.end())
        } else {
            (*QUALITIES.start(), USUAL_QUALITY - 1)
        };
        let mut best = usual;
        while low <= high {
            let quality = low.midpoint(high);
            let (trial, _) = self.baked_trial(original, baked, quality)?;
            if trial.bytes <= self.limit {
                (best, low) = (trial, quality + 1);
            } else {
                high = quality - 1;
            }
        }
        Ok(best)
    }
}
