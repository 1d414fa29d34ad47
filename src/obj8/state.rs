//! The attribute state machine.

use super::Statement;
use super::keywords::{KeywordRole, MANIPULATOR, RESET_SLOTS};
use crate::diagnostics::error::{Error, ErrorKind, Result};

/// Each batch keeps its own state, so its size needs a bound. Real files have a dozen statements in force.
const MOST_IN_FORCE: usize = 512;

/// How a batch's alpha is used.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Blend {
    /// Blended: the default.
    Alpha,
    /// Tested against this cutoff.
    Test(f64),
    /// Blended, but tested against this cutoff for the shadow.
    ShadowTest(f64),
}

/// The attributes in force at a line: for each slot that is not at its default, the statement that set it.
///
/// A statement that is not known has a slot of its own, named by its keyword.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State<'a> {
    slots: Vec<(&'a str, &'a Statement)>,
    amendments: Vec<&'a Statement>,
}

impl<'a> State<'a> {
    /// The state at the start of each level of detail.
    pub(super) fn initial(properties: &'a [Statement]) -> Result<Self> {
        let mut state = Self::default();
        for property in properties.iter().filter(|property| property.role() != Some(KeywordRole::Property)) {
            state.apply(property, &Self::default())?;
        }
        Ok(state)
    }

    pub(super) fn apply(&mut self, statement: &'a Statement, initial: &Self) -> Result<()> {
        match statement.role() {
            _ if statement.is_comment() => {}
            Some(KeywordRole::Set(slot) | KeywordRole::Global(slot)) => self.set(slot, Some(statement)),
            Some(KeywordRole::Clear(slot)) => self.set(slot, None),
            Some(KeywordRole::Amend) => self.amendments.push(statement),
            Some(KeywordRole::Reset) => {
                for slot in RESET_SLOTS {
                    self.set(slot, initial.slot(slot));
                }
            }
            Some(KeywordRole::Property | KeywordRole::Item) | None => self.set(statement.keyword(), Some(statement)),
        }
        // The panel takes clicks, so these also act on the manipulator.
        match statement.keyword() {
            "ATTR_cockpit" | "ATTR_cockpit_region" => self.set(MANIPULATOR, Some(statement)),
            "ATTR_no_cockpit" => self.set(MANIPULATOR, None),
            _ => {}
        }
        if self.len() > MOST_IN_FORCE {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("more than {MOST_IN_FORCE} attributes are in force at once"),
            ));
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len() + self.amendments.len()
    }

    fn set(&mut self, slot: &'a str, statement: Option<&'a Statement>) {
        self.slots.retain(|(own, _)| *own != slot);
        self.slots.extend(statement.map(|statement| (slot, statement)));
        if slot == MANIPULATOR {
            self.amendments.clear();
        }
    }

    /// Each slot that is set, with its statement, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a Statement)> + use<'a, '_> {
        self.slots.iter().copied()
    }

    /// The statement in force in a slot: `albedo_opacity`, `ambient`, `blend`, `cockpit`, `cull`, `depth`, `diffuse`,
    /// `draped`, `draw`, `emission`, `hard`, `hud`, `light_level`, `manipulator`, `polygon_offset`, `shade`, `shadow`,
    /// `shininess`, `solid_camera` or `specular`.
    pub fn slot(&self, slot: &str) -> Option<&'a Statement> {
        self.iter().find(|(own, _)| *own == slot).map(|(_, statement)| statement)
    }

    /// The statement with this keyword, if it is in force.
    pub fn get(&self, keyword: &str) -> Option<&'a Statement> {
        self.iter().map(|(_, statement)| statement).find(|statement| statement.keyword() == keyword)
    }

    /// Whether back faces are drawn.
    pub fn is_double_sided(&self) -> bool {
        self.slot("cull").is_some()
    }

    /// False after `ATTR_draw_disable`; such triangles still collide and take clicks.
    pub fn is_drawn(&self) -> bool {
        self.slot("draw").is_none()
    }

    /// Whether the triangles lie on the terrain, with the draped texture.
    pub fn is_draped(&self) -> bool {
        self.slot("draped").is_some()
    }

    /// How alpha is used. A cutoff that is left out is 0.5.
    pub fn blend(&self) -> Blend {
        let Some(statement) = self.slot("blend") else { return Blend::Alpha };
        let cutoff = statement.number("cutoff").unwrap_or(0.5);
        if statement.keyword().ends_with("no_blend") { Blend::Test(cutoff) } else { Blend::ShadowTest(cutoff) }
    }

    /// The manipulator. `ATTR_cockpit` or `ATTR_cockpit_region` here means a click on the panel.
    pub fn manipulator(&self) -> Option<&'a Statement> {
        self.slot(MANIPULATOR)
    }

    /// The wheel, key-frame and detent statements that amend the manipulator.
    pub fn manipulator_amendments(&self) -> &[&'a Statement] {
        &self.amendments
    }
}
