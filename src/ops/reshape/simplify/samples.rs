//! Measures how far the surface has moved.
//!
//! A vertex that is removed becomes a *sample*, and belongs to a triangle near it from then on, in later rounds too. Its
//! distance from that triangle bounds its distance from the surface. All distances here are squared.

use super::distance::{Candidates, TriangleFrame};
use super::nearby::Nearby;
use super::patch::{Patch, VertexFormat};
use super::topology::{Corner, NONE, Topology};
use crate::ops::vector::Vector;

/// How many samples of a patch may search all its triangles.
const MOST_FULL_SEARCHES: usize = 32;

/// A sample's number is that of its node, or comes after the nodes' if the patch brought it.
pub(super) struct Samples<'a> {
    patch: &'a Patch,
    format: &'a VertexFormat,
    /// Each triangle's first sample, and each sample's successor.
    firsts: Vec<u32>,
    links: Vec<u32>,
    /// Each sample of the last plan, and its new triangle.
    plan: Vec<[u32; 2]>,
    candidates: Candidates,
    fan: Vec<Corner>,
    nearby: Nearby,
}

impl<'a> Samples<'a> {
    pub fn new(patch: &'a Patch, format: &'a VertexFormat) -> Self {
        let nodes = patch.vertices.len() / format.width;
        let records = patch.samples.chunks_exact(format.sample_width());
        let mut samples = Self {
            patch,
            format,
            firsts: vec![NONE; patch.triangles()],
            links: vec![NONE; nodes + records.len()],
            plan: Vec::new(),
            candidates: Candidates::default(),
            fan: Vec::new(),
            nearby: Nearby::default(),
        };
        for (sample, record) in (nodes as u32..).zip(records) {
            samples.attach(sample, record[0]);
        }
        samples
    }

    #[inline]
    fn attach(&mut self, sample: u32, triangle: u32) {
        self.links[sample as usize] = std::mem::replace(&mut self.firsts[triangle as usize], sample);
    }

