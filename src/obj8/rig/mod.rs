//! The animation commands as a tree of nodes, with one animation for each dataref.

mod timeline;

use std::collections::{BTreeMap, HashMap};

use self::timeline::{Motion, Switch, is_shown};
use super::bake::{BakePlan, DrawCall, PosedMeshBuilder};
use super::{Command, Document, Matrix, Pose};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::mesh::names::Strings;
use crate::mesh::{Label, Mesh};
use crate::ops::vector::unit;

/// The limit on nodes, keys and tests of visibility together. One line with a loop or a large rotation can call for any
/// number of keys.
const MOST_STEPS: usize = 1 << 22;
/// A node takes the memory of this many keys.
const STEPS_PER_NODE: usize = 16;

/// What an animation changes in a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RigTarget {
    Translation,
    /// A quaternion: x, y, z, w.
    Rotation,
    /// Zero hides the node, and one shows it.
    Scale,
}

pub(crate) struct RigNode {
    pub name: String,
    pub children: Vec<usize>,
    /// Its transform in the pose.
    pub rest: Option<(RigTarget, Vec<f64>)>,
    /// The object of the mesh that it carries.
    pub object: Option<usize>,
}

pub(crate) struct RigChannel {
    pub node: usize,
    pub target: RigTarget,
    /// The times of the keys, ascending from zero.
    pub times: Vec<f32>,
    pub values: Vec<f32>,
}

pub(crate) struct Animation {
    pub dataref: String,
    /// The dataref's values at the start and at the end. It rises by one a second.
    pub range: [f64; 2],
    pub channels: Vec<RigChannel>,
}

/// A tree of nodes and its animations, as glTF has them. The first node is the root.
pub(crate) struct Rig {
    pub nodes: Vec<RigNode>,
    pub animations: Vec<Animation>,
}

/// Where in the rig a command acts.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Joint {
    node: usize,
    /// The latest show or hide in force.
    switch: Option<usize>,
}

struct StepBudget(usize);

impl StepBudget {
    fn spend(&mut self, steps: usize) -> Result<()> {
        let passed = || {
            let message = format!("the animation needs more than the limit of {MOST_STEPS} keys and nodes");
            Error::new(ErrorKind::Limit, message)
        };
        self.0 = self.0.checked_sub(steps).ok_or_else(passed)?;
        Ok(())
    }
}

struct Rigger<'a> {
    pose: &'a Pose,
    nodes: Vec<RigNode>,
    /// Each show or hide, and the one before it.
    switches: Vec<(Switch<'a>, Option<usize>)>,
    objects: HashMap<Joint, usize>,
    /// For each dataref, the nodes that it moves.
    motions: BTreeMap<&'a str, Vec<(usize, Motion<'a>)>>,
    budget: StepBudget,
}

impl Document {
    /// The model of a valid document with every batch in its own coordinates, hidden ones too, and the tree that poses it.
    pub(crate) fn rigged(&self, pose: &Pose, context: &Context) -> Result<(Mesh, Rig)> {
        let origin = self.origin().map(|origin| (RigTarget::Translation, origin.to_vec()));
        let mut rigger = Rigger {
            pose,
            nodes: vec![RigNode { name: "object".into(), children: Vec::new(), rest: origin, object: None }],
            switches: Vec::new(),
            objects: HashMap::new(),
            motions: BTreeMap::new(),
            budget: StepBudget(MOST_STEPS),
        };
        let mut plan = BakePlan::new(self, pose, self.indices.len());
        self.walk(pose, Joint::default(), |command, joint, site| match DrawCall::of(command, site) {
            Some(drawn) => plan.add(drawn, site, &Matrix::IDENTITY, Some(rigger.object_at(*joint)?)),
            None => rigger.follow(command, joint),
        })?;
        let mut mesh = PosedMeshBuilder { document: self, arrays: None, context, memory_limit: None }.build(plan)?;
        let mut names = Strings::default();
        (0..rigger.objects.len()).try_for_each(|object| names.push(format!("part_{object}").as_bytes()))?;
        mesh.set_names(Label::Object, names);

        let Rigger { nodes, motions, mut budget, .. } = rigger;
        let animate = |(dataref, motions): (&str, Vec<_>)| timeline::animation(dataref, &motions, pose, &mut budget);
        Ok((mesh, Rig { nodes, animations: motions.into_iter().map(animate).collect::<Result<_>>()? }))
    }
}

impl<'a> Rigger<'a> {
    fn add_node(&mut self, parent: usize, kind: &str, rest: Option<(RigTarget, Vec<f64>)>) -> Result<usize> {
        self.budget.spend(STEPS_PER_NODE)?;
        let node = self.nodes.len();
        self.nodes.push(RigNode { name: format!("{kind}_{node}"), children: Vec::new(), rest, object: None });
        self.nodes[parent].children.push(node);
        Ok(node)
    }

    fn follow(&mut self, command: &'a Command, joint: &mut Joint) -> Result<()> {
        let (kind, dataref, motion) = match command {
            Command::Group(_) => {
                joint.node = self.add_node(joint.node, "group", None)?;
                return Ok(());
            }
            Command::Hide(range) | Command::Show(range) => {
                self.switches.push((Switch { range, shows: matches!(command, Command::Show(_)) }, joint.switch));
                joint.switch = Some(self.switches.len() - 1);
                return Ok(());
            }
            Command::Translate(track) => ("translate", &track.dataref, Motion::Translation(track.sorted())),
            Command::Rotate { axis, angle } => match unit(*axis) {
                Some(axis) => ("rotate", &angle.dataref, Motion::Rotation(axis, angle.sorted())),
                None => return Ok(()),
            },
            _ => return Ok(()),
        };
        let rest = motion.at(self.pose.value(dataref.as_ref()), "", self.pose);
        joint.node = self.add_node(joint.node, kind, Some((motion.target(), rest)))?;
        if let Some(dataref) = dataref {
            self.motions.entry(dataref).or_default().push((joint.node, motion));
        }
        Ok(())
    }

    /// The mesh object for what is drawn at a joint.
    ///
    /// Nodes are hidden by scaling them to zero, which a child cannot undo. But `ANIM_show` can undo the `ANIM_hide` of
    /// an outer group, so the nodes for visibility are added here, at the leaves.
    fn object_at(&mut self, joint: Joint) -> Result<usize> {
        if let Some(&object) = self.objects.get(&joint) {
            return Ok(object);
        }
        let links = std::iter::successors(joint.switch, |&switch| self.switches[switch].1);
        let mut switches: Vec<Switch> = links.map(|switch| self.switches[switch].0).collect();
        switches.reverse();
        // The hides after the last show act independently, so their animations can play together.
        let (joined, independent) =
            switches.split_at(switches.iter().rposition(|own| own.shows).map_or(0, |at| at + 1));
        let mut node = joint.node;
        for group in [joined].into_iter().filter(|group| !group.is_empty()).chain(independent.chunks(1)) {
            let scale = f64::from(is_shown(group, |range| self.pose.value(range.dataref.as_ref())));
            node = self.add_node(node, "visible", Some((RigTarget::Scale, vec![scale; 3])))?;
            for dataref in group.iter().filter_map(|own| own.range.dataref.as_deref()) {
                self.budget.spend(group.len())?;
                let motions = self.motions.entry(dataref).or_default();
                if motions.last().is_none_or(|last| last.0 != node) {
                    motions.push((node, Motion::Visibility(group.to_vec())));
                }
            }
        }
        let object = self.objects.len();
        self.nodes[node].object = Some(object);
        self.objects.insert(joint, object);
        Ok(object)
    }
}
