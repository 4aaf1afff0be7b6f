//! One use of one MPI function.

use std::ops::RangeInclusive;

use verdict::calls::{Arguments, Call, Exception, Layout, Operation, Peer, Place};
use verdict::{Class, MemoryKind};

/// How many ranks the checks are made for.
pub const RANKS: RangeInclusive<i64> = 2..=256;

/// The sizes of a block in bytes. The first goes inline, the second is around the eager limits, and
/// the third takes the RDMA and pipelined paths.
pub const SIZES: [usize; 3] = [32, 16 << 10, LARGE];
pub const LARGE: usize = 4 << 20;

/// The datatype of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Contiguous,
    /// `MPI_Type_contiguous`.
    Derived,
    /// `MPI_Type_vector`.
    Vector,
    /// `MPI_DOUBLE_INT`, which reductions combine with `MPI_MAXLOC`.
    DoubleInt,
    /// Resized to twice its true extent.
    Resized,
    /// With a lower bound of 12 bytes.
    Offset,
    /// With absolute addresses, for use with `MPI_BOTTOM`.
    Bottom,
    /// `MPI_PACKED`.
    Packed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Source,
    Target,
}

/// What the odd ranks put in a window. The even ranks' is where the check says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Windows {
    Alike,
    Host,
    /// `NULL, 0`.
    Empty,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub call: Call,
    pub source: Place,
    pub target: Place,
    pub shape: Shape,
    /// The side that is contiguous whatever the shape.
    pub contiguous: Option<Side>,
    pub peer: Peer,
    pub in_place: bool,
    pub windows: Windows,
    pub sizes: &'static [usize],
    /// What its device buffers are allocated as.
    pub memory: MemoryKind,
    /// Whether the source is in plain memory all the same.
    pub from_plain: bool,
    /// `None` if it may fail although its class works: an exception concerns it, or its memory is
    /// not plain.
    pub class: Option<Class>,
    /// Whether it is tried without `--gaps`.
    pub by_default: bool,
    /// Whether it is the first of its class.
    pub leads: bool,
    /// Whether it is tried even when its class has failed.
    pub stands_alone: bool,
}

impl Check {
    /// The plainest use of `call`: contiguous, with another rank, and all on the device but a file.
    pub fn of(call: Call) -> Self {
        let file = |is_file| if is_file { Place::Host } else { Place::Device };
        let (is_io, reads) = (call.class() == Class::Io, reads_file(call));
        Self {
            name: String::new(),
            call,
            source: file(reads),
            target: file(is_io && !reads),
            shape: Shape::Contiguous,
            contiguous: None,
            peer: Peer::Other,
            in_place: false,
            windows: Windows::Alike,
            sizes: &SIZES[..2],
            memory: MemoryKind::Plain,
            from_plain: false,
            class: None,
            by_default: false,
            leads: false,
            stands_alone: false,
        }
    }

    /// How the table of calls sees it, with blocks of this size.
    pub fn arguments(&self, bytes: usize) -> Arguments {
        Arguments {
            source: self.source,
            target: self.target,
            layout: Layout {
                strided: self.shape == Shape::Vector,
                padded: matches!(self.shape, Shape::DoubleInt | Shape::Resized),
                offset: matches!(self.shape, Shape::Offset | Shape::Bottom),
                absolute: self.shape == Shape::Bottom,
                packed: self.shape == Shape::Packed,
            },
            peer: self.peer,
            in_place: self.in_place,
            mixed_windows: self.windows != Windows::Alike,
            bytes,
        }
    }

    /// The class that it belongs to, or is an exception to.
    pub fn nearest_class(&self) -> Class {
        match self.shape {
            // The class datatype stands for every derived type, whose large messages go as p2p's do.
            Shape::Derived => Class::Datatype,
            _ => self.arguments(0).class(self.call),
        }
    }

    pub fn is_under(&self, exception: &Exception) -> bool {
        let concerns = |&bytes| exception.concerns(self.call, &self.arguments(bytes));
        self.sizes.iter().any(concerns)
    }

    pub fn is_plainest(&self) -> bool {
        self.memory == MemoryKind::Plain
            && self.shape == Shape::Contiguous
            && self.arguments(0) == Self::of(self.call).arguments(0)
    }

    /// Whether it sends data that a PML cannot take as one block.
    pub fn needs_packing(&self) -> bool {
        self.call.class() != Class::Io
            && !self.uses_window()
            && self.arguments(0).layout.needs_packing()
    }

    pub fn reads_file(&self) -> bool {
        reads_file(self.call)
    }

    pub fn has_neighbours(&self) -> bool {
        use Operation::*;
        matches!(
            self.call.operation,
            NeighborAllgather
                | NeighborAllgatherv
                | NeighborAlltoall
                | NeighborAlltoallv
                | NeighborAlltoallw
        )
    }

    pub fn uses_window(&self) -> bool {
        matches!(self.call.class(), Class::Rma | Class::Accumulate)
    }

    /// Whether its failure leaves nothing to learn from `later`. A failure on host memory says that
    /// much only of the first check of a class.
    pub fn rules_out(&self, later: &Self, on_host: bool) -> bool {
        let settles_class = self.by_default && (self.leads || !on_host);
        let of_core_class = self.class.is_some_and(|class| Class::CORE.contains(&class));
        match later.memory {
            MemoryKind::Plain => {
                settles_class && self.class == Some(later.nearest_class()) && !later.stands_alone
            }
            kind if kind == self.memory => true,
            // The host can reach it, so it may work where plain memory does not.
            MemoryKind::Managed => settles_class && of_core_class && on_host,
            MemoryKind::Pool | MemoryKind::Vmm => settles_class && of_core_class,
        }
    }

    /// A name such as `iallgather_in_place_vector`.
    pub(super) fn describe(&self) -> String {
        let function = self.call.name().to_lowercase();
        let function = function
            .trim_start_matches("mpi_")
            .trim_start_matches("file_");
        let in_place = if self.in_place { "_in_place" } else { "" };
        let shape = match self.shape {
            Shape::Contiguous => "",
            Shape::Derived => "_derived",
            Shape::Vector => "_vector",
            Shape::DoubleInt => "_double_int",
            Shape::Resized => "_resized",
            Shape::Offset => "_offset",
            Shape::Packed => "_packed",
            Shape::Bottom => "_bottom",
        };
        let places = match (self.source, self.target) {
            _ if self.call.class() == Class::Io => "",
            (Place::Host, _) => "_host_to_device",
            (_, Place::Host) => "_device_to_host",
            _ => "",
        };
        let peer = match self.peer {
            Peer::Other => "",
            Peer::Own => "_to_self",
            Peer::RemoteGroup => "_intercomm",
        };
        let windows = match self.windows {
            Windows::Alike => "",
            Windows::Host => "_mixed_windows",
            Windows::Empty => "_empty_windows",
        };
        [function, in_place, shape, places, peer, windows].concat()
    }
}

fn reads_file(call: Call) -> bool {
    use Operation::*;
    matches!(
        call.operation,
        FileRead | FileReadAt | FileReadShared | FileReadAll | FileReadAtAll | FileReadOrdered
    )
}
