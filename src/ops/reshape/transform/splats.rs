//! Transforms the properties of Gaussian splats, as the PLY files of 3D Gaussian splatting name them.
//!
//! `scale_*` are the logarithms of a splat's sizes, and `rot_*` is a quaternion with its real part first. `f_rest_*` are
//! spherical harmonics from degree 1 on: all of red, then of green, then of blue.

use super::affine::{Affine, IDENTITY, Matrix3, determinant};
use super::harmonics;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::{DataType, Mesh};
use crate::ops::spill::{PIECE, read};

fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("cannot transform these Gaussian splats: {cause}"))
}

/// The indices in `mesh.properties` of the properties `{prefix}0`, `{prefix}1` and so on.
fn numbered(mesh: &Mesh, prefix: &str) -> Vec<usize> {
    let place = |number: usize| {
        let name = format!("{prefix}{number}");
        mesh.properties.iter().position(|own| own.owner == Owner::Position && *own.name == name)
    };
    (0..).map_while(place).collect()
}

pub(super) fn transform(mesh: &mut Mesh, affine: &Affine, context: &Context) -> Result<()> {
    let [sizes, rotation, coefficients] = ["scale_", "rot_", "f_rest_"].map(|prefix| numbered(mesh, prefix));
    // Any number of sizes is accepted, since flat splats have only two.
    if sizes.is_empty() || rotation.len() != 4 {
        return Ok(());
    }
    let (scale, turn) = affine.as_similarity().ok_or_else(|| {
        refusal("the matrix shears or scales the axes unequally")
            .with_help("splats can be moved, rotated, mirrored and scaled by one factor")
    })?;
    if scale != 1.0 {
        for &size in &sizes {
            combine(mesh, &[size], &[[1.0]], scale.ln(), context)?;
        }
    }
    if turn == IDENTITY {
        return Ok(());
    }
    let [w, x, y, z] = quaternion(turn);
    combine(mesh, &rotation, &[[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]], 0.0, context)?;

    let per_channel = coefficients.len() / 3;
    let degrees = (per_channel + 1).isqrt();
    if coefficients.len() != 3 * (degrees * degrees - 1) {
        return Err(refusal(&format!(
            "{} `f_rest` values do not make complete degrees of spherical harmonics",
            coefficients.len()
        )));
    }
    for degree in 1..degrees {
        let weights = harmonics::rotation(degree, &turn);
        for channel in coefficients.chunks(per_channel) {
            combine(mesh, &channel[degree * degree - 1..][..2 * degree + 1], &weights, 0.0, context)?;
        }
    }
    Ok(())
}

/// The rotation that has the same effect on an ellipsoid as `turn`. An ellipsoid is symmetric about its centre, so a
/// matrix that mirrors can be negated to make it a rotation.
fn quaternion(turn: Matrix3) -> [f64; 4] {
    let sign = determinant(turn).signum();
    let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = turn.map(|row| row.map(|entry| entry * sign));
    // Each row is the quaternion multiplied by four times one of its components. The row of the largest component is
    // the most accurate.
    let multiples = [
        [1.0 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1.0 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1.0 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1.0 - xx - yy + zz],
    ];
    let largest = (1..4).fold(0, |best, own| if multiples[own][own] > multiples[best][best] { own } else { best });
    let length = multiples[largest].into_iter().fold(0.0, f64::hypot);
    multiples[largest].map(|part| part / length)
}

/// Replaces the properties at `places` with linear combinations of them all. Each has its row of `weights`, and
/// `offset` is added.
fn combine(
    mesh: &mut Mesh,
    places: &[usize],
    weights: &[impl AsRef<[f64]>],
    offset: f64,
    context: &Context,
) -> Result<()> {
    let old: Vec<PropertyArray> = places.iter().map(|&place| mesh.properties[place].clone()).collect();
    if let Some(packed) = old.iter().find(|own| !matches!(own.data_type, DataType::F32 | DataType::F64)) {
        return Err(refusal(&format!("{} is quantised to integers", quoted(packed.name.as_bytes()))));
    }
    let count = mesh.positions().len();
    for (&place, weights) in places.iter().zip(weights) {
        let property = &mut mesh.properties[place];
        property.bytes = weighted_sum(&old, weights.as_ref(), offset, count, property.data_type, context)?;
    }
    Ok(())
}

fn weighted_sum(
    terms: &[PropertyArray],
    weights: &[f64],
    offset: f64,
    count: usize,
    data_type: DataType,
    context: &Context,
) -> Result<Bytes> {
    let sums = |rows: std::ops::Range<usize>| {
        let mut sums = vec![offset; rows.len()];
        for (term, &weight) in terms.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            let values = if term.data_type == DataType::F32 {
                read::<f32>(&term.bytes, rows.clone()).into_iter().map(f64::from).collect()
            } else {
                read::<f64>(&term.bytes, rows.clone())
            };
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += weight * value;
            }
        }
        sums
    };
    let pieces = blocks(count, PIECE);
    if data_type == DataType::F32 {
        context.array(4 * count, pieces, |rows| Ok(sums(rows).into_iter().map(|sum| sum as f32).collect()))
    } else {
        context.array(8 * count, pieces, |rows| Ok(sums(rows)))
    }
}
