//! Estimates the squared error of a collapse, from quadrics of the shape, the borders and the attributes.

use hashbrown::HashMap;

use super::distance::TriangleFrame;
use super::face_values::contrast;
use super::patch::{Patch, VertexFormat};
use super::quadric::{Gradient, Quadric};
use super::topology::{Corner, Topology, hash_index};
use crate::ops::vector::{Vector, add, cross, dot, sub, triangle_normal, unit};

/// Converts attribute error to distance: a change of 1 over an edge counts as moving by this share of the edge's
/// length.
const NORMAL_WEIGHT: f64 = 0.5;
const COLOR_WEIGHT: f64 = 1.0;
/// A texture that slides over the surface counts as the surface moving by this share of that distance.
const SLIP_WEIGHT: f64 = 0.2;
/// Caps the weight of texture coordinates, relative to the largest of them. Beyond it their rounding would count as
/// error.
const MOST_TEXCOORD_WEIGHT: f64 = 50.0;
/// The weights of edge quadrics, which keep borders, seams and edges between face colours from moving sideways. A
/// triangle's plane has a weight of about 1.
const BORDER_WEIGHT: f64 = 10.0;
const SEAM_WEIGHT: f64 = 1.0;
const CONTRAST_WEIGHT: f64 = 4.0;
/// This share of an edge's squared length counts as error, so that on a plane the short edges go first.
const LENGTH_WEIGHT: f64 = 1e-13;

pub(super) struct Estimator<'a> {
    patch: &'a Patch,
    format: &'a VertexFormat,
    /// For each node, the quadric of its triangles' planes and its edges.
    shapes: Vec<Quadric>,
    /// For each vertex, the quadric of its attributes. It is empty if there are none.
    attributes: Vec<Quadric>,
    /// For each vertex, one entry for each attribute.
    gradients: Vec<Gradient>,
    /// The weight of each attribute, where every component counts as an attribute.
    weights: Vec<f64>,
}

impl<'a> Estimator<'a> {
    pub fn new(patch: &'a Patch, format: &'a VertexFormat, topology: &Topology) -> Self {
        let mut weights = Vec::new();
        if !format.texcoord.is_empty() {
            weights.extend([texcoord_weight(patch, format); 2]);
        }
        weights.extend(format.normal.clone().map(|_| NORMAL_WEIGHT).chain(format.color.clone().map(|_| COLOR_WEIGHT)));
        let count = topology.nodes.len();
        let mut estimator = Self {
            patch,
            format,
            shapes: vec![Quadric::default(); count],
            attributes: vec![Quadric::default(); if weights.is_empty() { 0 } else { count }],
            gradients: vec![Gradient::default(); count * weights.len()],
            weights,
        };
        for (triangle, nodes) in topology.triangles() {
            let corners = topology.positions(nodes);
            let normal = triangle_normal(corners);
            let square = dot(normal, normal);
            if !square.is_normal() {
                continue;
            }
            // Weighting by the square root of the area preserves small features better than weighting by the area.
            let mut plane = Quadric::default();
            plane.weight = square.sqrt().sqrt();
            plane.add_square(normal, plane.weight / square);
            for node in nodes {
                estimator.shapes[node as usize].add_centred(&plane);
            }
            if !estimator.weights.is_empty() {
                estimator.add_attributes(topology.vertices(triangle), corners, square.sqrt() / 2.0);
            }
        }
        estimator.add_edge_quadrics(topology);
        estimator
    }

    /// The weighted change of one attribute between two vertices.
    #[inline]
    fn change(&self, [from, to]: [u32; 2], attribute: usize) -> f64 {
        let value = |vertex: u32| {
            let word = vertex as usize * self.format.width + self.format.values.start + attribute;
            f64::from(f32::from_bits(self.patch.vertices[word]))
        };
        (value(to) - value(from)) * self.weights[attribute]
    }

    fn add_attributes(&mut self, [a, b, c]: [u32; 3], corners: [Vector; 3], area: f64) {
        let [to_b, to_c] = TriangleFrame::new(corners).gradients;
        if to_b[0].is_nan() {
            return;
        }
        let mut quadric = Quadric::default();
        quadric.weight = area;
        for attribute in 0..self.weights.len() {
            let changes = [self.change([a, b], attribute), self.change([a, c], attribute)];
            let slope = [0, 1, 2].map(|axis| to_b[axis] * changes[0] + to_c[axis] * changes[1]);
            quadric.add_square(slope, area);
            for vertex in [a, b, c] {
                let gradient = &mut self.gradients[vertex as usize * self.weights.len() + attribute];
                gradient.slope = add(gradient.slope, slope.map(|own| own * area));
            }
        }
        for vertex in [a, b, c] {
            self.attributes[vertex as usize].add(&quadric);
        }
    }

