//! Measures how far the surface has moved.
//!
//! A removed vertex becomes a *sample*, and stays attached to a nearby triangle from then on, in later rounds too. Its
//! distance from that triangle is an upper bound on its distance from the surface. All distances here are squared.
//! distance from that triangle bounds its distance from the surface. All distances here are squared.

use super::distance::{Candidates, TriangleFrame};
use super::nearby::Nearby;
use super::patch::{Patch, VertexFormat};
use super::topology::{Corner, NONE, Topology};
use crate::ops::vector::Vector;

/// A search of all triangles is slow, so only this many samples of a patch get one.
const MOST_FULL_SEARCHES: usize = 32;

/// The samples of a patch. A node that is removed becomes the sample with the node's number. The samples from earlier
/// rounds are numbered after the nodes.
pub(super) struct Samples<'a> {
    patch: &'a Patch,
    format: &'a VertexFormat,
    /// A linked list of samples for each triangle: `firsts` has its head, and `links` has each sample's successor.
    firsts: Vec<u32>,
    links: Vec<u32>,
    /// The moves that the last call to [`Self::plan`] chose, each as a sample and its new triangle.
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

    /// A sample's position, as a patch stores it.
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

    /// Adds the triangles around `node` to the candidates, except those that use the node `without`.
    fn add_fan(&mut self, topology: &mut Topology, node: u32, without: u32) {
        topology.fan(node, &mut self.fan);
        for corner in &self.fan {
            if !corner.touches(without) && !self.candidates.contains(corner.triangle) {
                self.candidates.push(corner.triangle, topology.positions([node, corner.next, corner.previous]));
            }
        }
    }

    /// Chooses a new triangle for each sample that a collapse of `from` onto `to` would affect. `stranded` are the
    /// other nodes that would be left with no triangle.
    ///
    /// Returns the largest distance. The search for a sample ends at any triangle within `enough`, and planning ends at
    /// any sample beyond `most`, so the result is exact only between the two.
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
            // The collapse may remove the last triangles of a connected component. Its samples then move to another
            // one.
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

    /// Makes the moves of the last plan, which must have been for this fan.
    pub fn commit(&mut self, fan: &[Corner]) {
        for corner in fan {
            self.firsts[corner.triangle as usize] = NONE;
        }
        for &[sample, triangle] in &self.plan {
            self.links[sample as usize] = std::mem::replace(&mut self.firsts[triangle as usize], sample);
        }
    }

    /// Attaches the nodes that were collapsed without measuring to triangles. Returns false if one is further than
    /// `most` from the surface. `rings` has a circular list for each remaining node of the nodes that collapsed into
    /// it.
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

    /// Returns the samples in the layout of [`Patch::samples`], and the largest distance. Unless the vertex format
    /// keeps all samples, each triangle keeps only the furthest above it and the furthest below.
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
