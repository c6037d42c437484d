! Gather, scatter, alltoallw and the nonblocking forms, through one of Fortran's bindings.
program requests
#if defined(BINDING_mpi_f08)
    use mpi_f08
#elif defined(BINDING_mpi)
    use mpi
#endif
    implicit none
#ifdef BINDING_mpif_h
    include 'mpif.h'
#endif
#ifdef BINDING_mpi_f08
    type(MPI_Request) :: pair(2)
    type(MPI_Status) :: statuses(2)
    type(MPI_Datatype), allocatable :: types(:)
#define SOURCE_OF(i) statuses(i)%MPI_SOURCE
#else
    integer :: pair(2), statuses(MPI_STATUS_SIZE, 2)
    integer, allocatable :: types(:)
#define SOURCE_OF(i) statuses(MPI_SOURCE, i)
#endif
    integer :: status, rank, n, i, way, left, found, indices(2)
    integer, volatile :: word, token
    integer, allocatable, volatile :: row(:), column(:)
    integer, allocatable :: ones(:), places(:), bytes(:)
    logical :: flag

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Comm_size(MPI_COMM_WORLD, n, status)
    left = mod(rank + n - 1, n)
    ones = [(1, i = 1, n)]
    places = [(n - i, i = 1, n)]
    bytes = 4 * places
    types = [(MPI_INTEGER, i = 1, n)]
    row = ones
    column = ones

    call MPI_Gather(rank, 1, MPI_INTEGER, row, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, status)
    call check('gather', rank /= 1 .or. all(row == [(i, i = 0, n - 1)]))
    call MPI_Scatterv(row, ones, places, MPI_INTEGER, word, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, status)
    call check('scatterv', word == n - 1 - rank)
    row = [(100 * rank + i, i = 0, n - 1)]
    call MPI_Ialltoallw(row, ones, bytes, types, column, ones, bytes, types, MPI_COMM_WORLD, pair(1), status)
    call MPI_Wait(pair(1), MPI_STATUS_IGNORE, status)
    call check('ialltoallw', all(column == 100 * places + n - 1 - rank) .and. pair(1) == MPI_REQUEST_NULL)

    do way = 1, 6
        word = way
        call MPI_Iallreduce(MPI_IN_PLACE, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, pair(1), status)
        call MPI_Irecv(token, 1, MPI_INTEGER, left, way, MPI_COMM_WORLD, pair(2), status)
        call MPI_Send(rank, 1, MPI_INTEGER, mod(rank + 1, n), way, MPI_COMM_WORLD, status)
        do while (pair(1) /= MPI_REQUEST_NULL .or. pair(2) /= MPI_REQUEST_NULL)
            if (way == 1) call MPI_Waitall(2, pair, statuses, status)
            if (way == 2) call MPI_Testall(2, pair, flag, MPI_STATUSES_IGNORE, status)
            if (way == 3) call MPI_Waitany(2, pair, found, MPI_STATUS_IGNORE, status)
            if (way == 4) call MPI_Testany(2, pair, found, flag, MPI_STATUS_IGNORE, status)
            if (way == 5) call MPI_Waitsome(2, pair, found, indices, MPI_STATUSES_IGNORE, status)
            if (way == 6) call MPI_Testsome(2, pair, found, indices, MPI_STATUSES_IGNORE, status)
        end do
        call check('iallreduce', word == n * way .and. token == left .and. SOURCE_OF(2) == left)
    end do

#if HAS_PERSISTENT
    call MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, pair(1), status)
    call MPI_Start(pair(1), status)
#else
    call MPI_Ibarrier(MPI_COMM_WORLD, pair(1), status)
#endif
    flag = .false.
    do while (.not. flag)
        call MPI_Test(pair(1), flag, MPI_STATUS_IGNORE, status)
    end do
#if HAS_PERSISTENT
    call MPI_Request_free(pair(1), status)
#endif
    call check('barrier', pair(1) == MPI_REQUEST_NULL)

    call MPI_Finalize(status)
    print '(a, i0, a)', 'test: calls ', rank, ' gather coll == 1', 'test: calls ', rank, ' scatterv coll == 1', &
        'test: calls ', rank, ' alltoallw coll == 1', 'test: calls ', rank, ' allreduce coll == 6', &
        'test: calls ', rank, ' barrier coll == 1'
    print '(a, i0)', 'test: finished ', rank

contains

    subroutine check(what, holds)
        character(*), intent(in) :: what
        logical, intent(in) :: holds
        if (status /= MPI_SUCCESS .or. .not. holds) then
            write (0, *) what, ' is wrong, with status', status
            error stop
        end if
    end subroutine
end program
