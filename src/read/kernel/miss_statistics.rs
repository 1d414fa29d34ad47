//! Decides whether a prediction, such as that a line has the last line's shape, is right often enough to be worth
//! making.

/// Each hit earns a credit of one, and each miss costs `COST`: about as many hits as it takes to win back the lost
/// time. When the credit runs out, the prediction is not made for `PAUSE` lines. Then it is tried again, with credit
/// for `TRIAL` misses.
pub(super) struct MissStatistics<const COST: i32, const TRIAL: i32, const PAUSE: usize> {
    credit: i32,
    pause: usize,
}

impl<const COST: i32, const TRIAL: i32, const PAUSE: usize> MissStatistics<COST, TRIAL, PAUSE> {
    pub const NEW: Self = Self { credit: TRIAL * COST, pause: 0 };
    /// The credit is capped, so that a change in the file is soon noticed even after a long run of hits.
    const MOST_CREDIT: i32 = 8 * TRIAL * COST;

    /// Counts lines that have been read: as hits, or as part of a pause.
    #[inline(always)]
    pub fn note_lines(&mut self, lines: usize) {
        match self.pause {
            0 => self.credit = Self::MOST_CREDIT.min(self.credit + lines as i32),
            _ => self.pause = self.pause.saturating_sub(lines),
        }
    }

    /// How many lines are left of a pause.
    #[inline(always)]
    pub fn pause(&self) -> usize {
        self.pause
    }

    /// Pays for some `misses`. If the credit does not suffice, it returns false and starts a pause.
    #[inline(always)]
    pub fn pay(&mut self, misses: usize) -> bool {
        self.credit -= COST * misses as i32;
        if self.credit < 0 {
            *self = Self { pause: PAUSE, ..Self::NEW };
            return false;
        }
        true
    }
}
