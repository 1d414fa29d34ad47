//! The choices about outputs.
