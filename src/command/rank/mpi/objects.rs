//! Datatypes, operators, windows and files.
//!
//! The first two are freed when dropped. Freeing the others is collective, and would wait for ever
//! after an error on one rank, so they end only in `close`.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::api::{
    Address, Comm, FileHandle, MODE_RDWR, Message, Op, SEEK_SET, STATUS_IGNORE, Type, UserFunction,
    Win,
};
use super::world::Mpi;
use crate::rank::memory::Region;

pub struct Datatype<'a> {
    /// `None` for a predefined one.
    owner: Option<&'a Mpi>,
    handle: Type,
}

impl<'a> Datatype<'a> {
    pub fn int(mpi: &Mpi) -> Self {
        Self {
            owner: None,
            handle: mpi.int,
        }
    }

    pub fn packed(mpi: &Mpi) -> Self {
        Self {
            owner: None,
            handle: mpi.packed,
        }
    }

    pub fn double_int(mpi: &Mpi) -> Self {
        Self {
            owner: None,
            handle: mpi.double_int,
        }
    }

    pub fn contiguous(mpi: &'a Mpi, length: c_int) -> Result<Self> {
        // SAFETY: the old type is predefined, and `new` is a place for a handle.
        Self::commit(mpi, |new| unsafe {
            mpi.api.MPI_Type_contiguous(length, mpi.int, new)
        })
    }

    /// `runs` runs of `run` integers, with gaps as long between them.
    pub fn vector(mpi: &'a Mpi, runs: c_int, run: c_int) -> Result<Self> {
        Self::strided(mpi, runs, run, 2 * run)
    }

    /// `runs` runs of `run` integers, which start `stride` integers apart.
    pub fn strided(mpi: &'a Mpi, runs: c_int, run: c_int, stride: c_int) -> Result<Self> {
        // SAFETY: the old type is predefined, and `new` is a place for a handle.
        Self::commit(mpi, |new| unsafe {
            mpi.api.MPI_Type_vector(runs, run, stride, mpi.int, new)
        })
    }

    /// One run of integers that starts `displacement` bytes from the buffer's address.
    pub fn displaced(mpi: &'a Mpi, run: c_int, displacement: isize) -> Result<Self> {
        // SAFETY: both lists have one entry, and `new` is a place for a handle.
        Self::commit(mpi, |new| unsafe {
            mpi.api
                .MPI_Type_create_hindexed(1, &run, &displacement, mpi.int, new)
        })
    }

    pub fn resized(&self, mpi: &'a Mpi, extent: isize) -> Result<Self> {
        // SAFETY: the old type is alive, and `new` is a place for a handle.
        Self::commit(mpi, |new| unsafe {
            mpi.api.MPI_Type_create_resized(self.handle, 0, extent, new)
        })
    }

    fn commit(mpi: &'a Mpi, create: impl FnOnce(&mut Type) -> Result<()>) -> Result<Self> {
        let mut handle = Type::default();
        create(&mut handle)?;
        // SAFETY: `create` has just made the type.
        unsafe { mpi.api.MPI_Type_commit(&mut handle) }?;
        Ok(Self {
            owner: Some(mpi),
            handle,
        })
    }

    pub fn handle(&self) -> Type {
        self.handle
    }
}

impl Drop for Datatype<'_> {
    fn drop(&mut self) {
        if let Some(mpi) = self.owner {
            // SAFETY: the type is ours, and MPI keeps it for any operation that still uses it.
            let _ = unsafe { mpi.api.MPI_Type_free(&mut self.handle) };
        }
    }
}

pub struct Operator<'a> {
    /// `None` for a predefined one.
    owner: Option<&'a Mpi>,
    handle: Op,
}

impl<'a> Operator<'a> {
    pub fn sum(mpi: &Mpi) -> Self {
        Self {
            owner: None,
            handle: mpi.sum,
        }
    }

    pub fn maxloc(mpi: &Mpi) -> Self {
        Self {
            owner: None,
            handle: mpi.maxloc,
        }
    }

    pub fn commutative(mpi: &'a Mpi, function: UserFunction) -> Result<Self> {
        let mut handle = Op::default();
        // SAFETY: MPI only stores the function, until a reduction is given the operator.
        unsafe { mpi.api.MPI_Op_create(function, 1, &mut handle) }?;
        Ok(Self {
            owner: Some(mpi),
            handle,
        })
    }

    pub fn handle(&self) -> Op {
        self.handle
    }
}

impl Drop for Operator<'_> {
    fn drop(&mut self) {
        if let Some(mpi) = self.owner {
            // SAFETY: the operator is ours, and MPI keeps it for any operation that still uses it.
            let _ = unsafe { mpi.api.MPI_Op_free(&mut self.handle) };
        }
    }
}

/// A window of all ranks, whose displacements are in bytes.
#[must_use]
pub struct Window<'a> {
    mpi: &'a Mpi,
    handle: Win,
    /// Of a dynamic window, what this rank has attached and where each rank's memory starts.
    attached: Option<Address>,
    starts: Vec<isize>,
}

