//! The MPI functions that take a buffer, as of MPI 4.0.

use crate::Class;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;
use strum::EnumIter;
use strum::IntoEnumIterator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter)]
pub enum Form {
    Blocking,
    /// Also the request-based one-sided calls, such as `MPI_Rput`.
    NonBlocking,
    Persistent,
    /// The halves of a split collective in MPI-IO.
    SplitBegin,
    SplitEnd,
}

const FORMS: usize = Form::SplitEnd as usize + 1;

macro_rules! functions {
    ($($class:ident $operation:ident $names:literal,)*) => {
        /// What a function does with its buffers, in whichever [`Form`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter)]
        pub enum Operation {
            $($operation),*
        }

        const OPERATIONS: &[Operation] = &[$(Operation::$operation),*];
        const CLASSES: &[Class] = &[$(Class::$class),*];
        /// A line for each operation. One string spares the plugin a relocation for each name.
        const NAMES: &str = concat!($($names, "\n"),*);
    };
}

// The class of the blocking form, the operation, and its functions in the order of `Form`.
// A dash stands for a form that MPI does not have.
functions! {
    P2p Send "MPI_Send MPI_Isend MPI_Send_init",
    P2p Ssend "MPI_Ssend MPI_Issend MPI_Ssend_init",
    P2p Rsend "MPI_Rsend MPI_Irsend MPI_Rsend_init",
    P2p Bsend "MPI_Bsend MPI_Ibsend MPI_Bsend_init",
    P2p Recv "MPI_Recv MPI_Irecv MPI_Recv_init",
    P2p Mrecv "MPI_Mrecv MPI_Imrecv",
    P2p Sendrecv "MPI_Sendrecv MPI_Isendrecv",
    P2p SendrecvReplace "MPI_Sendrecv_replace MPI_Isendrecv_replace",
    P2p Psend "- - MPI_Psend_init",
    P2p Precv "- - MPI_Precv_init",
    P2p BufferAttach "MPI_Buffer_attach",

    Datatype Pack "MPI_Pack",
    Datatype Unpack "MPI_Unpack",
    Datatype PackExternal "MPI_Pack_external",
    Datatype UnpackExternal "MPI_Unpack_external",

    Coll Bcast "MPI_Bcast MPI_Ibcast MPI_Bcast_init",
    Coll Gather "MPI_Gather MPI_Igather MPI_Gather_init",
    Coll Gatherv "MPI_Gatherv MPI_Igatherv MPI_Gatherv_init",
    Coll Scatter "MPI_Scatter MPI_Iscatter MPI_Scatter_init",
    Coll Scatterv "MPI_Scatterv MPI_Iscatterv MPI_Scatterv_init",
    Coll Allgather "MPI_Allgather MPI_Iallgather MPI_Allgather_init",
    Coll Allgatherv "MPI_Allgatherv MPI_Iallgatherv MPI_Allgatherv_init",
    Coll Alltoall "MPI_Alltoall MPI_Ialltoall MPI_Alltoall_init",
    Coll Alltoallv "MPI_Alltoallv MPI_Ialltoallv MPI_Alltoallv_init",
    Coll Alltoallw "MPI_Alltoallw MPI_Ialltoallw MPI_Alltoallw_init",
    Coll NeighborAllgather "MPI_Neighbor_allgather MPI_Ineighbor_allgather MPI_Neighbor_allgather_init",
    Coll NeighborAllgatherv "MPI_Neighbor_allgatherv MPI_Ineighbor_allgatherv MPI_Neighbor_allgatherv_init",
    Coll NeighborAlltoall "MPI_Neighbor_alltoall MPI_Ineighbor_alltoall MPI_Neighbor_alltoall_init",
    Coll NeighborAlltoallv "MPI_Neighbor_alltoallv MPI_Ineighbor_alltoallv MPI_Neighbor_alltoallv_init",
    Coll NeighborAlltoallw "MPI_Neighbor_alltoallw MPI_Ineighbor_alltoallw MPI_Neighbor_alltoallw_init",

    Reduce Allreduce "MPI_Allreduce MPI_Iallreduce MPI_Allreduce_init",
    Reduce Reduce "MPI_Reduce MPI_Ireduce MPI_Reduce_init",
    Reduce ReduceScatterBlock "MPI_Reduce_scatter_block MPI_Ireduce_scatter_block MPI_Reduce_scatter_block_init",
    Reduce ReduceScatter "MPI_Reduce_scatter MPI_Ireduce_scatter MPI_Reduce_scatter_init",
    Reduce Scan "MPI_Scan MPI_Iscan MPI_Scan_init",
    Reduce Exscan "MPI_Exscan MPI_Iexscan MPI_Exscan_init",
    Reduce ReduceLocal "MPI_Reduce_local",

    Rma WinCreate "MPI_Win_create",
    Rma WinAttach "MPI_Win_attach",
    Rma Put "MPI_Put MPI_Rput",
    Rma Get "MPI_Get MPI_Rget",

    Accumulate Accumulate "MPI_Accumulate MPI_Raccumulate",
    Accumulate GetAccumulate "MPI_Get_accumulate MPI_Rget_accumulate",
    Accumulate FetchAndOp "MPI_Fetch_and_op",
    Accumulate CompareAndSwap "MPI_Compare_and_swap",

    Io FileWrite "MPI_File_write MPI_File_iwrite",
    Io FileRead "MPI_File_read MPI_File_iread",
    Io FileWriteAt "MPI_File_write_at MPI_File_iwrite_at",
    Io FileReadAt "MPI_File_read_at MPI_File_iread_at",
    Io FileWriteShared "MPI_File_write_shared MPI_File_iwrite_shared",
    Io FileReadShared "MPI_File_read_shared MPI_File_iread_shared",
    Io FileWriteAll "MPI_File_write_all MPI_File_iwrite_all - MPI_File_write_all_begin MPI_File_write_all_end",
    Io FileReadAll "MPI_File_read_all MPI_File_iread_all - MPI_File_read_all_begin MPI_File_read_all_end",
    Io FileWriteAtAll "MPI_File_write_at_all MPI_File_iwrite_at_all - MPI_File_write_at_all_begin MPI_File_write_at_all_end",
    Io FileReadAtAll "MPI_File_read_at_all MPI_File_iread_at_all - MPI_File_read_at_all_begin MPI_File_read_at_all_end",
    Io FileWriteOrdered "MPI_File_write_ordered - - MPI_File_write_ordered_begin MPI_File_write_ordered_end",
    Io FileReadOrdered "MPI_File_read_ordered - - MPI_File_read_ordered_begin MPI_File_read_ordered_end",
}

