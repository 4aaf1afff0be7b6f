//! Tables of C functions that are looked up at run time, so that the command links neither MPI nor CUDA.

use anyhow::Result;
use libloading::os::unix::Library;

/// Declares a struct of functions that return `int`, and its `find`.
macro_rules! functions {
    ($visibility:vis struct $table:ident { $($name:ident($($parameter:ty),*);)* }) => {
        #[allow(non_snake_case)]
        $visibility struct $table {
            $($visibility $name: unsafe extern "C" fn($($parameter),*) -> std::ffi::c_int,)*
        }

        impl $table {
            fn find(library: &'static libloading::os::unix::Library) -> anyhow::Result<Self> {
                Ok(Self {
                    // SAFETY: the table gives each function the signature that its standard does.
                    $($name: unsafe { $crate::rank::functions::symbol(library, stringify!($name)) }?,)*
                })
            }
        }
    };
}
pub(super) use functions;

/// # Safety
/// `T` must be a pointer of the symbol's true type.
pub unsafe fn symbol<T: Copy>(library: &'static Library, name: &str) -> Result<T> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    Ok(*unsafe { library.get::<T>(name.as_bytes()) }?)
}
