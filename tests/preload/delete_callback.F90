! Two delete callbacks make collective calls on the communicator that mpi_f08 is freeing.
module callbacks
  use mpi_f08
  implicit none
  integer :: runs = 0
  type(MPI_Comm) :: doomed ! since Open MPI 4.1 gives a callback of mpi_f08 a wrong handle
contains
  subroutine broadcast(comm, key, attribute, extra, ierror)
    type(MPI_Comm) :: comm
    integer :: key, ierror, rank, value, i
    integer(MPI_ADDRESS_KIND) :: attribute, extra
    call MPI_Comm_rank(doomed, rank)
    do i = 1, 80
      value = merge(i, -1, rank == 0)
      call MPI_Bcast(value, 1, MPI_INTEGER, 0, doomed)
      if (value /= i) error stop 'wrong data in a callback'
    end do
    runs = runs + 1
    ierror = MPI_SUCCESS
  end subroutine
end module

program delete_callback
  use callbacks
  implicit none
  type(MPI_Comm) :: comm
  integer(MPI_ADDRESS_KIND) :: nothing = 0
  integer :: keys(2), rank, life, i, ierror

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  do i = 1, 2
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, broadcast, keys(i), nothing)
  end do
  do life = 1, 6
    call MPI_Comm_split(MPI_COMM_WORLD, 0, merge(rank, -rank, mod(life, 2) == 0), comm)
    doomed = comm
    if (mod(life, 3) == 0) call broadcast(comm, keys(1), nothing, nothing, ierror)
    do i = 1, 2
      call MPI_Comm_set_attr(comm, keys(i), nothing)
    end do
    if (mod(life, 3) == 1) call broadcast(comm, keys(1), nothing, nothing, ierror)
    call MPI_Comm_free(comm)
  end do
  if (runs /= 16) error stop 'a callback did not run'
  call MPI_Finalize()
  print '(a, i0, a)', 'test: calls ', rank, ' bcast coll >= 1200'
  print '(a, i0)', 'test: finished ', rank
end program
