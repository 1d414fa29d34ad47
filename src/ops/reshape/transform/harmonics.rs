//! Rotates real spherical harmonics of any degree.
//!
//! The basis is that of 3D Gaussian splatting: orders run from −degree to degree, and odd orders are negated, so that
//! degree 1 is (−y, z, −x).

use std::f64::consts::{PI, SQRT_2, TAU};

use super::affine::{Matrix3, times};
use crate::ops::vector::Vector;

/// The harmonics of one degree in a unit direction.
fn basis(degree: usize, [x, y, z]: Vector) -> Vec<f64> {
    let mut values = vec![0.0; 2 * degree + 1];
    // The real and imaginary parts of (x + iy) to the power of the order.
    let (mut cosine, mut sine) = (1.0, 0.0);
    // The normalised Legendre polynomial whose degree equals its order.
    let mut diagonal = (0.25 / PI).sqrt();
    for order in 0..=degree {
        let m = order as f64;
        let factor = |l: f64| ((4.0 * l * l - 1.0) / (l * l - m * m)).sqrt();
        let (mut earlier, mut legendre) = (0.0, diagonal);
        for l in (order + 1..=degree).map(|l| l as f64) {
            (earlier, legendre) = (legendre / factor(l), factor(l) * (z * legendre - earlier));
        }
        if order == 0 {
            values[degree] = legendre;
        } else {
            values[degree + order] = SQRT_2 * legendre * cosine;
            values[degree - order] = SQRT_2 * legendre * sine;
        }
        (cosine, sine) = (cosine * x - sine * y, sine * x + cosine * y);
        diagonal *= -((2.0 * m + 3.0) / (2.0 * m + 2.0)).sqrt();
    }
    values
}

/// Directions with weights, whose sum integrates any polynomial of degree below `count` over the sphere exactly:
/// Fejér's first rule from pole to pole, and even steps around the axis.
fn quadrature(count: usize) -> Vec<(Vector, f64)> {
    let steps = count as f64;
    let mut nodes = Vec::new();
    for ring in 0..count {
        let polar = (ring as f64 + 0.5) * PI / steps;
        let series: f64 =
            (1..=count / 2).map(|j| j as f64).map(|j| (2.0 * j * polar).cos() / (4.0 * j * j - 1.0)).sum();
        let weight = 2.0 / steps * (1.0 - 2.0 * series) * TAU / steps;
        for step in 0..count {
            let (sine, cosine) = (step as f64 * TAU / steps).sin_cos();
            nodes.push(([polar.sin() * cosine, polar.sin() * sine, polar.cos()], weight));
        }
    }
    nodes
}

/// The matrix that rotates the coefficients of one degree: each row has the weights of the old coefficients in a new
/// one. `turn` is orthogonal, and may mirror.
///
/// The new function must have the old one's value in the rotated direction, so each weight is the integral of a product
/// of two harmonics.
pub(super) fn rotation(degree: usize, turn: &Matrix3) -> Vec<Vec<f64>> {
    let size = 2 * degree + 1;
    let mut rows = vec![vec![0.0; size]; size];
    for (direction, weight) in quadrature(size) {
        let old = basis(degree, direction);
        for (row, new) in rows.iter_mut().zip(basis(degree, times(turn, direction))) {
            for (entry, old) in row.iter_mut().zip(&old) {
                *entry += weight * new * old;
            }
        }
    }
    // A quarter turn has many zero weights, which rounding hides. Each exact zero saves reading a whole array.
    for entry in rows.iter_mut().flatten() {
        if entry.abs() < 1e-12 {
            *entry = 0.0;
        }
    }
    rows
}
