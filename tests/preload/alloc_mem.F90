! Takes memory from MPI_Alloc_mem through one of Fortran's bindings, and gives it back. With
! TEST_SERVED=1, the memory must be the start of a shared segment.
program fortran_alloc_mem
    use, intrinsic :: iso_c_binding
#if defined(BINDING_mpi_f08)
    use mpi_f08
#elif defined(BINDING_mpi)
    use mpi
#endif
    implicit none
#ifdef BINDING_mpif_h
    include 'mpif.h'
#endif
    integer, parameter :: length = 100000
    integer :: status, rank, i
    integer, pointer, contiguous :: values(:)
    type(c_ptr) :: base
    character :: served

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Alloc_mem(4_MPI_ADDRESS_KIND * length, MPI_INFO_NULL, base, status)
    if (status /= MPI_SUCCESS) error stop 'there is no memory'
    call get_environment_variable('TEST_SERVED', served)
    if (served == '1') call find_segment(transfer(base, 0_c_intptr_t))
    call c_f_pointer(base, values, [length])
    values = [(i + rank, i = 1, length)]
    call MPI_Bcast(values, length, MPI_INTEGER, 0, MPI_COMM_WORLD, status)
    if (any(values /= [(i, i = 1, length)])) error stop 'the broadcast is wrong'
    call MPI_Free_mem(values, status)
    if (status /= MPI_SUCCESS) error stop 'the memory was not freed'
    call MPI_Finalize(status)
    print '(a, i0)', 'test: finished ', rank

contains

    subroutine find_segment(address)
        integer(c_intptr_t), intent(in) :: address
        integer(c_intptr_t) :: start
        integer :: maps, failure
        character(256) :: line
        open (newunit=maps, file='/proc/self/maps', action='read')
        do
            read (maps, '(a)', iostat=failure) line
            if (failure /= 0) error stop 'coll did not serve the memory'
            if (index(line, '/SYSV') == 0) cycle
            read (line(:index(line, '-') - 1), '(z16)') start
            if (start == address) exit
        end do
        close (maps)
    end subroutine
end program
