//! Union-find over the numbers below some count.

pub(super) struct DisjointSets<'a> {
    /// For each number, how far below it its parent is. Zero marks a root, so that new memory needs no filling.
    steps: &'a mut [u32],
}

impl<'a> DisjointSets<'a> {
    /// `zeros` has an entry for each number.
    pub fn new(zeros: &'a mut [u32]) -> Self {
        Self { steps: zeros }
    }

    /// The least number of the set that `number` is in.
    pub fn root(&mut self, mut number: u32) -> u32 {
        while self.steps[number as usize] > 0 {
            let parent = number - self.steps[number as usize];
            self.steps[number as usize] += self.steps[parent as usize];
            number -= self.steps[number as usize];
        }
        number
    }

    /// Returns whether the two were in different sets.
    pub fn join(&mut self, first: u32, second: u32) -> bool {
        let [first, second] = [self.root(first), self.root(second)];
        self.steps[first.max(second) as usize] = first.abs_diff(second);
        first != second
    }
}
