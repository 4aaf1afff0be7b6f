//! What, in the arguments of one call, decides whether it works on device memory.

use super::functions::Call;
use crate::Class;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    Host,
    #[default]
    Device,
}

/// How the datatypes lay the data out. The default is one block that starts at the buffer's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// There are gaps inside an element, as in a vector.
    pub strided: bool,
    /// The extent is larger than the true extent, as in `MPI_DOUBLE_INT` or a resized type.
    pub padded: bool,
    /// The true lower bound is not zero.
    pub offset: bool,
    /// The buffer's address is not in the memory that holds the data, as with `MPI_BOTTOM`.
    pub absolute: bool,
    /// In a collective, one of the two datatypes is `MPI_PACKED` and the other is not.
    pub packed: bool,
}

impl Layout {
    pub fn has_gaps(self) -> bool {
        self.strided || self.padded
    }

    /// Whether pml/ucx has Open MPI pack the data, rather than hand the buffer to UCX
    /// (`pml_ucx_datatype.c`, 5.0.10).
    pub fn needs_packing(self) -> bool {
        self.has_gaps() || self.offset || self.absolute
    }
}

/// Who is on the other side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Peer {
    /// Another rank, or for a collective the ranks of an intra-communicator.
    #[default]
    Other,
    /// The calling rank itself, or for a collective a communicator of one rank.
    Own,
    /// The remote group of an inter-communicator.
    RemoteGroup,
}

/// The default is a contiguous transfer from device to device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arguments {
    /// Where the data comes from: the send buffer, the packed buffer of `MPI_Unpack`, the origin of
    /// a Put or the window of a Get. A file counts as host memory.
    pub source: Place,
    /// Where it goes. Where one buffer is both, the two places are the same. A caller that cannot
    /// see the other side of a message gives the place of its own.
    pub target: Place,
    pub layout: Layout,
    pub peer: Peer,
    pub in_place: bool,
    /// The ranks' windows are not all in the same kind of memory, or some are `NULL, 0`.
    pub mixed_windows: bool,
    /// The size of one message, or of one rank's block in a collective.
    pub bytes: usize,
}

impl Arguments {
    /// The class that `call` falls in with these arguments.
    pub fn class(&self, call: Call) -> Class {
        match call.class() {
            Class::P2p if self.layout.needs_packing() => Class::Datatype,
            class => class,
        }
    }

    pub fn is_host_to_device(&self) -> bool {
        (self.source, self.target) == (Place::Host, Place::Device)
    }
}
