! flags: -fopenacc
! with: cuda_calls.f90
! devices: sim cuda
! Queues keep their order with the work of CUDA's libraries, and with waits made through CUDA.
program library_streams
  use cuda_calls
  implicit none
  integer, parameter :: n = 300
  integer(c_intptr_t), parameter :: default_stream = 0
  integer :: source(n), copied(n), other(n), total, i
  integer(c_intptr_t) :: stream

  source = 7
  copied = 0
  !$acc enter data copyin(source, copied) create(other)

  ! A queue follows a library that works on the default stream.
  !$acc host_data use_device(source, copied)
  call start_copy(copied, source, n, default_stream)
  !$acc end host_data
  !$acc parallel loop async(1)
  do i = 1, n
    other(i) = copied(i) + 1
  end do
  ! Synchronous work follows the queues.
  total = 0
  !$acc parallel loop reduction(+: total)
  do i = 1, n
    total = total + other(i)
  end do
  if (total /= 8 * n) error stop 1

  ! A wait of either kind through CUDA completes an update.
  !$acc update self(other) async(2)
  call call_driver('cuCtxSynchronize', [integer(8) ::])
  if (any(other /= 8)) error stop 2
  stream = stream_of(3)
  !$acc update self(copied) async(3)
  call call_driver('cuStreamSynchronize', [stream])
  if (any(copied /= 7)) error stop 3

  ! Memory that a library has yet to read on a queue's stream goes to nobody else.
  !$acc host_data use_device(other, copied)
  call start_copy(copied, other, n, stream)
  !$acc end host_data
  !$acc exit data delete(other) async(3)
  other = -1
  !$acc enter data copyin(other) async(4)
  !$acc wait(4)
  !$acc update self(copied) async(3)
  !$acc wait(3)
  if (any(copied /= 8)) error stop 4

  ! Likewise on the default stream.
  !$acc host_data use_device(source, copied)
  call start_copy(copied, source, n, default_stream)
  !$acc end host_data
  !$acc exit data delete(source)
  source = -1
  !$acc enter data copyin(source) async(4)
  !$acc wait
  !$acc update self(copied)
  if (any(copied /= 7)) error stop 5
end program
