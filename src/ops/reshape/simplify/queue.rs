//! A bucket queue of nodes, ordered by the cost of their cheapest collapse.
//!
//! Costs within a bucket count as equal, which makes it cheaper than a heap. The current bucket, or *level*, only
//! rises: a node that is pushed with a lower cost joins the current bucket.

/// Dropping these bits of an f64 leaves two buckets for each power of two.
const SHIFT: u32 = 51;
const BUCKETS: usize = (f64::INFINITY.to_bits() >> SHIFT) as usize;
const UNQUEUED: u16 = u16::MAX;

pub(super) struct BucketQueue {
    buckets: Vec<Vec<u32>>,
    /// The bucket that each node is queued in. Its entries in other buckets are stale, and are skipped.
    bucket_of: Vec<u16>,
    level: usize,
    /// The nodes of the current bucket that are being popped, and how many of them have been.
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

    /// The upper bound of the current bucket. Collapses that cost less should be made now.
    #[inline]
    pub fn threshold(&self) -> f64 {
        f64::from_bits((self.level as u64 + 1) << SHIFT)
    }

    /// Queues a node at the back of the bucket for its cost, or removes it from the queue if the cost is not finite.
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
