//! Sampling, normalising and selecting.
