! Two ranks hand MPI device addresses. With an argument, they first read one themselves.
program device_buffers
#if defined(MODERN)
  use mpi_f08
  implicit none
  type(mpi_request) :: requests(2)
  type(mpi_datatype) :: row
#else
#ifdef HEADER
  implicit none
  include 'mpif.h'
#else
  use mpi
  implicit none
#endif
  integer :: requests(2), row
#endif
  ! Long enough that the ranks read each other's memory directly.
  integer, parameter :: n = 20000
  real(8), allocatable :: u(:, :), gathered(:, :)
  real(8) :: total(2), corner
  integer :: rank, other, error, i

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  other = 1 - rank
  allocate (u(n, 0:2), gathered(2, 0:1))
  !$acc data create(u) copyout(gathered, total)
  ! The last element is never written, and is only passed on.
  !$acc parallel loop
  do i = 1, n - 1
    u(i, 1) = i + rank * n
  end do

  !$acc host_data use_device(gathered, u)
  if (command_argument_count() > 0) print *, u(3, 1)
  call mpi_irecv(u(:, 0), n, mpi_real8, other, 1, mpi_comm_world, requests(1), error)
  call mpi_isend(u(:, 1), n, mpi_real8, other, 1, mpi_comm_world, requests(2), error)
  !$acc end host_data
  ! A kernel may run while MPI has the array.
  !$acc kernels
  u(:, 2) = -1
  !$acc end kernels
  call mpi_waitall(2, requests, mpi_statuses_ignore, error)

  !$acc parallel loop
  do i = 1, n - 1
    if (u(i, 0) /= i + other * n) error stop 'non-blocking'
  end do
  !$acc kernels
  total = u(1:2, 1)
  !$acc end kernels

  call mpi_type_vector(2, 1, n, mpi_real8, row, error)
  call mpi_type_commit(row, error)
  !$acc host_data use_device(u, gathered, total)
  call mpi_allreduce(mpi_in_place, total, 2, mpi_real8, mpi_sum, mpi_comm_world, error)
  call mpi_allgather(u(5, 1), 1, row, gathered, 2, mpi_real8, mpi_comm_world, error)
  call mpi_bcast(u(1, 1), 1, mpi_real8, 1, mpi_comm_world, error)
  call mpi_sendrecv(u(1, 1), 1, mpi_real8, other, 2, corner, 1, mpi_real8, other, 2, &
                    mpi_comm_world, mpi_status_ignore, error)
  !$acc end host_data
  !$acc end data

  if (any(total /= [n + 2, n + 4])) error stop 'reduction'
  if (any(reshape(gathered, [4]) /= [5, -1, n + 5, -1])) error stop 'gather'
  if (corner /= n + 1) error stop 'broadcast'
  call mpi_finalize(error)
end program
