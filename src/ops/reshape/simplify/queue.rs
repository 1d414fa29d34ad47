//! A bucket queue of nodes, by the cost of their cheapest collapse. Its level only rises.

/// Dropping these bits of an f64 leaves two buckets for each power of two.
const SHIFT: u32 = 51;
const BUCKETS: usize = (f64::INFINITY.to_bits() >> SHIFT) as usize;
const UNQUEUED: u16 = u16::MAX;

pub(super) struct BucketQueue {
    buckets: Vec<Vec<u32>>,
    /// The bucket that each node waits in. Its entries in others are stale.
    bucket_of: Vec<u16>,
    level: usize,
    /// The level's nodes that are being handed out, and how many have been.
    batch: Vec<u32>,
    taken: usize,
}

impl BucketQueue {
    /// Costs up to `floor` count as equal.
    pub fn new(nodes: usize, floor: f64) -> Self {
        let level = ((floor.abs().to_bits() >> SHIFT) as usize).min(BUCKETS - 2);
        Self {
            buckets: vec![Vec::new(); BUCKETS],
            bucket_of: vec![UNQUEUED; nodes],
            level,
            batch: Vec::new(),
            taken: 0,
        }
    }

    /// Costs below this are due.
    #[inline]
    pub fn threshold(&self) -> f64 {
        f64::from_bits((self.level as u64 + 1) << SHIFT)
    }

    /// Puts a node behind the others of its cost, or takes it out if that is not finite.
    #[inline]
    pub fn push(&mut self, node: u32, cost: f64) {
        let bucket = ((cost.to_bits() >> SHIFT) as usize).max(self.level);
        if bucket >= BUCKETS {
            self.bucket_of[node as usize] = UNQUEUED;
        } else if std::mem::replace(&mut self.bucket_of[node as usize], bucket as u16) != bucket as u16 {
            self.buckets[bucket].push(node);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<u32> {
        loop {
            while let Some(&node) = self.batch.get(self.taken) {
                self.taken += 1;
                if usize::from(self.bucket_of[node as usize]) == self.level {
                    self.bucket_of[node as usize] = UNQUEUED;
                    return Some(node);
                }
            }
            self.level += self.buckets[self.level..].iter().position(|bucket| !bucket.is_empty())?;
            self.batch = std::mem::take(&mut self.buckets[self.level]);
            self.taken = 0;
        }
    }
}
