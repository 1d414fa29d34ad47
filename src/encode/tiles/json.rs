//! The JSON files of a tileset.

use serde::Serialize;

use super::TILE_FOLDER;
use crate::diagnostics::error::Result;
use crate::mesh::far::largest_coordinate;
use crate::ops::tiles::Tile;
use crate::ops::tiles::frame::Frame;
use crate::ops::vector::{dot, sub};

/// A tree of more tiles than this continues in further files, so that a viewer can start after a small download.
const MOST_TILES_IN_FILE: usize = 400;
/// The levels that such a file has below its root.
const LEVELS_IN_FILE: usize = 3;
/// A box grows by this share of its coordinates, which covers their rounding to f32.
const ROUNDING_SHARE: f64 = 1e-6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TilesetJson {
    asset: AssetJson,
    geometric_error: f64,
    root: TileJson,
}

#[derive(Serialize)]
struct AssetJson {
    version: &'static str,
    generator: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TileJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<[f64; 16]>,
    bounding_volume: VolumeJson,
    geometric_error: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    refine: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<ContentJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<TileJson>,
}

#[derive(Serialize)]
struct VolumeJson {
    #[serde(rename = "box")]
    centre_and_half_axes: [f64; 12],
}

#[derive(Serialize)]
struct ContentJson {
    uri: String,
}

type WriteFile<'a> = &'a mut dyn FnMut(&str, &[u8]) -> Result<()>;

/// Returns the main file, and hands any further ones to `write`. Positions may have been rounded to `step`.
pub(super) fn tilesets(root: &Tile, frame: &Frame, step: f64, write: WriteFile) -> Result<Vec<u8>> {
    let columns = [frame.axes[0], frame.axes[1], frame.axes[2], frame.origin];
    let transform: [f64; 16] =
        std::array::from_fn(|at| columns[at / 4].get(at % 4).map_or(f64::from(at == 15), |own| own + 0.0));
    let is_identity = (0..16).all(|at| transform[at] == f64::from(at % 5 == 0));
    let margin = step + ROUNDING_SHARE * largest_coordinate(root.bounds).max(1e-6);
    let diagonal = sub(root.bounds[1], root.bounds[0]);
    // The error of showing nothing. With it, the model shows as soon as it covers a pixel.
    let error = (16.0 * dot(diagonal, diagonal).sqrt()).max(2.0 * root.error).max(1.0);
    Describer { margin, write }.file(root, (!is_identity).then_some(transform), error, &format!("{TILE_FOLDER}/"))
}

fn count(tile: &Tile) -> usize {
    1 + tile.children.iter().map(count).sum::<usize>()
}

struct Describer<'a> {
    margin: f64,
    write: WriteFile<'a>,
}

impl Describer<'_> {
    /// `prefix` leads from the file to the folder of the tiles.
    fn file(
        &mut self,
        root: &Tile,
        transform: Option<[f64; 16]>,
        geometric_error: f64,
        prefix: &str,
    ) -> Result<Vec<u8>> {
        let levels = if count(root) > MOST_TILES_IN_FILE { LEVELS_IN_FILE } else { usize::MAX };
        let root = TileJson { transform, refine: Some("REPLACE"), ..self.tile(root, levels, prefix)? };
        let tileset = TilesetJson { asset: AssetJson { version: "1.1", generator: "objrush" }, geometric_error, root };
        Ok(serde_json::to_vec(&tileset).expect("its keys are strings"))
    }

    /// A tile that has children `levels` below this one moves to a file of its own.
    fn tile(&mut self, tile: &Tile, levels: usize, prefix: &str) -> Result<TileJson> {
        let [low, high] = tile.bounds;
        let [x, y, z] = [0, 1, 2].map(|axis| low[axis].midpoint(high[axis]));
        let [width, depth, height] = sub(high, low).map(|side| side / 2.0 + self.margin);
        let content = |extension: &str| Some(ContentJson { uri: format!("{prefix}{}.{extension}", tile.name) });
        let mut described = TileJson {
            transform: None,
            bounding_volume: VolumeJson {
                centre_and_half_axes: [x, y, z, width, 0.0, 0.0, 0.0, depth, 0.0, 0.0, 0.0, height],
            },
            geometric_error: tile.error,
            refine: None,
            content: if tile.has_content { content("glb") } else { None },
            children: Vec::new(),
        };
        if levels == 0 && !tile.children.is_empty() {
            let file = self.file(tile, None, tile.error, "")?;
            (self.write)(&format!("{TILE_FOLDER}/{}.json", tile.name), &file)?;
            described.content = content("json");
            return Ok(described);
        }
        for child in &tile.children {
            described.children.push(self.tile(child, levels - 1, prefix)?);
        }
        Ok(described)
    }
}
