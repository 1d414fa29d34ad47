//! Collapses the edges of one patch, the cheapest first. A collapse moves the node `from` onto its neighbour `to`.
//!
//! Quadrics estimate the cost. They average over an area and so overlook thin features such as a pole, which is why the
//! measured distances of the samples can raise the cost or forbid the collapse.

use super::estimate::Estimator;
use super::patch::{Patch, VertexFormat};
use super::queue::BucketQueue;
use super::samples::Samples;
use super::topology::{Corner, MOST_VALENCE, Topology};
use crate::ops::vector::{cross, dot, sub};

/// A measured distance is divided by this before it is compared with estimates, since it is a maximum and they are
/// means.
pub(super) const DISTANCE_PER_ESTIMATE: f64 = 3.0;
/// The cosine of the largest angle by which a collapse may rotate a triangle's normal.
const LEAST_COSINE: f64 = 0.25;
/// A collapse that changes the topology costs a multiple of its edge's length. The first applies at a border, as when a
/// hole closes. The second applies inside the surface, as when a handle is pinched shut.
const BORDER_PENALTY: f64 = 2.0;
const PINCH_PENALTY: f64 = 8.0;
/// The most neighbours that a node tries each time that it leaves the queue.
const MOST_TRIES: usize = 8;

/// The largest estimate and the largest measured distance that a collapse may have.
#[derive(Clone, Copy)]
pub(super) struct ErrorLimits {
    pub estimate: f64,
    pub distance: f64,
    /// Collapses that cost less than this are made in any order, which is faster.
    pub unordered: f64,
}

/// How far a surface has moved.
#[derive(Clone, Copy, Default)]
pub(super) struct Deviation {
    /// The largest error that the quadrics predicted for a collapse.
    pub estimate: f64,
    /// The distance of the furthest sample from the surface.
    pub distance: f64,
    /// The widest gap that was closed.
    pub gap: f64,
}

/// When the distances of removed vertices from the surface are measured.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DistanceCheck {
    EachCollapse,
    /// This is faster, but the result may turn out to exceed the limit. The patch must have no samples.
    AtTheEnd,
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// Whether another node has just collapsed onto this one. It then goes to the back of the queue once. Otherwise, on
    /// a plane, one node would keep moving and gather an ever larger fan.
    has_grown: bool,
    /// Whether a collapse of this node was refused, so that it must be queued again when a neighbour changes.
    is_blocked: bool,
    /// The number of the last attempted collapse whose `to` had this node as a neighbour.
    mark: u32,
}

/// Simplifies one patch. All costs and limits inside it are squared distances.
pub(super) struct Collapser<'a> {
    patch: &'a Patch,
    format: &'a VertexFormat,
    topology: Topology,
    estimator: Estimator<'a>,
    samples: Samples<'a>,
    queue: BucketQueue,
    limits: ErrorLimits,
    distance_check: DistanceCheck,
    states: Vec<NodeState>,
    /// With [`DistanceCheck::AtTheEnd`], a circular list for each remaining node of the nodes that collapsed into it.
    rings: Vec<u32>,
    attempts: u32,
    largest_cost: f64,
    largest_estimate: f64,
    // Scratch buffers that describe the collapse being tried.
    /// The triangles around `from`.
    fan: Vec<Corner>,
    /// The estimate for each neighbour of `from`, with that neighbour.
    choices: Vec<(f64, u32)>,
    /// Each wedge of `from`, with the wedge of `to` that replaces it.
    pairs: Vec<[u32; 2]>,
    /// The third node of each triangle on the collapsing edge.
    opposite: Vec<u32>,
    /// The nodes besides `from` that would be left with no triangle.
    stranded: Vec<u32>,
}

impl<'a> Collapser<'a> {
    pub fn new(
        patch: &'a Patch,
        format: &'a VertexFormat,
        topology: Topology,
        limits: ErrorLimits,
        distance_check: DistanceCheck,
    ) -> Self {
        let square = |limit: f64| (limit * limit).min(f64::MAX);
        let limits = ErrorLimits {
            estimate: square(limits.estimate),
            distance: square(limits.distance),
            unordered: square(limits.unordered),
        };
        let count = topology.nodes.len();
        let mut queue = BucketQueue::new(count, limits.unordered);
        for node in (0..count as u32).filter(|&node| !topology.is_locked[node as usize]) {
            queue.push(node, 0.0);
        }
        Self {
            patch,
            format,
            estimator: Estimator::new(patch, format, &topology),
            topology,
            samples: Samples::new(patch, format),
            queue,
            limits,
            distance_check,
            states: vec![NodeState::default(); count],
            rings: if distance_check == DistanceCheck::AtTheEnd { (0..count as u32).collect() } else { Vec::new() },
            attempts: 0,
            largest_cost: 0.0,
            largest_estimate: 0.0,
            fan: Vec::new(),
            choices: Vec::new(),
            pairs: Vec::new(),
            opposite: Vec::new(),
            stranded: Vec::new(),
        }
    }

