//! The fallback on every build that can be had.