    /// Adds edge quadrics for borders, for seams, and for edges between faces of different colours or categories.
    fn add_edge_quadrics(&mut self, topology: &Topology) {
        let mut is_candidate = topology.is_border.clone();
        if self.format.has_face_borders {
            is_candidate.fill(true);
        } else if self.format.has_wedges {
            // As in `Topology::find_borders`, the hashes of a vertex's neighbours cancel unless a seam runs through it.
            let mut sums = vec![0; is_candidate.len()];
            for [a, b, c] in topology.triangles().map(|(triangle, _)| topology.vertices(triangle)) {
                for [own, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
                    sums[own as usize] ^= hash_index(next) ^ hash_index(previous);
                }
            }
            for (sum, &node) in sums.into_iter().zip(&topology.node_of) {
                is_candidate[node as usize] |= sum != 0;
            }
        }
        let sides = || {
            let all = topology.triangles().flat_map(|(triangle, [a, b, c])| {
                [(triangle, [a, b, c]), (triangle, [b, c, a]), (triangle, [c, a, b])]
            });
            all.filter(|(_, [a, b, _])| is_candidate[*a as usize] && is_candidate[*b as usize])
        };
        if !is_candidate.iter().zip(&topology.is_locked).any(|(&is_candidate, &is_locked)| is_candidate && !is_locked) {
            return;
        }
        let mut unpaired = HashMap::new();
        for (triangle, nodes @ [a, b, _]) in sides() {
            let Some(other) = unpaired.remove(&[a.min(b), a.max(b)]) else {
                unpaired.insert([a.min(b), a.max(b)], triangle);
                continue;
            };
            let wedge = |triangle: u32, node: u32| {
                let vertices = topology.vertices(triangle);
                vertices.into_iter().find(|&own| topology.node_of[own as usize] == node).unwrap_or(node)
            };
            let mut weight = 0.0;
            if [a, b].iter().any(|&node| !self.is_same_side(wedge(triangle, node), wedge(other, node))) {
                weight += SEAM_WEIGHT;
            }
            if self.format.has_face_borders {
                weight += CONTRAST_WEIGHT
                    * contrast(self.patch.face(triangle, self.format), self.patch.face(other, self.format));
            }
            self.add_edge_quadric(topology, nodes, weight);
        }
        // The edges left in the map are borders. The map's order varies from run to run, which would change the
        // rounding of the sums, so they are visited in triangle order.
        for (triangle, nodes @ [a, b, _]) in sides() {
            if unpaired.get(&[a.min(b), a.max(b)]) == Some(&triangle) {
                self.add_edge_quadric(topology, nodes, BORDER_WEIGHT);
            }
        }
    }

    /// Adds the squared distance from the edge between a triangle's first two nodes to the quadrics of both.
    fn add_edge_quadric(&mut self, topology: &Topology, nodes: [u32; 3], weight: f64) {
        let corners = topology.positions(nodes);
        let edge = sub(corners[1], corners[0]);
        let normal = triangle_normal(corners);
        let Some((normal, across)) = unit(normal).zip(unit(cross(edge, normal))) else { return };
        let mut line = Quadric::default();
        line.weight = weight * dot(edge, edge).sqrt();
        line.add_square(across, line.weight);
        line.add_square(normal, line.weight);
        self.shapes[nodes[0] as usize].add(&line);
        self.shapes[nodes[1] as usize].add(&line);
    }

    /// Whether two wedges of a node are on the same side of every seam. A change of normal or colour is not a seam, so
    /// a collapse may cross it at a cost.
    fn is_same_side(&self, one: u32, other: u32) -> bool {
        let words = |vertex| &self.patch.vertex(vertex, self.format)[self.format.class..self.format.texcoord.end];
        one == other || words(one) == words(other)
    }

