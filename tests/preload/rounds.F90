! Makes rounds of the five intercepted calls through one of Fortran's bindings, and checks every
! value. See rounds.py.
#ifdef BINDING_mpi_f08
#define COMM_HANDLE type(MPI_Comm)
#define TYPE_HANDLE type(MPI_Datatype)
#define OPTIONAL_STATUS
#else
#define COMM_HANDLE integer
#define TYPE_HANDLE integer
#define OPTIONAL_STATUS , status
#endif

program fortran_rounds
#if defined(BINDING_mpi_f08)
    use mpi_f08
#elif defined(BINDING_mpi)
    use mpi
#endif
    implicit none
#ifdef BINDING_mpif_h
    include 'mpif.h'
#endif
    integer, parameter :: unset = -1
    integer :: rounds = 0, status, rank, ranks, i
    integer, allocatable :: peers(:), ones(:), backward(:)
    COMM_HANDLE :: duplicate

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
    peers = [(i, i = 0, ranks - 1)]
    ones = [(1, i = 1, ranks)]
    backward = ranks - 1 - peers

    call plain_round(MPI_COMM_WORLD)
    call sentinel_round(MPI_COMM_WORLD)

    call MPI_Comm_dup(MPI_COMM_WORLD, duplicate, status)
    call plain_round(duplicate)
    call MPI_Comm_free(duplicate OPTIONAL_STATUS)
    call check('free', [duplicate == MPI_COMM_NULL])

    call MPI_Comm_dup(MPI_COMM_WORLD, duplicate, status)
    call MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN, status)
    call MPI_Bcast(ones, 1, MPI_INTEGER, ranks, duplicate, status)
    if (status == MPI_SUCCESS) error stop 'a root that does not exist gave no error'
    call MPI_Comm_disconnect(duplicate, status)
    call check('disconnect', [duplicate == MPI_COMM_NULL])

    call MPI_Finalize(status)
    print '(a, i0)', 'rounds: ', rounds

contains

    elemental integer function datum(from, to)
        integer, intent(in) :: from, to
        datum = 10000 * rounds + 100 * from + to
    end function

    subroutine check(what, holds)
        character(*), intent(in) :: what
        logical, intent(in) :: holds(:)
        if (status /= MPI_SUCCESS .or. .not. all(holds)) then
            write (0, *) what, ' is wrong in round', rounds, 'with status', status
            error stop
        end if
    end subroutine

    ! The varied calls reverse the order of the blocks.
    subroutine plain_round(comm)
        COMM_HANDLE, intent(in) :: comm
        integer :: send(ranks), got(ranks), strided(2 * ranks)
        send = datum(rank, peers)

        strided = unset
        if (rank == ranks - 1) strided(1::2) = send
        status = unset
        call MPI_Bcast(strided(1::2), ranks, MPI_INTEGER, ranks - 1, comm, status)
        call check('bcast', [strided(1::2) == datum(ranks - 1, peers), strided(2::2) == unset])
        status = unset
        call MPI_Alltoall(send, 1, MPI_INTEGER, got, 1, MPI_INTEGER, comm, status)
        call check('alltoall', got == datum(peers, rank))
        status = unset
        call MPI_Alltoallv(send, ones, peers, MPI_INTEGER, got, ones, backward, MPI_INTEGER, &
                           comm, status)
        call check('alltoallv', got == datum(backward, rank))
        status = unset
        call MPI_Allgather(send, 1, MPI_INTEGER, got, 1, MPI_INTEGER, comm, status)
        call check('allgather', got == datum(peers, 0))
        status = unset
        call MPI_Allgatherv(send, 1, MPI_INTEGER, got, ones, backward, MPI_INTEGER, comm, status)
        call check('allgatherv', got == datum(backward, 0))
        rounds = rounds + 1
    end subroutine

    ! MPI_BOTTOM and MPI_IN_PLACE, and no status where it is optional.
    subroutine sentinel_round(comm)
        COMM_HANDLE, intent(in) :: comm
        integer, volatile :: got(ranks)
        integer(MPI_ADDRESS_KIND) :: address(1)
        TYPE_HANDLE :: absolute

        call MPI_Get_address(got, address(1), status)
        call MPI_Type_create_hindexed(1, [ranks], address, MPI_INTEGER, absolute, status)
        call MPI_Type_commit(absolute, status)
        got = datum(rank, peers)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, comm OPTIONAL_STATUS)
        call check('bcast from the bottom', got == datum(0, peers))
        call MPI_Type_free(absolute, status)

        got = datum(rank, peers)
        call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INTEGER, &
                          comm OPTIONAL_STATUS)
        call check('alltoall in place', got == datum(peers, rank))
        got = datum(rank, backward)
        call MPI_Alltoallv(MPI_IN_PLACE, ones, peers, MPI_DATATYPE_NULL, got, ones, backward, &
                           MPI_INTEGER, comm OPTIONAL_STATUS)
        call check('alltoallv in place', got == datum(backward, rank))
        got = merge(datum(rank, 0), unset, peers == rank)
        call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INTEGER, &
                           comm OPTIONAL_STATUS)
        call check('allgather in place', got == datum(peers, 0))
        got = merge(datum(rank, 0), unset, backward == rank)
        call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, ones, backward, MPI_INTEGER, &
                            comm OPTIONAL_STATUS)
        call check('allgatherv in place', got == datum(backward, 0))
        rounds = rounds + 1
    end subroutine
end program