    #[inline]
    fn words(&self, sample: u32, topology: &Topology) -> &'a [u32] {
        match (sample as usize).checked_sub(topology.nodes.len()) {
            None => &self.patch.vertex(sample, self.format)[..self.format.class],
            Some(record) => &self.patch.samples[record * self.format.sample_width() + 1..][..self.format.class],
        }
    }

    #[inline]
    fn position(&self, sample: u32, topology: &Topology) -> Vector {
        match topology.nodes.get(sample as usize) {
            Some(node) => node.position,
            None => self.format.position(self.words(sample, topology)),
        }
    }

    /// Makes candidates of the triangles at `node` that do not touch `without`.
    fn add_fan(&mut self, topology: &mut Topology, node: u32, without: u32) {
        topology.fan(node, &mut self.fan);
        for corner in &self.fan {
            if !corner.touches(without) && !self.candidates.contains(corner.triangle) {
                self.candidates.push(corner.triangle, topology.positions([node, corner.next, corner.previous]));
            }
        }
    }

    /// Plans where the samples go if `from` collapses to `to`. `stranded` are the other nodes that would be left with no
    /// triangle.
    ///
    /// Gives the largest distance. It is exact if it is above `enough`, unless it is above `most` too.
    pub fn plan(
        &mut self,
        topology: &mut Topology,
        [from, to]: [u32; 2],
        fan: &[Corner],
        stranded: &[u32],
        [enough, most]: [f64; 2],
    ) -> f64 {
        self.candidates.clear();
        for corner in fan.iter().filter(|corner| !corner.touches(to)) {
            self.candidates.push(corner.triangle, topology.positions([to, corner.next, corner.previous]));
        }
        if self.candidates.len() == 0 {
            // These may be the last triangles of a part, whose samples then need another part.
            for node in self.nearby.others(topology, from, stranded) {
                self.add_fan(topology, node, from);
            }
        }
        self.plan.clear();
        let mut is_widened = false;
        let mut largest = 0f64;
        let mut place = |samples: &mut Self, sample: u32| {
            let point = samples.position(sample, topology);
            let (mut triangle, mut distance) = samples.candidates.nearest(point, enough.max(largest));
            if distance > enough && !is_widened {
                is_widened = true;
                samples.add_fan(topology, to, from);
                (triangle, distance) = samples.candidates.nearest(point, enough);
            }
            samples.plan.push([sample, triangle]);
            largest = largest.max(distance);
            largest <= most
        };
        if !std::iter::once(&from).chain(stranded).all(|&node| place(self, node)) {
            return largest;
        }
        for corner in fan {
            let mut sample = self.firsts[corner.triangle as usize];
            while sample != NONE {
                if !place(self, sample) {
                    return largest;
                }
                sample = self.links[sample as usize];
            }
        }
        largest
    }

    /// Carries out the last plan, which was for this fan.
    pub fn commit(&mut self, fan: &[Corner]) {
        for corner in fan {
            self.firsts[corner.triangle as usize] = NONE;
        }
        for &[sample, triangle] in &self.plan {
            self.links[sample as usize] = std::mem::replace(&mut self.firsts[triangle as usize], sample);
        }
    }

    /// Finds triangles for the nodes that collapsed without a plan, and says whether all are within `most`. `rings`
    /// links each node that is left, in a circle, with those that ended on it.
    pub fn attach_all(&mut self, topology: &mut Topology, rings: &[u32], [enough, most]: [f64; 2]) -> bool {
        let mut own_fan = Vec::new();
        let mut all = Candidates::default();
        let mut full_searches = 0;
        for node in 0..rings.len() as u32 {
            let mut sample = rings[node as usize];
            if sample == node || topology.valence(node) == 0 {
                continue;
            }
            topology.fan(node, &mut own_fan);
            self.candidates.clear();
            for corner in &own_fan {
                self.candidates.push(corner.triangle, topology.positions([node, corner.next, corner.previous]));
            }
            let mut is_widened = false;
            while sample != node {
                let point = topology.position(sample);
                let (mut triangle, mut distance) = self.candidates.nearest(point, enough);
                if distance > enough && !is_widened {
                    is_widened = true;
                    for corner in &own_fan {
                        self.add_fan(topology, corner.next, node);
                    }
                    (triangle, distance) = self.candidates.nearest(point, enough);
                }
                if distance > enough.max(most / 4.0) && full_searches < MOST_FULL_SEARCHES {
                    full_searches += 1;
                    if all.len() == 0 {
                        for (triangle, nodes) in topology.triangles() {
                            all.push(triangle, topology.positions(nodes));
                        }
                    }
                    (triangle, distance) = all.nearest(point, enough);
                }
                if distance > most {
                    return false;
                }
                self.attach(sample, triangle);
                sample = rings[sample as usize];
            }
        }
        true
    }

    /// The samples as a patch has them, and the largest distance. Unless the format keeps all, a triangle keeps only
    /// the furthest on each of its sides.
    pub fn finish(&self, topology: &Topology) -> (Vec<u32>, f64) {
        let keeps_all = self.format.keeps_all_samples;
        let mut records = Vec::new();
        let mut largest = 0f64;
        for (number, (triangle, nodes)) in (0..).zip(topology.triangles()) {
            let mut sample = self.firsts[triangle as usize];
            if sample == NONE {
                continue;
            }
            let mut keep = |sample: u32| {
                records.push(number);
                records.extend_from_slice(self.words(sample, topology));
            };
            let frame = TriangleFrame::new(topology.positions(nodes));
            let mut furthest = [(-1.0, NONE); 2];
            while sample != NONE {
                let point = self.position(sample, topology);
                let distance = frame.distance(point);
                let side = &mut furthest[usize::from(frame.is_below(point))];
                if distance > side.0 {
                    *side = (distance, sample);
                }
                if keeps_all {
                    keep(sample);
                }
                sample = self.links[sample as usize];
            }
            for (distance, sample) in furthest {
                largest = largest.max(distance);
                if !keeps_all && sample != NONE {
                    keep(sample);
                }
            }
        }
        (records, largest)
    }
}
