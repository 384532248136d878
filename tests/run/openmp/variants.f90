! flags: -fopenmp
! with: greetings.f90
! Metadirectives, and variants and reductions that come from a module file.
program variants
  use omp_lib
  use greetings, only: greeting, word
  implicit none
  integer :: threads, i
  logical :: wanted
  type(word) :: longest

  if (greeting() /= 1) error stop 1
  !$omp parallel num_threads(2)
  if (greeting() /= 2) error stop 2
  !$omp end parallel
  do i = 0, 1
    !$omp dispatch novariants(i == 0)
    threads = greeting()
    if (threads /= 1 + 2 * i) error stop 3
  end do

  do i = 1, 2
    wanted = i == 2
    !$omp begin metadirective when(user={condition(wanted)}: parallel num_threads(3)) &
    !$omp& when(device={kind(gpu)}: parallel num_threads(5))
    !$omp atomic write
    threads = omp_get_num_threads()
    !$omp end metadirective
    if (threads /= 2 * i - 1) error stop 4
  end do

  !$omp begin metadirective &
  !$omp& when(target_device={device_num(omp_initial_device), kind(host)}: parallel num_threads(3))
  !$omp atomic write
  threads = -omp_get_num_threads()
  !$omp end metadirective
  if (threads /= -3) error stop 6

  longest%text = ''
  !$omp metadirective when(device={arch(x86_64)}: parallel do num_threads(3) reduction(longer: longest))
  do i = 1, 6
    longest%text = repeat('x', i)
  end do
  if (len(longest%text) /= 6) error stop 5
end program
