! Fortran's bindings on device memory: a shift round the ring, and two reductions. It links with
! libcuda.so.1, and stops with an error unless the results are right.
program ring
    use, intrinsic :: iso_c_binding
    use mpi_f08
    implicit none

    interface
        integer(c_int) function cuInit(flags) bind(c, name='cuInit')
            import
            integer(c_int), value :: flags
        end function
        integer(c_int) function retain_context(context, device) bind(c, name='cuDevicePrimaryCtxRetain')
            import
            type(c_ptr) :: context
            integer(c_int), value :: device
        end function
        integer(c_int) function set_context(context) bind(c, name='cuCtxSetCurrent')
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function synchronize() bind(c, name='cuCtxSynchronize')
            import
        end function
        integer(c_int) function allocate_on_device(address, bytes) bind(c, name='cuMemAlloc_v2')
            import
            type(c_ptr) :: address
            integer(c_size_t), value :: bytes
        end function
        integer(c_int) function copy(to, from, bytes) bind(c, name='cuMemcpy')
            import
            type(c_ptr), value :: to, from
            integer(c_size_t), value :: bytes
        end function
    end interface

    integer, parameter :: n = 5000
    integer, target :: host(n)
    integer, pointer, contiguous, asynchronous :: mine(:), theirs(:)
    integer :: rank, ranks, left, i
    type(c_ptr) :: context
    type(MPI_Request) :: request

    call check(cuInit(0))
    call check(retain_context(context, 0))
    call check(set_context(context))
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    left = modulo(rank - 1, ranks)

    host = [(i + rank, i = 1, n)]
    mine => on_device()
    theirs => on_device()

    call MPI_Irecv(theirs, n, MPI_INTEGER, left, 0, MPI_COMM_WORLD, request)
    call MPI_Send(mine, n, MPI_INTEGER, modulo(rank + 1, ranks), 0, MPI_COMM_WORLD)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect(theirs, [(i + left, i = 1, n)])

    call MPI_Iallreduce(mine, theirs, n, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect(theirs, [(i + ranks - 1, i = 1, n)])

    call MPI_Allreduce(MPI_IN_PLACE, theirs, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call expect(theirs, [((i + ranks - 1) * ranks, i = 1, n)])

    if (rank == 0) print '(a)', 'the results are right'
    call MPI_Finalize()

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= 0) error stop 'the CUDA driver failed'
    end subroutine

    ! A copy of `host`.
    function on_device() result(array)
        integer, pointer, contiguous :: array(:)
        type(c_ptr) :: address
        call check(allocate_on_device(address, c_sizeof(host)))
        call check(copy(address, c_loc(host), c_sizeof(host)))
        call check(synchronize())
        call c_f_pointer(address, array, [n])
    end function

    subroutine expect(array, values)
        integer, pointer, contiguous, intent(in) :: array(:)
        integer, intent(in) :: values(n)
        call check(copy(c_loc(host), c_loc(array), c_sizeof(host)))
        if (any(host /= values)) error stop 'wrong data'
    end subroutine
end program
