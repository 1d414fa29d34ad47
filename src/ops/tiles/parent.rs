//! Makes a tile that stands for its children.

use super::content::TileImage;
use super::{BuiltTile, LARGEST_TILE, TILE_POINTS, TILE_TEXELS, TILE_TRIANGLES, Tile, Tiler};
use crate::diagnostics::error::Result;
use crate::mesh::Bounds;
use crate::ops::atlas::bake::PageBaker;
use crate::ops::atlas::store::StoredTexture;
use crate::ops::atlas::unwrap::{mapped_to_pages, unwrapped};
use crate::ops::patches::{PatchVertex, SurfacePatch, WHITE, longest_axis, overlaps, union_of};
use crate::ops::reshape::simplify::simplified_patch;
use crate::ops::reshape::thin::spread_bits;
use crate::ops::vector::{Vector, add, narrow, triangle_normal, unit};

/// Viewers refine a tile when its error would cover this many pixels. So a detail that may cover `n` pixels counts as an
/// error of `REFINING_PIXELS / n` times its size.
const REFINING_PIXELS: f64 = 16.0;
const PIXELS_PER_TEXEL: f64 = 1.5;
/// For the furthest that any vertex is from the simplified surface. Most are much nearer.
const PIXELS_PER_DISTANCE: f64 = 3.0;
/// For the edges of a surface whose detail is in its vertex colours or its shading.
const PIXELS_PER_EDGE: f64 = 4.0;
const PIXELS_PER_POINT: f64 = 1.2;
/// A tile has at least this many times the error of its children, so that levels do not all switch at once.
const LEAST_ERROR_GROWTH: f64 = 1.3;
/// Simplifying stops at an estimated error of this share of the tile's size.
const MOST_ERROR_SHARE: f64 = 0.02;
/// Children with fewer triangles than this are joined as they are.
const FEW_TRIANGLES: usize = 4000;
const LEAST_TEXELS: f64 = 128.0 * 128.0;
const LONGEST_SIDE: usize = 2048;
/// A tile that is too large is tried this many times, each with half the detail. Failing that, it is left empty.
const MOST_TRIES: u32 = 3;
/// The bits of each coordinate in a point's Morton code.
const MORTON_BITS: u32 = 15;
/// Four children have at most twice [`TILE_POINTS`] each.
const INDEX_BITS: u32 = 64 - 3 * MORTON_BITS;
const _: () = assert!(8 * TILE_POINTS <= 1 << INDEX_BITS);

fn size_of_box(bounds: &Bounds) -> f64 {
    let axis = longest_axis(*bounds);
    bounds[1][axis] - bounds[0][axis]
}

/// Borders that lie this near to another tile stay where they are too: the tiles of a delivery need not meet exactly.
pub(super) fn seam_margin(bounds: &Bounds) -> f64 {
    1e-4 * size_of_box(bounds)
}

/// A child's surface, and the textures that it refers to.
type Source<'a> = (SurfacePatch, &'a [StoredTexture]);

/// A coarser form of some children.
struct Coarse {
    patch: SurfacePatch,
    images: Vec<TileImage>,
    /// How far it is from the children's surface.
    distance: f64,
    /// The geometric error of its texels, edges or points.
    detail_error: f64,
}

