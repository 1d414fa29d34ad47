//! Decides whether a stencil is worth making, from how many lines the last ones fitted.

/// Making a stencil takes about as long as it saves on this many lines.
const COST: i32 = 5;
/// The credit with which a trial starts, so that one early miss does not end it.
const FIRST_CREDIT: i32 = 2 * COST;
/// A long steady run pays for only so much, so that a change in the file is soon noticed.
const MOST_CREDIT: i32 = 16 * COST;
/// The lines that are read without a stencil between two trials.
const PAUSE: usize = 400;

/// Each line that fits a stencil earns a credit of one, and each new stencil costs [`COST`].
pub(super) struct Misses {
    credit: i32,
    pause: usize,
}

impl Misses {
    pub const NEW: Self = Self { credit: FIRST_CREDIT, pause: 0 };

    #[inline(always)]
    pub fn note_hits(&mut self, lines: usize) {
        self.credit = self.credit.wrapping_add(lines as i32);
    }

    /// How many lines are left of a pause.
    #[inline(always)]
    pub fn pause(&self) -> usize {
        self.pause
    }

    /// Takes so many `lines` off the pause. It returns false, and takes none, if the pause has fewer.
    #[inline(always)]
    pub fn spend_pause(&mut self, lines: usize) -> bool {
        let Some(rest) = self.pause.checked_sub(lines) else { return false };
        self.pause = rest;
        true
    }

    /// Pays for a new stencil. If the credit does not suffice, it returns false and starts a pause.
    #[inline(always)]
    pub fn pay(&mut self) -> bool {
        self.credit = self.credit.clamp(0, MOST_CREDIT) - COST;
        if self.credit < 0 {
            *self = Self { credit: FIRST_CREDIT, pause: PAUSE };
            return false;
        }
        true
    }
}
