//! Writing batch by batch.
