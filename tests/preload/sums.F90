! Reductions of Fortran's own types, through one of its bindings.
program sums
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
    type(MPI_Op) :: op
    type(MPI_Datatype) :: parameterised
    procedure(MPI_User_function) :: append_digit
#else
    integer :: op, parameterised
    external append_digit
#endif
    integer :: status, rank, n, i, total, word, pair(2), digits(2)
    integer, allocatable :: row(:)
    integer(8) :: long
    real :: single
    real(16) :: quad
    double precision :: located(2)
    complex(8) :: turned
    logical :: flags(3)

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Comm_size(MPI_COMM_WORLD, n, status)
    total = n * (n - 1) / 2

    long = rank * 2_8**40
    call MPI_Allreduce(MPI_IN_PLACE, long, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, status)
    call check('integer8', long == total * 2_8**40)
    call MPI_Allreduce(real(rank), single, 1, MPI_REAL, MPI_MAX, MPI_COMM_WORLD, status)
    call check('real', single == n - 1)
    call MPI_Type_create_f90_real(6, 30, parameterised, status)
    call MPI_Allreduce(real(rank), single, 1, parameterised, MPI_SUM, MPI_COMM_WORLD, status)
    call check('f90_real', single == total)
    quad = 1 + 2.0_16**(-100)
    call MPI_Allreduce(MPI_IN_PLACE, quad, 1, MPI_REAL16, MPI_SUM, MPI_COMM_WORLD, status)
    call check('real16', quad == n + n * 2.0_16**(-100))
    turned = (1, 1)
    call MPI_Allreduce(MPI_IN_PLACE, turned, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD, status)
    call check('complex', turned == (1.0_8, 1.0_8)**n)
    flags = [.true., rank == 1, rank < 2]
    call MPI_Allreduce(MPI_IN_PLACE, flags, 3, MPI_LOGICAL, MPI_LXOR, MPI_COMM_WORLD, status)
    call check('logical', all(flags .eqv. [mod(n, 2) == 1, .true., .false.]))
    located = [7, n - rank]
    call MPI_Allreduce(MPI_IN_PLACE, located, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD, status)
    call check('maxloc', all(located == [7, 1]))
    call MPI_Reduce([-rank, rank], pair, 1, MPI_2INTEGER, MPI_MINLOC, 1, MPI_COMM_WORLD, status)
    call check('minloc', rank /= 1 .or. all(pair == [1 - n, n - 1]))

    row = [(i + rank, i = 0, n - 1)]
    call MPI_Reduce_scatter_block(row, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, status)
    call check('reduce_scatter_block', word == n * rank + total)
    call MPI_Reduce_scatter(MPI_IN_PLACE, row, [(1, i = 1, n)], MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, status)
    call check('reduce_scatter', row(1) == word)
    call MPI_Exscan(1, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, status)
    call check('exscan', rank == 0 .or. word == rank)
    call MPI_Op_create(append_digit, .false., op, status)
    call MPI_Scan([rank + 1, 10], digits, 1, MPI_2INTEGER, op, MPI_COMM_WORLD, status)
    call check('scan', digits(1) == sum([((i + 1) * 10**(rank - i), i = 0, rank)]))
    call MPI_Op_free(op, status)
    call MPI_Barrier(MPI_COMM_WORLD, status)
    call check('barrier', .true.)

    call MPI_Finalize(status)
    print '(a, i0, a)', 'test: calls ', rank, ' allreduce coll == 7', 'test: calls ', rank, ' reduce coll == 1', &
        'test: calls ', rank, ' reduce_scatter coll == 2', 'test: calls ', rank, ' scan coll == 1', &
        'test: calls ', rank, ' exscan coll == 1'
    print '(a, i0, a)', 'test: calls ', rank, ' barrier coll == 1'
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

! A pair is a number and the power of ten above it.
#ifdef BINDING_mpi_f08
subroutine append_digit(left_address, right_address, count, datatype)
    use mpi_f08
    use iso_c_binding
    type(c_ptr), value :: left_address, right_address
    integer :: count
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:, :), right(:, :)
    call c_f_pointer(left_address, left, [2, count])
    call c_f_pointer(right_address, right, [2, count])
#else
subroutine append_digit(left, right, count, datatype)
    integer :: count, datatype, left(2, count), right(2, count)
#endif
    right(1, :) = left(1, :) * right(2, :) + right(1, :)
    right(2, :) = left(2, :) * right(2, :)
end subroutine