    pub fn triangles(&self) -> usize {
        self.topology.count
    }

    pub fn locked_nodes(&self) -> usize {
        self.topology.is_locked.iter().filter(|&&is_locked| is_locked).count()
    }

    /// The limit on the estimate that would have allowed all collapses so far.
    pub fn cost(&self) -> f64 {
        self.largest_cost.sqrt()
    }

    /// Collapses edges until at most `goal` triangles are left. Returns false if the limits stopped it earlier.
    pub fn collapse_to(&mut self, goal: usize) -> bool {
        while self.topology.count > goal {
            let Some(node) = self.queue.pop() else { return false };
            let valence = self.topology.valence(node);
            if std::mem::take(&mut self.states[node as usize].has_grown) {
                self.queue.push(node, 0.0);
            } else if valence > MOST_VALENCE {
                self.states[node as usize].is_blocked = true;
            } else if valence > 0 {
                self.try_collapse(node);
            }
        }
        true
    }

    /// Makes a node's cheapest collapse if that costs less than the queue's threshold. Otherwise it queues the node
    /// again at that cost.
    fn try_collapse(&mut self, from: u32) {
        self.list_choices(from);
        let threshold = self.queue.threshold();
        let mut later = f64::INFINITY;
        let mut is_blocked = false;
        for _ in 0..MOST_TRIES {
            let mut best = (f64::INFINITY, 0);
            for (number, choice) in self.choices.iter().enumerate() {
                if choice.0 < best.0 {
                    best = (choice.0, number);
                }
            }
            if best.0 > self.limits.estimate {
                is_blocked = true;
                break;
            } else if best.0 >= threshold {
                later = later.min(best.0);
                break;
            }
            let (estimate, to) = self.choices.swap_remove(best.1);
            let cost = self.cost_of(from, to, estimate);
            if cost < threshold {
                self.largest_cost = self.largest_cost.max(cost);
                self.largest_estimate = self.largest_estimate.max(estimate);
                return self.collapse(from, to);
            }
            later = later.min(cost);
            is_blocked = true;
        }
        self.states[from as usize].is_blocked = is_blocked;
        self.queue.push(from, later);
    }

    /// Fills `fan` and `choices` for a node.
    fn list_choices(&mut self, from: u32) {
        let Self { topology, estimator, fan, choices, pairs, .. } = self;
        topology.fan(from, fan);
        choices.clear();
        let start = topology.position(from);
        let offset = |to: u32| sub(topology.position(to), start);
        let shape_error = estimator.shape_errors(from);
        for corner in fan.iter() {
            choices.push((shape_error(offset(corner.next)), corner.next));
        }
        if topology.is_border[from as usize] {
            for corner in fan.iter() {
                if choices.iter().all(|choice| choice.1 != corner.previous) {
                    choices.push((shape_error(offset(corner.previous)), corner.previous));
                }
            }
        }
        if self.format.values.is_empty() {
            return;
        }
        let wedge = |corner: &Corner, step: u32| topology.vertices(corner.triangle)[(corner.index + step) as usize % 3];
        let own = wedge(&fan[0], 0);
        let is_one_wedge = fan.iter().all(|corner| wedge(corner, 0) == own);
        for (number, (error, to)) in choices.iter_mut().enumerate() {
            if is_one_wedge && let Some(corner) = fan.get(number) {
                *error += estimator.attribute_error([own, wedge(corner, 1)], offset(*to));
            } else if estimator.pair(topology, fan, *to, offset(*to), pairs) {
                *error += pairs.iter().map(|&pair| estimator.attribute_error(pair, offset(*to))).sum::<f64>();
            } else {
                *error = f64::INFINITY;
            }
        }
    }

    /// The full cost of a collapse, which is infinite if it is not allowed. If the cost is below the queue's threshold,
    /// the scratch buffers and the samples' plan are left ready for [`Self::collapse`].
    fn cost_of(&mut self, from: u32, to: u32, estimate: f64) -> f64 {
        let offset = sub(self.topology.position(to), self.topology.position(from));
        if self.flips_a_triangle(from, to)
            || (self.format.has_wedges && !self.estimator.pair(&self.topology, &self.fan, to, offset, &mut self.pairs))
        {
            return f64::INFINITY;
        }
        let cost = estimate.max(self.penalty(from, to).powi(2) * dot(offset, offset));
        let threshold = self.queue.threshold();
        if cost > self.limits.estimate {
            return f64::INFINITY;
        } else if cost >= threshold {
            return cost;
        }
        self.stranded.clear();
        for &node in self.opposite.iter().chain([&to]) {
            if self.topology.valence(node) > self.opposite.len() {
                continue;
            }
            let lost =
                if node == to { self.opposite.len() } else { self.opposite.iter().filter(|&&own| own == node).count() };
            let gains = node == to && self.fan.len() > lost;
            if self.topology.valence(node) == lost && !gains && !self.stranded.contains(&node) {
                self.stranded.push(node);
            }
        }
        if self.distance_check == DistanceCheck::AtTheEnd {
            return if self.stranded.is_empty() { cost } else { f64::INFINITY };
        }
        let scale = DISTANCE_PER_ESTIMATE.powi(2);
        let bounds = [(0.999 * scale * threshold).min(self.limits.distance), self.limits.distance];
        let distance = self.samples.plan(&mut self.topology, [from, to], &self.fan, &self.stranded, bounds);
        if distance > self.limits.distance { f64::INFINITY } else { cost.max(distance / scale) }
    }

