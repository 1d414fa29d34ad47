//! Merging, cropping, welding, simplifying and measuring.
