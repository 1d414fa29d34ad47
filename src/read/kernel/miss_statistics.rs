//! Decides whether a guess is worth making, from how often it has been right.

/// Each hit earns a credit of one, and each miss costs `COST`: about as many hits as it takes to win its time back.
/// When the credit runs out, the guess is not made for a pause of `PAUSE` lines. Then a new trial starts, with credit
/// for `TRIAL` misses.
pub(super) struct MissStatistics<const COST: i32, const TRIAL: i32, const PAUSE: usize> {
    credit: i32,
    pause: usize,
}

impl<const COST: i32, const TRIAL: i32, const PAUSE: usize> MissStatistics<COST, TRIAL, PAUSE> {
    pub const NEW: Self = Self { credit: TRIAL * COST, pause: 0 };
    /// A long run of hits pays for only so much, so that a change in the file is soon noticed.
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