    /// Whether a collapse would flip a remaining triangle, or rotate it too far.
    fn flips_a_triangle(&self, from: u32, to: u32) -> bool {
        let [old, new] = [self.topology.position(from), self.topology.position(to)];
        self.fan.iter().filter(|corner| !corner.touches(to)).any(|corner| {
            let start = self.topology.position(corner.next);
            let edge = sub(self.topology.position(corner.previous), start);
            let [before, after] = [cross(edge, sub(old, start)), cross(edge, sub(new, start))];
            let agreement = dot(before, after);
            let square = dot(before, before);
            square > 0.0 && agreement * agreement.abs() <= LEAST_COSINE.powi(2) * square * dot(after, after)
        })
    }

    /// What a collapse costs for changing the topology, as a multiple of its edge's length. It also fills `opposite`.
    fn penalty(&mut self, from: u32, to: u32) -> f64 {
        let Self { topology, fan, opposite, states, .. } = self;
        opposite.clear();
        opposite
            .extend(fan.iter().filter(|corner| corner.touches(to)).map(|corner| corner.next ^ corner.previous ^ to));
        self.attempts = self.attempts.wrapping_add(1);
        let (states, attempt) = (&mut states[..], self.attempts);
        topology.visit_fan(to, |corner| {
            states[corner.next as usize].mark = attempt;
            states[corner.previous as usize].mark = attempt;
        });
        // The link condition: the two ends may share no neighbour but those opposite their edge.
        for &node in opposite.iter() {
            states[node as usize].mark = 0;
        }
        let mut is_pinch = topology.valence(to) > MOST_VALENCE;
        for corner in fan.iter() {
            is_pinch |=
                (states[corner.next as usize].mark == attempt) | (states[corner.previous as usize].mark == attempt);
        }
        if topology.is_locked[to as usize] {
            // Another cell may have, or make, the same edge between two locked nodes.
            let is_new = |node: u32| topology.is_locked[node as usize] && node != to && !opposite.contains(&node);
            if fan.iter().any(|corner| is_new(corner.next) || is_new(corner.previous)) {
                return f64::INFINITY;
            }
        }
        if !topology.is_border[from as usize] {
            return if is_pinch { PINCH_PENALTY } else { 0.0 };
        }
        let leaves_border = opposite.len() % 2 == 0;
        if leaves_border && self.pairs.len() > 1 {
            // A node where a seam meets the border must stay on the border.
            f64::INFINITY
        } else if leaves_border || is_pinch {
            BORDER_PENALTY
        } else {
            0.0
        }
    }

    fn collapse(&mut self, from: u32, to: u32) {
        let offset = sub(self.topology.position(to), self.topology.position(from));
        match self.distance_check {
            DistanceCheck::EachCollapse => self.samples.commit(&self.fan),
            DistanceCheck::AtTheEnd => self.rings.swap(from as usize, to as usize),
        }
        self.estimator.merge(from, to, offset, &self.pairs);
        self.topology.collapse(from, &self.fan, to, &self.pairs);
        self.topology.is_border[to as usize] |= self.topology.is_border[from as usize];
        self.states[to as usize].has_grown = true;
        for corner in &self.fan {
            for node in [corner.next, corner.previous] {
                let state = &mut self.states[node as usize];
                if state.is_blocked {
                    state.is_blocked = false;
                    self.queue.push(node, 0.0);
                }
            }
        }
    }

    /// The simplified patch. It is `None` if distances were measured only at the end, and one exceeds the limit.
    pub fn finish(mut self) -> Option<(Patch, Deviation)> {
        drop(self.estimator);
        let bounds = [(4.0 * self.largest_estimate).min(self.limits.distance), self.limits.distance];
        if !self.samples.attach_all(&mut self.topology, &self.rings, bounds) {
            return None;
        }
        let (samples, distance) = self.samples.finish(&self.topology);
        let triangles = self.topology.triangles().map(|(triangle, _)| (triangle, self.topology.vertices(triangle)));
        let patch = Patch { samples, ..self.patch.with_triangles(triangles, self.format) };
        Some((patch, Deviation { estimate: self.largest_estimate.sqrt(), distance: distance.sqrt(), gap: 0.0 }))
    }
}
