//! What a preview shows.