const _: () = assert!(OPERATIONS.len() <= u64::BITS as usize);

/// One MPI function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    pub operation: Operation,
    pub form: Form,
}

impl Call {
    pub const fn new(operation: Operation, form: Form) -> Self {
        Self { operation, form }
    }

    /// Every function with its standard name, in the order of the table.
    pub fn named() -> impl Iterator<Item = (Self, &'static str)> {
        use strum::IntoEnumIterator;
        OPERATIONS
            .iter()
            .zip(NAMES.lines())
            .flat_map(|(&operation, names)| {
                let forms = Form::iter()
                    .zip(names.split(' '))
                    .filter(|(_, name)| *name != "-");
                forms.map(move |(form, name)| (Self { operation, form }, name))
            })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::named().map(|(call, _)| call)
    }

    /// The standard name, such as `MPI_Pack`; a dash if MPI lacks this form of the operation.
    pub fn name(self) -> &'static str {
        let names = NAMES
            .lines()
            .nth(self.operation as usize)
            .unwrap_or_default();
        names.split(' ').nth(self.form as usize).unwrap_or("-")
    }

    /// Its class when its datatypes are contiguous. See also [`super::Arguments::class`].
    pub const fn class(self) -> Class {
        match (CLASSES[self.operation as usize], self.form) {
            (Class::Reduce, Form::NonBlocking | Form::Persistent) => Class::Ireduce,
            (class, _) => class,
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

/// Takes a name in any letter case, with `MPI_`, `PMPI_`, `MPIX_` or no prefix.
impl FromStr for Call {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let typed = typed.trim().trim_end_matches("()");
        let bare = match typed.split_once('_') {
            Some((prefix, rest))
                if ["MPI", "PMPI", "MPIX"]
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(prefix)) =>
            {
                rest
            }
            _ => typed,
        };
        let found = Self::named().find(|(_, name)| name["MPI_".len()..].eq_ignore_ascii_case(bare));
        found
            .map(|(call, _)| call)
            .ok_or("it is not an MPI function that takes a buffer")
    }
}

