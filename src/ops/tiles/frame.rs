//! The frame of a tileset: where its centre is, and how the mesh's positions come into it.
//!
//! With a coordinate system, the frame points east, north and up from the middle of the mesh. A map grid is turned,
//! scaled and flattened against that, so every position is projected on its own.

use proj4rs::Proj;
use proj4rs::adaptors::transform_xyz;

use super::interpolation::ProjectionGrid;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::printable;
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::far::bounds_of_bulk;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::ArrayId;
use crate::mesh::{Bounds, Crs, Mesh, Precision};
use crate::ops::spill::{PIECE, map_rows, read_positions};
use crate::ops::vector::{Vector, add, dot, narrow, sub, unit};

/// The equator's radius and the flattening of WGS 84.
const RADIUS: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;

const UNKNOWN_DATUM: &str = "objrush does not know how its datum lies to WGS 84";

/// Three axes and a point.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub axes: [Vector; 3],
    pub origin: Vector,
}

impl Frame {
    /// East, north and up at a place on the ellipsoid, in Earth-centred coordinates. The angles are in radians.
    fn on_globe([longitude, latitude, height]: Vector) -> Self {
        let ((sin_lon, cos_lon), (sin_lat, cos_lat)) = (longitude.sin_cos(), latitude.sin_cos());
        let squared_eccentricity = FLATTENING * (2.0 - FLATTENING);
        let radius = RADIUS / (1.0 - squared_eccentricity * sin_lat * sin_lat).sqrt();
        let across = (radius + height) * cos_lat;
        Self {
            axes: [
                [-sin_lon, cos_lon, 0.0],
                [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat],
                [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat],
            ],
            origin: [across * cos_lon, across * sin_lon, (radius * (1.0 - squared_eccentricity) + height) * sin_lat],
        }
    }

    fn to_local(self, point: Vector) -> Vector {
        let offset = sub(point, self.origin);
        self.axes.map(|axis| dot(axis, offset))
    }

    fn to_outer(self, point: Vector) -> Vector {
        add(self.origin, combined(self.axes, point))
    }
}

fn combined(axes: [Vector; 3], weights: Vector) -> Vector {
    [0, 1, 2].map(|part| dot(axes.map(|axis| axis[part]), weights))
}

/// Takes true coordinates to Earth-centred ones.
enum Projection {
    /// They are east, north and up from a place.
    Tangent(Frame),
    Proj {
        source: Box<Proj>,
        wgs84: Box<Proj>,
        radians_per_angle: f64,
        metres_per_height: f64,
        height_offset: f64,
    },
}

impl Projection {
    fn new(crs: &Crs, height_offset: f64) -> Result<Self> {
        if let Some([latitude, longitude]) = crs.enu_centre() {
            return Ok(Self::Tangent(Frame::on_globe([longitude.to_radians(), latitude.to_radians(), height_offset])));
        }
        let definition = match (crs.registered_proj_string(), crs.horizontal_wkt()) {
            (Some(registered), _) => with_known_datum(crs, registered.to_owned())?,
            (None, Some(wkt)) => proj_string_of(crs, &wkt)?,
            (None, None) if crs.epsg().is_some() => {
                return Err(unusable(crs, "objrush has no definition of that code"));
            }
            (None, None) => crs.as_str().to_owned(),
        };
        let source = Proj::from_proj_string(&definition).map_err(|error| unusable(crs, error))?;
        let wgs84 = Proj::from_proj_string("+proj=longlat +datum=WGS84").map_err(|error| unusable(crs, error))?;
        // A system that names no unit for its heights has them in that of its grid.
        let of_grid = if source.is_latlong() { 1.0 } else { source.to_meter() };
        let stated = crs.metres_per_height().or(definition.contains("+vunits").then(|| source.vto_meter()));
        Ok(Self::Proj {
            source: source.into(),
            wgs84: wgs84.into(),
            radians_per_angle: crs.radians_per_angle(),
            metres_per_height: stated.unwrap_or(of_grid),
            height_offset,
        })
    }

    /// East, north and up at a point. `None` if the point is not on the globe.
    fn frame_at(&self, point: Vector) -> Option<Frame> {
        let (source, wgs84, radians_per_angle, metres_per_height, height_offset) = match self {
            Self::Tangent(frame) => return Some(Frame { origin: frame.to_outer(point), ..*frame }),
            Self::Proj { source, wgs84, radians_per_angle, metres_per_height, height_offset } => {
                (source, wgs84, radians_per_angle, metres_per_height, height_offset)
            }
        };
        let [x, y, z] = point;
        let [x, y] = if source.is_latlong() { [x * radians_per_angle, y * radians_per_angle] } else { [x, y] };
        let (longitude, latitude, height) =
            transform_xyz(source, wgs84, x, y, if source.is_geocent() { z } else { 0.0 }).ok()?;
        // A change of datum would move the height too, by tens of metres. But a map's heights are not above its
        // ellipsoid, so they stay as they are.
        let height = if source.is_geocent() { height } else { z * metres_per_height };
        let place = [longitude, latitude, height + height_offset];
        (is_finite(place) && latitude.abs() <= std::f64::consts::FRAC_PI_2).then(|| Frame::on_globe(place))
    }
}

