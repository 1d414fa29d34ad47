//! Turns what a dataref drives into keys, between which linear interpolation is exact.

use super::{Animation, RigChannel, RigTarget, StepBudget};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::obj8::animation::SortedTrack;
use crate::obj8::{Pose, Visibility};
use crate::ops::vector::Vector;

/// Viewers turn the shorter way round, so keys stay well under half a turn apart.
const LARGEST_STEP_DEGREES: f64 = 90.0;
/// Authors write a bound of this size or more for a range that has no end.
const ENDLESS: f64 = 9999.0;
/// The time that a jump takes, as a fraction of the whole animation. It is a few times the resolution of an f32.
const INSTANT: f64 = 1.0 / (1 << 22) as f64;

/// An `ANIM_show` or an `ANIM_hide`.
#[derive(Clone, Copy)]
pub(super) struct Switch<'a> {
    pub range: &'a Visibility,
    pub shows: bool,
}

pub(super) fn is_shown(switches: &[Switch], value: impl Fn(&Visibility) -> f64) -> bool {
    switches.iter().rfind(|own| own.range.matches(value(own.range))).is_none_or(|own| own.shows)
}

pub(super) enum Motion<'a> {
    Translation(SortedTrack<[f64; 3]>),
    /// About an axis of unit length.
    Rotation(Vector, SortedTrack<f64>),
    Visibility(Vec<Switch<'a>>),
}

/// The values of a dataref at which a command has a key or a bound, within one period of its loop.
struct Breakpoints {
    values: Vec<f64>,
    period: Option<f64>,
}

impl Motion<'_> {
    pub fn target(&self) -> RigTarget {
        match self {
            Self::Translation(_) => RigTarget::Translation,
            Self::Rotation(..) => RigTarget::Rotation,
            Self::Visibility(_) => RigTarget::Scale,
        }
    }

    /// The target's numbers when `dataref` has `value`, and the others are as in the pose.
    pub fn at(&self, value: f64, dataref: &str, pose: &Pose) -> Vec<f64> {
        match self {
            Self::Translation(track) => track.at(value).to_vec(),
            Self::Rotation([x, y, z], track) => {
                let (sin, cos) = (track.at(value).to_radians() / 2.0).sin_cos();
                vec![x * sin, y * sin, z * sin, cos]
            }
            Self::Visibility(switches) => {
                let value = |range: &Visibility| match &range.dataref {
                    Some(own) if own == dataref => value,
                    other => pose.value(other.as_ref()),
                };
                vec![f64::from(is_shown(switches, value)); 3]
            }
        }
    }

    fn breakpoints(&self, dataref: &str) -> Vec<Breakpoints> {
        match self {
            Self::Translation(track) => vec![Breakpoints { values: track.values(), period: track.period }],
            Self::Rotation(_, track) => vec![Breakpoints { values: track.values(), period: track.period }],
            Self::Visibility(switches) => {
                let own = switches.iter().map(|own| own.range).filter(|own| own.dataref.as_deref() == Some(dataref));
                own.map(|own| Breakpoints { values: own.range.to_vec(), period: own.period }).collect()
            }
        }
    }

    /// The ascending values within `range` that need a key, each with whether the motion may jump there.
    fn breaks(&self, dataref: &str, range: [f64; 2], budget: &mut StepBudget) -> Result<Vec<(f64, bool)>> {
        let is_visibility = matches!(self, Self::Visibility(_));
        let mut breaks = range.map(|end| (end, is_visibility)).to_vec();
        for Breakpoints { values, period } in self.breakpoints(dataref) {
            let Some(period) = period.map(f64::abs).filter(|&period| period > 0.0) else {
                breaks.extend(values.iter().map(|&value| (value, is_visibility)));
                continue;
            };
            let [first, last] = range.map(|end| (end / period).trunc());
            let turns = (last - first + 1.0) as usize;
            budget.spend(turns.saturating_mul(values.len() + 1))?;
            for start in (0..turns).map(|turn| (first + turn as f64) * period) {
                breaks.push((start, true));
                breaks.extend(
                    values.iter().filter(|value| value.abs() < period).map(|value| (start + value, is_visibility)),
                );
            }
        }
        breaks.retain(|(value, _)| (range[0]..=range[1]).contains(value));
        breaks.sort_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(b.1.cmp(&a.1)));
        breaks.dedup_by_key(|own| own.0);
        Ok(breaks)
    }

    /// The keys, each as two values of the dataref: the one that gives the key's time, and the one at which the motion
    /// is evaluated. They differ only around a jump.
    fn keys(&self, dataref: &str, range: [f64; 2], budget: &mut StepBudget) -> Result<Vec<[f64; 2]>> {
        let instant = (range[1] - range[0]) * INSTANT;
        let mut keys = vec![[range[0]; 2]];
        for (value, jumps) in self.breaks(dataref, range, budget)? {
            // The value at a jump holds for an instant on both sides, since its time is rounded.
            let steps: &[[f64; 2]] =
                if jumps { &[[-2.0, -2.0], [-1.0, 0.0], [1.0, 0.0], [2.0, 2.0]] } else { &[[0.0; 2]] };
            for step in steps {
                let key = step.map(|instants| (value + instants * instant).clamp(range[0], range[1]));
                let last = keys[keys.len() - 1];
                let parts = match self {
                    Self::Rotation(_, track) if key[0] - last[0] > 2.0 * instant => {
                        (((track.at(key[1]) - track.at(last[1])).abs() / LARGEST_STEP_DEGREES).ceil() as usize).max(1)
                    }
                    _ => 1,
                };
                budget.spend(parts.saturating_mul(if let Self::Visibility(switches) = self {
                    switches.len()
                } else {
                    1
                }))?;
                let between = |part: usize| [last[0] + (key[0] - last[0]) * part as f64 / parts as f64; 2];
                keys.extend((1..parts).map(between).chain([key]));
            }
        }
        Ok(keys)
    }
}

fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, greatest], own| [least.min(own), greatest.max(own)])
}

/// The range of values to animate: that of the dataref's keys. Without keys, it is a range in which each show and hide
/// is seen to switch.
fn range(dataref: &str, motions: &[(usize, Motion)]) -> [f64; 2] {
    let values = |of_visibility: bool| {
        let chosen = motions.iter().filter(move |(_, motion)| matches!(motion, Motion::Visibility(_)) == of_visibility);
        chosen.flat_map(|(_, motion)| motion.breakpoints(dataref)).flat_map(|breakpoints| breakpoints.values)
    };
    let [least, greatest] = extremes(values(false));
    if least < greatest {
        return [least, greatest];
    }
    let [least, greatest] = extremes(values(true).filter(|bound| bound.abs() < ENDLESS).chain([0.0]));
    [least, greatest.floor() + 1.0]
}

pub(super) fn animation(
    dataref: &str,
    motions: &[(usize, Motion)],
    pose: &Pose,
    budget: &mut StepBudget,
) -> Result<Animation> {
    let range = range(dataref, motions);
    let mut channels = Vec::new();
    for (node, motion) in motions {
        let mut channel = RigChannel { node: *node, target: motion.target(), times: Vec::new(), values: Vec::new() };
        for [clock, value] in motion.keys(dataref, range, budget)? {
            let time = (clock - range[0]) as f32;
            if channel.times.last().is_none_or(|&last| last < time) {
                channel.times.push(time);
                channel.values.extend(motion.at(value, dataref, pose).into_iter().map(|number| number as f32));
            }
        }
        if !channel.times.iter().chain(&channel.values).all(|number| number.is_finite()) {
            let message = format!("the animation of {} has numbers too large for f32", quoted(dataref.as_bytes()));
            return Err(Error::new(ErrorKind::Limit, message));
        }
        channels.push(channel);
    }
    Ok(Animation { dataref: dataref.to_owned(), range, channels })
}