impl<'a> Window<'a> {
    /// A rank that has no `memory` to expose passes `NULL, 0`, or attaches nothing.
    pub fn open(mpi: &'a Mpi, memory: Option<Region>, dynamic: bool) -> Result<Self> {
        let (api, mut handle) = (&mpi.api, Win::default());
        let base = memory.map_or(Address::BOTTOM, |memory| Address(memory.start()));
        let bytes = memory.map_or(0, |memory| memory.bytes() as isize);
        let attached = memory.and(dynamic.then_some(base));
        // SAFETY: a region has that many bytes and is never freed. The first call makes the window.
        unsafe {
            match dynamic {
                true => api.MPI_Win_create_dynamic(mpi.no_info, mpi.world, &mut handle)?,
                false => api.MPI_Win_create(base, bytes, 1, mpi.no_info, mpi.world, &mut handle)?,
            }
            api.MPI_Win_set_errhandler(handle, mpi.errors_return)?;
            if let Some(base) = attached {
                api.MPI_Win_attach(handle, base, bytes)?;
            }
        }
        let starts = if dynamic {
            mpi.share(base.0 as isize)?
        } else {
            Vec::new()
        };
        Ok(Self {
            mpi,
            handle,
            attached,
            starts,
        })
    }

    pub fn handle(&self) -> Win {
        self.handle
    }

    /// The displacement at which the memory of `rank` starts.
    pub fn start(&self, rank: c_int) -> isize {
        self.starts.get(rank as usize).copied().unwrap_or(0)
    }

    /// Runs `access` under a lock on all ranks if `passive`, and otherwise between two fences.
    pub fn epoch(&self, passive: bool, access: impl FnOnce() -> Result<()>) -> Result<()> {
        let (api, world) = (&self.mpi.api, self.mpi.world);
        // SAFETY: the window is open, and these calls take nothing else.
        let synchronise = |opens| unsafe {
            match (passive, opens) {
                (false, _) => api.MPI_Win_fence(0, self.handle),
                (true, true) => self
                    .mpi
                    .barrier(world)
                    .and_then(|()| api.MPI_Win_lock_all(0, self.handle)),
                (true, false) => api
                    .MPI_Win_unlock_all(self.handle)
                    .and_then(|()| self.mpi.barrier(world)),
            }
        };
        synchronise(true)?;
        access()?;
        synchronise(false)
    }

    pub fn close(mut self) -> Result<()> {
        // SAFETY: the window is open, no epoch borrows it, and this memory is attached to it.
        unsafe {
            if let Some(base) = self.attached {
                self.mpi.api.MPI_Win_detach(self.handle, base)?;
            }
            self.mpi.api.MPI_Win_free(&mut self.handle)
        }
    }
}

/// A file that all ranks have open, whose offsets are in bytes.
#[must_use]
pub struct File<'a> {
    mpi: &'a Mpi,
    handle: FileHandle,
}

impl<'a> File<'a> {
    /// Puts this rank's own file pointer at `offset`.
    pub fn open(mpi: &'a Mpi, path: &Path, offset: i64) -> Result<Self> {
        let (name, mut handle) = (
            CString::new(path.as_os_str().as_bytes())?,
            FileHandle::default(),
        );
        // SAFETY: the name is terminated, and the first call makes the handle.
        unsafe {
            mpi.api.MPI_File_open(
                mpi.world,
                name.as_ptr(),
                MODE_RDWR,
                mpi.no_info,
                &mut handle,
            )?;
            mpi.api.MPI_File_seek(handle, offset, SEEK_SET)?;
        }
        Ok(Self { mpi, handle })
    }

    pub fn handle(&self) -> FileHandle {
        self.handle
    }

    pub fn close(mut self) -> Result<()> {
        // SAFETY: the file is open.
        unsafe { self.mpi.api.MPI_File_close(&mut self.handle) }
    }
}

impl Mpi {
    /// Waits for a message from `source`, and takes it out of matching.
    pub fn match_message(&self, source: c_int, tag: c_int, comm: Comm) -> Result<Message> {
        let mut message = Message::default();
        // SAFETY: no communicator is ever freed, and the handle goes to a local.
        unsafe {
            self.api
                .MPI_Mprobe(source, tag, comm, &mut message, STATUS_IGNORE)
        }?;
        Ok(message)
    }

    /// Runs `sends` with `room` attached for buffered sends. After an error it stays attached.
    pub fn buffering(&self, room: Region, sends: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut address = Address(room.start());
        // SAFETY: a region has that many bytes, and is never freed.
        unsafe { self.api.MPI_Buffer_attach(address, room.bytes() as c_int) }?;
        sends()?;
        // SAFETY: both results go to locals.
        unsafe { self.api.MPI_Buffer_detach(&mut address, &mut 0) }
    }
}
