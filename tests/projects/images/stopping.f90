! The last image stops early. The others hear of it, and can still use its data.
program stopping
  use iso_fortran_env
  implicit none
  type box
    integer, allocatable :: kept(:)
  end type
  type(box) :: legacy[*]
  integer, allocatable :: late[:], early[:]
  integer :: n, status, value
  character(80) :: message

  n = num_images()
  legacy%kept = [this_image()]
  allocate (early[*], source=3)
  if (this_image() == n) stop
  sync all (stat=status, errmsg=message)
  call check(status == stat_stopped_image .and. index(message, 'has stopped') > 0, 'SYNC ALL')
  sync images (n, stat=status)
  call check(status == stat_stopped_image, 'SYNC IMAGES')
  call check(image_status(n) == stat_stopped_image .and. any(stopped_images() == n), 'IMAGE_STATUS')
  call check(image_status(this_image()) == 0 .and. size(failed_images()) == 0, 'a running image')
  value = 1
  call co_sum(value, stat=status)
  call check(status == stat_stopped_image, 'a reduction')
  call co_broadcast(value, 1, stat=status)
  call check(status == stat_stopped_image, 'a broadcast')
  allocate (late[*], stat=status)
  call check(status == stat_stopped_image .and. .not. allocated(late), 'ALLOCATE')
  call check(legacy[n]%kept(1) == n .and. early[n] == 3, 'its data')
  deallocate (early, stat=status)
  call check(status == stat_stopped_image, 'DEALLOCATE')
contains
  include 'check.inc'
end program