    /// Returns a function that gives the geometric error of moving a node by an offset.
    #[inline]
    pub fn shape_errors(&self, node: u32) -> impl Fn(Vector) -> f64 + use<> {
        let quadric = self.shapes[node as usize];
        let scale = 1.0 / quadric.weight.max(f64::MIN_POSITIVE);
        move |offset| quadric.at(offset).abs() * scale + LENGTH_WEIGHT * dot(offset, offset)
    }

    /// The attribute error of replacing the first vertex of `pair` with the second, which lies at `offset`. It is
    /// capped at the area of the triangles affected.
    #[inline]
    pub fn attribute_error(&self, pair: [u32; 2], offset: Vector) -> f64 {
        let Some(quadric) = self.attributes.get(pair[0] as usize) else { return 0.0 };
        let gradients = &self.gradients[pair[0] as usize * self.weights.len()..][..self.weights.len()];
        let mut error = quadric.at(offset);
        for (attribute, gradient) in gradients.iter().enumerate() {
            error += quadric.change_error(gradient, offset, self.change(pair, attribute));
        }
        error.abs().min(quadric.weight)
    }

    /// Fills `pairs` with each wedge of `fan` and the wedge of `to` that would replace it. Returns false if the
    /// collapse would tear a seam.
    pub fn pair(
        &self,
        topology: &Topology,
        fan: &[Corner],
        to: u32,
        offset: Vector,
        pairs: &mut Vec<[u32; 2]>,
    ) -> bool {
        pairs.clear();
        for corner in fan.iter().filter(|corner| corner.touches(to)) {
            let wedges = topology.vertices(corner.triangle);
            let step = if corner.next == to { 1 } else { 2 };
            let [own, other] = [0, step].map(|step| wedges[(corner.index as usize + step) % 3]);
            match pairs.iter().find(|pair| pair[0] == own) {
                Some(pair) if !self.is_same_side(pair[1], other) => return false,
                Some(_) => {}
                None => pairs.push([own, other]),
            }
        }
        let on_the_edge = pairs.len();
        for corner in fan {
            let own = topology.vertices(corner.triangle)[corner.index as usize];
            if pairs.iter().all(|pair| pair[0] != own) {
                let choices = pairs[..on_the_edge].iter().filter(|pair| self.is_same_side(pair[0], own));
                let errors = choices.map(|pair| (self.attribute_error([own, pair[1]], offset), pair[1]));
                let Some((_, other)) = errors.min_by(|a, b| a.0.total_cmp(&b.0)) else { return false };
                pairs.push([own, other]);
            }
        }
        true
    }

    /// Adds the quadrics of `from` to those of `to` after a collapse.
    #[inline]
    pub fn merge(&mut self, from: u32, to: u32, offset: Vector, pairs: &[[u32; 2]]) {
        let moved = self.shapes[from as usize].moved(offset);
        self.shapes[to as usize].add(&moved);
        let count = self.weights.len();
        if count == 0 {
            return;
        }
        for &pair in pairs {
            let [from, to] = pair.map(|vertex| vertex as usize);
            let mut moved = self.attributes[from].moved(offset);
            for attribute in 0..count {
                let change = self.change(pair, attribute);
                let gradient = moved.move_attribute(&self.gradients[from * count + attribute], offset, change);
                let sum = &mut self.gradients[to * count + attribute];
                *sum = Gradient { slope: add(sum.slope, gradient.slope), residual: sum.residual + gradient.residual };
            }
            self.attributes[to].add(&moved);
        }
    }
}

/// The weight that turns a change of texture coordinate into the distance that the texture slides. Attribute errors
/// already scale with an edge's length in space, so this divides by a typical edge's length in the texture.
fn texcoord_weight(patch: &Patch, format: &VertexFormat) -> f64 {
    let texcoord = |vertex: u32| {
        [0, 1].map(|axis| f64::from(f32::from_bits(patch.vertex(vertex, format)[format.texcoord.start + axis])))
    };
    let mut area = 0.0;
    let mut largest = f64::MIN_POSITIVE;
    for triangle in patch.corners.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(texcoord);
        area += ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs();
        largest = largest.max(a[0].abs()).max(a[1].abs());
    }
    let edge = (area / patch.triangles() as f64).sqrt();
    if edge.is_normal() { (SLIP_WEIGHT / edge).min(MOST_TEXCOORD_WEIGHT / largest) } else { 0.0 }
}
