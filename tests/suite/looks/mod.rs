//! How a converted model looks.
