! Chooses a direct or a staged transfer through MPI_INFO_ENV.
! mpifort info.f90 -l:libcuda.so.1 && mpirun -n 2 ./a.out
program info
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none

  ! The driver's own calls, so that this builds without CUDA Fortran.
  interface
    integer(c_int) function cuInit(flags) bind(c, name='cuInit')
      import
      integer(c_int), value :: flags
    end function
    integer(c_int) function cuRetain(context, device) bind(c, name='cuDevicePrimaryCtxRetain')
      import
      type(c_ptr) :: context
      integer(c_int), value :: device
    end function
    integer(c_int) function cuCtxSetCurrent(context) bind(c, name='cuCtxSetCurrent')
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function cuMemAlloc(memory, bytes) bind(c, name='cuMemAlloc_v2')
      import
      type(c_ptr) :: memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function cuMemcpy(to, from, bytes) bind(c, name='cuMemcpy')
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function
  end interface

  character(len=8) :: support
  logical :: found, direct
  integer :: rank
  integer, target :: host
  integer, pointer :: device
  type(c_ptr) :: context, memory

  call MPI_Init()
  support = 'unknown'
  call MPI_Info_get(MPI_INFO_ENV, 'mpi_runtime_cuda_support', len(support), support, found)
  direct = found .and. support == 'true'
  ! It is not enough that the ranks with a no stage their own side.
  call MPI_Allreduce(MPI_IN_PLACE, direct, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD)

  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  host = merge(42, 0, rank == 0)
  call check(cuInit(0))
  call check(cuRetain(context, 0))
  call check(cuCtxSetCurrent(context))
  call check(cuMemAlloc(memory, c_sizeof(host)))
  call check(cuMemcpy(memory, c_loc(host), c_sizeof(host)))
  call c_f_pointer(memory, device)

  if (direct) then
    call MPI_Bcast(device, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
  else
    call check(cuMemcpy(c_loc(host), memory, c_sizeof(host)))
    call MPI_Bcast(host, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
    call check(cuMemcpy(memory, c_loc(host), c_sizeof(host)))
  end if

  call check(cuMemcpy(c_loc(host), memory, c_sizeof(host)))
  print '(a, i0, 3a, i0)', 'rank ', rank, ': ', merge('direct', 'staged', direct), ', got ', host
  call MPI_Finalize()

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= 0) error stop 'no usable GPU'
  end subroutine
end program