impl Serialize for Call {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Call {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

/// A set of functions: for each form, a bit for each operation. In JSON it is a list of names.
#[derive(Clone, Copy, Debug, Default, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Call>", into = "Vec<Call>")]
pub struct Calls([u64; FORMS]);

impl Calls {
    pub const NONE: Self = Self([0; FORMS]);

    /// These operations, in every form.
    pub const fn of(operations: &[Operation]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < operations.len() {
            bits |= 1 << operations[index] as u32;
            index += 1;
        }
        Self([bits; FORMS])
    }

    pub const fn of_class(class: Class) -> Self {
        const OF_EACH: [Calls; Class::ALL.len()] = {
            let (mut all, mut index) = ([Calls::NONE; Class::ALL.len()], 0);
            while index < all.len() {
                all[Class::ALL[index] as usize] = Calls::listed_for(Class::ALL[index]);
                index += 1;
            }
            all
        };
        OF_EACH[class as usize]
    }

    const fn listed_for(class: Class) -> Self {
        let (mut bits, mut index) = (0, 0);
        let listed_under = if matches!(class, Class::Ireduce) {
            Class::Reduce
        } else {
            class
        };
        while index < CLASSES.len() {
            bits |= ((CLASSES[index] as u8 == listed_under as u8) as u64) << index;
            index += 1;
        }
        let all = Self([bits; FORMS]);
        match class {
            Class::Reduce => all.only(Form::Blocking),
            Class::Ireduce => all.except(all.only(Form::Blocking)),
            _ => all,
        }
    }

    pub const fn only(self, form: Form) -> Self {
        let mut bits = [0; FORMS];
        bits[form as usize] = self.0[form as usize];
        Self(bits)
    }

    pub const fn and(mut self, other: Self) -> Self {
        let mut form = 0;
        while form < FORMS {
            self.0[form] |= other.0[form];
            form += 1;
        }
        self
    }

    pub const fn except(mut self, other: Self) -> Self {
        let mut form = 0;
        while form < FORMS {
            self.0[form] &= !other.0[form];
            form += 1;
        }
        self
    }

    pub const fn intersection(self, other: Self) -> Self {
        self.except(self.except(other))
    }

    pub fn is_empty(self) -> bool {
        self.0 == Self::NONE.0
    }

    pub const fn contains(self, call: Call) -> bool {
        self.0[call.form as usize] >> call.operation as u32 & 1 != 0
    }

    /// The operations that it holds in any form.
    pub fn operations(self) -> impl Iterator<Item = Operation> {
        let mut left = self.0.into_iter().fold(0, |all, of_form| all | of_form);
        std::iter::from_fn(move || {
            let next = Operation::iter().nth(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(next)
        })
    }

    /// In the order of the table.
    pub fn iter(self) -> impl Iterator<Item = Call> {
        Call::all().filter(move |call| self.contains(*call))
    }
}

/// Bits for forms that MPI does not have make no difference.
impl PartialEq for Calls {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.iter().eq(other.iter())
    }
}

impl From<Vec<Call>> for Calls {
    fn from(calls: Vec<Call>) -> Self {
        let add = |set: Self, call: Call| set.and(Self::of(&[call.operation]).only(call.form));
        calls.into_iter().fold(Self::NONE, add)
    }
}

impl From<Calls> for Vec<Call> {
    fn from(calls: Calls) -> Self {
        calls.iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::IntoEnumIterator;

    #[test]
    fn each_function_is_in_exactly_its_own_class() {
        for call in Call::all() {
            let holding: Vec<_> = Class::iter()
                .filter(|class| Calls::of_class(*class).contains(call))
                .collect();
            assert_eq!(holding, [call.class()], "{call}");
            assert_eq!(call.name().parse(), Ok(call));
        }
    }

    #[test]
    fn a_name_reads_as_people_type_it() {
        let call = Call::new(Operation::Allreduce, Form::Persistent);
        for typed in [
            "MPIX_Allreduce_init",
            " mpi_allreduce_init() ",
            "ALLREDUCE_INIT",
        ] {
            assert_eq!(typed.parse(), Ok(call), "{typed}");
        }
        assert!("MPI_Barrier".parse::<Call>().is_err());
    }
}
