//! An OBJ8's rig as glTF nodes and animations.

use serde_json::{Value, json};

use crate::diagnostics::error::Result;
use crate::obj8::rig::{Animation, Rig, RigTarget};

pub(super) struct Described {
    pub nodes: Vec<Value>,
    pub root: usize,
    pub animations: Vec<Value>,
}

fn path(target: RigTarget) -> &'static str {
    match target {
        RigTarget::Translation => "translation",
        RigTarget::Rotation => "rotation",
        RigTarget::Scale => "scale",
    }
}

/// The rig's nodes count from `first_node`. `add_accessor` stores numbers of a glTF type, and gives their index.
pub(super) fn describe(
    rig: &Rig,
    first_node: usize,
    node_of_object: impl Fn(usize) -> Option<usize>,
    mut add_accessor: impl FnMut(&[f32], &'static str) -> Result<usize>,
) -> Result<Described> {
    let nodes = rig.nodes.iter().map(|node| {
        let mut described = json!({"name": node.name});
        let inner = node.children.iter().map(|child| first_node + child);
        let children: Vec<usize> = node.object.and_then(&node_of_object).into_iter().chain(inner).collect();
        if !children.is_empty() {
            described["children"] = children.into();
        }
        // A pose far outside the keys can overflow, and JSON has no infinity.
        if let Some((target, numbers)) = node.rest.as_ref().filter(|rest| rest.1.iter().all(|own| own.is_finite())) {
            described[path(*target)] = json!(numbers);
        }
        described
    });
    let animation = |Animation { dataref, range, channels }: &Animation| {
        let mut samplers = Vec::new();
        let mut targets = Vec::new();
        for (sampler, channel) in channels.iter().enumerate() {
            let width = if channel.target == RigTarget::Rotation { "VEC4" } else { "VEC3" };
            samplers.push(json!({
                "input": add_accessor(&channel.times, "SCALAR")?,
                "output": add_accessor(&channel.values, width)?,
                "interpolation": if channel.target == RigTarget::Scale { "STEP" } else { "LINEAR" },
            }));
            let target = json!({"node": first_node + channel.node, "path": path(channel.target)});
            targets.push(json!({"sampler": sampler, "target": target}));
        }
        Ok(json!({"name": dataref, "samplers": samplers, "channels": targets, "extras": {"dataref_range": range}}))
    };
    let animations = rig.animations.iter().map(animation).collect::<Result<_>>()?;
    Ok(Described { nodes: nodes.collect(), root: first_node, animations })
}
