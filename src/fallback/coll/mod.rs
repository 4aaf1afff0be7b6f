//! A coll component that sits on top of the others, and hands them mirrors of device buffers.

mod buffers;
mod component;
mod entries;
mod module;
mod neighbors;
mod roles;
mod stage;

pub use component::{Events, add_component};