impl Tiler<'_> {
    /// `others` are the bounds of the pieces of the input around the children.
    pub(super) fn parent(&self, children: Vec<BuiltTile>, name: String, others: &[Bounds]) -> Result<BuiltTile> {
        let mut sources = Vec::new();
        for child in &children {
            sources.push((self.restore(child.patch)?, child.textures.as_deref().unwrap_or(&self.paints.textures)));
        }
        let bounds = union_of(children.iter().map(|child| Some(child.tile.bounds))).unwrap_or_default();
        let is_cloud = sources.iter().all(|(patch, _)| patch.triangles.is_empty());
        let mut tries = 0;
        let (coarse, textures, has_content) = loop {
            self.context.check_cancelled()?;
            let mut coarse = if is_cloud {
                thinned(&sources, &bounds, TILE_POINTS >> tries)
            } else {
                self.simplified(&sources, &bounds, others, tries)?
            };
            let textures = coarse
                .images
                .iter()
                .map(|image| self.paints.store.add(&image.pixels, true, None))
                .collect::<Result<_>>()?;
            let file = self.encode(&coarse.patch, std::mem::take(&mut coarse.images))?;
            let has_content = file.len() <= LARGEST_TILE && coarse.patch.elements() > 0;
            tries += 1;
            if has_content {
                self.writer.write(&name, &file)?;
            }
            if has_content || tries == MOST_TRIES {
                break (coarse, textures, has_content);
            }
        };
        let most = |of: fn(&BuiltTile) -> f64| children.iter().map(of).fold(0.0, f64::max);
        let distance = coarse.distance.hypot(most(|child| child.distance));
        let errors = [
            coarse.detail_error,
            distance * REFINING_PIXELS / PIXELS_PER_DISTANCE,
            LEAST_ERROR_GROWTH * most(|child| child.tile.error),
            // An empty tile must give way to its children as soon as it is seen, and none may have an error of 0.
            if has_content { 1e-6 * size_of_box(&bounds).max(1e-6) } else { REFINING_PIXELS * size_of_box(&bounds) },
        ];
        let patch = self.store(&coarse.patch)?;
        let children = children.into_iter().map(|child| child.tile).collect();
        let tile = Tile { name, bounds, error: errors.into_iter().fold(0.0, f64::max), has_content, children };
        Ok(BuiltTile { tile, patch, textures: Some(textures), distance })
    }

    /// The detail is halved `halvings` more times than usual.
    fn simplified(&self, sources: &[Source], bounds: &Bounds, others: &[Bounds], halvings: u32) -> Result<Coarse> {
        let is_textured = !self.paints.textures.is_empty();
        let mut joined = SurfacePatch::default();
        for (patch, _) in sources {
            joined.append(&patch.vertices, &patch.triangles);
        }
        let has_normals = joined.vertices.iter().any(|vertex| vertex.normal != [0.0; 3]);
        for vertex in &mut joined.vertices {
            let color = if is_textured { WHITE } else { vertex.color };
            *vertex = PatchVertex { position: vertex.position, normal: [0.0; 3], texcoord: [0.0; 2], color };
        }
        joined.weld(|vertex| *vertex);

        let count = joined.triangles.len();
        let goal = (count / 4).clamp(count.min(FEW_TRIANGLES), TILE_TRIANGLES) >> halvings;
        let margin = seam_margin(bounds);
        let is_shared = |point: Vector| others.iter().any(|other| overlaps(other, &[point; 2], margin));
        let most_error = MOST_ERROR_SHARE * size_of_box(bounds) * f64::from(1 << halvings);
        let (mut patch, distance) = simplified_patch(&joined, goal, most_error, &is_shared);
        drop(joined);
        if has_normals {
            add_smooth_normals(&mut patch);
        }
        let area = patch.area();
        if !is_textured || patch.triangles.is_empty() {
            let edge = if patch.triangles.len() < count {
                (2.0 * area / patch.triangles.len().max(1) as f64).sqrt()
            } else {
                0.0
            };
            return Ok(Coarse {
                patch,
                images: Vec::new(),
                distance,
                detail_error: edge * REFINING_PIXELS / PIXELS_PER_EDGE,
            });
        }

        let texels: f64 = sources.iter().map(|(patch, textures)| patch.textured_area(textures)[1]).sum();
        let texels = (texels / 4.0).clamp(LEAST_TEXELS, TILE_TEXELS as f64) / f64::from(1 << halvings);
        // A long thin tile would otherwise need many pages.
        let least_texel = size_of_box(bounds) / (2 * LONGEST_SIDE) as f64;
        let texel = (area / texels).sqrt().max(least_texel).max(f64::MIN_POSITIVE.sqrt());
        let pages = unwrapped(&patch, texel, LONGEST_SIDE.min(self.settings.longest_side), &self.context)?;
        let mut reader = self.paints.store.reader();
        let mut images = Vec::new();
        for page in &pages {
            let mut baker = PageBaker::new(page, &patch, distance)?;
            for (source, textures) in sources {
                baker.add(source, textures, &mut reader)?;
            }
            images.push(TileImage { pixels: baker.finish()?, clamps: true });
        }
        let detail_error = texel * REFINING_PIXELS / PIXELS_PER_TEXEL;
        Ok(Coarse { patch: mapped_to_pages(&patch, &pages), images, distance, detail_error })
    }
}

fn add_smooth_normals(patch: &mut SurfacePatch) {
    let mut sums = vec![[0.0; 3]; patch.vertices.len()];
    for triangle in &patch.triangles {
        let normal = triangle_normal(patch.positions(triangle));
        for corner in triangle.corners {
            sums[corner as usize] = add(sums[corner as usize], normal);
        }
    }
    for (vertex, sum) in patch.vertices.iter_mut().zip(sums) {
        vertex.normal = narrow(unit(sum).unwrap_or([0.0, 0.0, 1.0]));
    }
}

/// Keeps one point of each occupied cell of the finest grid that leaves at most `most` points.
fn thinned(sources: &[Source], bounds: &Bounds, most: usize) -> Coarse {
    let size = size_of_box(bounds).max(f64::MIN_POSITIVE);
    let scale = f64::from((1u32 << MORTON_BITS) - 1) / size;
    let code = |point: Vector| {
        let along = |axis: usize| spread_bits((((point[axis] - bounds[0][axis]) * scale) as u16).into()) as u64;
        along(0) << 2 | along(1) << 1 | along(2)
    };
    let points: Vec<&PatchVertex> = sources.iter().flat_map(|(patch, _)| &patch.vertices).collect();
    // One word for a point's code and its index sorts twice as fast as a pair.
    let mut sorted: Vec<u64> =
        points.iter().zip(0..).map(|(vertex, index)| code(vertex.position) << INDEX_BITS | index).collect();
    sorted.sort_unstable();
    // Two neighbours in this order are in different cells if their codes differ above the bits that are dropped.
    let mut differences = [0; 65];
    for pair in sorted.windows(2) {
        differences[64 - ((pair[0] ^ pair[1]) >> INDEX_BITS).leading_zeros() as usize] += 1;
    }
    let is_coarse_enough = |&bits: &u32| differences[bits as usize + 1..].iter().sum::<usize>() < most;
    let dropped = (0..3 * MORTON_BITS).find(is_coarse_enough).unwrap_or(3 * MORTON_BITS);
    let cells = sorted.chunk_by(|a, b| (a ^ b) >> INDEX_BITS >> dropped == 0);
    let vertices = cells.map(|cell| *points[(cell[cell.len() / 2] % (1 << INDEX_BITS)) as usize]).collect();
    let spacing = (f64::from(dropped) / 3.0).exp2() / scale;
    let patch = SurfacePatch { vertices, triangles: Vec::new() };
    Coarse { patch, images: Vec::new(), distance: 0.0, detail_error: spacing * REFINING_PIXELS / PIXELS_PER_POINT }
}
