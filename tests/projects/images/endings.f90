! The second image ends in the way that the argument names, while the others wait for it.
program endings
  use iso_fortran_env
  implicit none
  character(20) :: how, line
  integer :: grid[2, 0:*], image, status
  integer, pointer, volatile :: nowhere => null()
  real :: seconds

  call get_command_argument(1, how)
  select case (how)
  case ('turns')
    do image = 1, num_images()
      if (image == this_image()) print '(i0)', image
      sync all
    end do
    read (*, '(a)', iostat=status) line
    if (status == 0) print '(i0, 1x, a)', this_image(), trim(line)
    if (this_image() == 2) stop 4, quiet=.true.
    stop
  case ('idle')
    if (this_image() == 1) call sleep(1)
    sync all
    call cpu_time(seconds)
    if (seconds > 0.25) error stop 'a waiting image has been spinning'
    stop
  end select

  print '(a, i0)', 'process ', getpid()
  sync all
  if (this_image() == 2) then
    select case (how)
    case ('error'); error stop 7
    case ('crash'); nowhere = 1
    case ('killed'); call kill(getpid(), 9)
    case ('fail'); fail image
    case ('stop'); stop
    case ('cosubscript'); grid[this_image() + 1, 0] = 1
    case ('image'); grid[2, 1] = 1
    case ('mismatch'); call co_sum(image)
    case ('hang'); call sleep(600)
    end select
  end if
  sync all
  print *, 'survived'
end program