fn proj_string_of(crs: &Crs, wkt: &str) -> Result<String> {
    if !crs.has_usual_angles() {
        return Err(unusable(crs, "its angles are not degrees from Greenwich"));
    }
    let definition = proj4wkt::wkt_to_projstring(wkt).map_err(|error| unusable(crs, error))?;
    if wkt.contains("TOWGS84[") {
        return Ok(definition);
    }
    let datum = crs.datum_parameters().ok_or_else(|| unusable(crs, UNKNOWN_DATUM))?;
    let own = definition.split(' ').filter(|word| !word.starts_with("+towgs84="));
    with_known_datum(crs, own.chain([datum.as_str()]).collect::<Vec<_>>().join(" "))
}

/// Refuses a datum that has neither a shift nor the ellipsoid of the satellite systems. It would put the mesh hundreds
/// of metres from its place.
fn with_known_datum(crs: &Crs, definition: String) -> Result<String> {
    let signs = ["+towgs84=", "+datum=", "+nadgrids=", "+ellps=GRS80", "+ellps=WGS84", "+a=6378137"];
    if signs.iter().any(|sign| definition.contains(sign)) { Ok(definition) } else { Err(unusable(crs, UNKNOWN_DATUM)) }
}

fn unusable(crs: &Crs, cause: impl std::fmt::Display) -> Error {
    let [title, cause] = [crs.title(), cause.to_string()].map(|text| printable(text.as_bytes()));
    let error = Error::new(ErrorKind::Unsupported, format!("{title} cannot be projected to the globe: {cause}"));
    error
        .with_help("name the system by its EPSG code, or by a PROJ string with +towgs84 and no grid file")
        .suggesting(&["crs"])
}

/// The centre of the mesh's bounds, unless stray positions pull that away from all the others.
fn centre_of(mesh: &Mesh, bounds: Bounds) -> Vector {
    let middle = |[low, high]: Bounds| [0, 1, 2].map(|axis| low[axis].midpoint(high[axis]));
    let bulk = bounds_of_bulk(mesh).unwrap_or(bounds);
    let (offset, diagonal) = (sub(middle(bounds), middle(bulk)), sub(bulk[1], bulk[0]));
    middle(if dot(offset, offset) > dot(diagonal, diagonal) { bulk } else { bounds })
}

/// The mesh with its positions and normals in a frame at its centre, and that frame. Without a coordinate system, the
/// frame only shifts.
pub(crate) fn in_own_frame(mesh: &Mesh, height_offset: f64, context: &Context) -> Result<(Mesh, Frame)> {
    let [low, high] = mesh.bounds_with(context)?.unwrap_or_default();
    let origin = mesh.origin().unwrap_or_default();
    let centre = add(centre_of(mesh, [low, high]), origin);
    let mut moved = Mesh { unverified: None, ..mesh.clone() };
    moved.encoding.origin = None;
    moved.encoding.precision = Precision::F64;
    let count = mesh.positions().len();
    let map_positions = |convert: &(dyn Fn(Vector) -> Result<Vector> + Sync)| {
        context.array(24 * count, blocks(count, PIECE), |rows| {
            let mut positions = read_positions(mesh, rows);
            for position in positions.iter_mut().filter(|position| is_finite(**position)) {
                *position = convert(*position)?;
            }
            Ok(positions)
        })
    };
    let Some(crs) = mesh.crs() else {
        // A mesh that lies around 0 keeps its coordinates bit for bit.
        let [low, high] = bounds_of_bulk(mesh).unwrap_or_default();
        let side = (0..3).map(|axis| high[axis] - low[axis]).fold(1e-6, f64::max);
        let step = 10f64.powf(side.log10().ceil());
        let frame_origin = centre.map(|own| (own / step).trunc() * step + 0.0);
        let shift = sub(origin, frame_origin);
        moved.arrays[ArrayId::Positions] = map_positions(&|own| Ok(add(own, shift)))?;
        return Ok((moved, Frame { axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], origin: frame_origin }));
    };
    let projection = Projection::new(crs, height_offset)?;
    let frame_at = |point: Vector| {
        projection.frame_at(point).ok_or_else(|| {
            let message =
                format!("the position {point:?} is not on the globe in {}", printable(crs.title().as_bytes()));
            Error::invalid(message).with_help("check the coordinate system").suggesting(&["crs"])
        })
    };
    let frame = frame_at(centre)?;
    let to_local = |point: Vector| Ok(frame.to_local(frame_at(point)?.origin));
    let exact = |position: Vector| to_local(add(position, origin));
    let grid = ProjectionGrid::new([low, high], count, &|position| exact(position).ok());
    moved.arrays[ArrayId::Positions] = match grid {
        Some(grid) => map_positions(&|position| Ok(grid.at(position)))?,
        None => map_positions(&exact)?,
    };
    if !mesh.normals().is_empty() {
        // The directions of the mesh's axes at its centre serve for all normals.
        let direction = |axis: usize| {
            let mut point = centre;
            point[axis] += 1e-3;
            to_local(point).map(|own| unit(own).unwrap_or_default())
        };
        let axes = [direction(0)?, direction(1)?, direction(2)?];
        let turned = |normal: [f32; 3]| narrow(combined(axes, normal.map(f64::from)));
        moved.arrays[ArrayId::Normals] = map_rows(&mesh.arrays[ArrayId::Normals], context, turned)?;
    }
    Ok((moved, frame))
}
