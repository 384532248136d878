program threads_and_devices
  use openacc
  implicit none
  type box
    integer, allocatable :: values(:)
  end type
  type(box) :: own[*]
  integer, allocatable :: squares(:)[:]
  integer :: me, next, i, total

  me = this_image()
  next = modulo(me, num_images()) + 1
  call check(acc_get_device_num(acc_get_device_type()) == mod(me - 1, 2), 'each image takes the next device')
  allocate (squares(1000)[*], own%values(1000))
  !$acc parallel loop copyout(squares)
  do i = 1, 1000
    squares(i) = me*i*i
  end do
  sync all
  total = 0
  !$omp parallel do num_threads(3) reduction(+:total)
  do i = 1, 1000
    total = total + squares(i)[next]/i
    own[next]%values(i) = i
  end do
  sync all
  call check(total == next*500500 .and. sum(own%values) == 500500, 'transfers by several threads')
contains
  include 'check.inc'
end program
