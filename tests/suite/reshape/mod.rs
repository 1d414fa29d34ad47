//! Reshaping, measures, and render buffers in a chosen layout.

mod layouts;
