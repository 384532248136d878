! flags: -fcoarray=single
program coarrays
  use iso_fortran_env
  implicit none
  type box
    real, allocatable :: cells(:)[:]
  end type
  integer :: grid(2)[3:4, -1:*], status, old, n
  integer(atomic_int_kind) :: counter[*]
  integer, allocatable :: moving[:, :], moved[:, :]
  type(box) :: crate
  type(lock_type) :: door[*]
  type(event_type) :: bell[*]
  type(team_type) :: team
  logical :: got

  if (this_image() /= 1 .or. num_images() /= 1 .or. size(failed_images()) /= 0) stop 1
  grid(:)[3, -1] = [5, 6]
  status = 9
  if (grid(2)[3, -1, stat=status] /= 6 .or. status /= 0) stop 2
  if (any(this_image(grid) /= [3, -1]) .or. any(ucobound(grid) /= [4, -1])) stop 3
  if (image_index(grid, [3, -1]) /= 1 .or. image_index(grid, [4, -1]) /= 0) stop 4
  allocate (moving[2:6, 7:*], crate%cells(3)[0:*])
  call move_alloc(moving, moved)
  if (any(coshape(moved) /= [5, 1]) .or. lcobound(moved, 2) /= 7) stop 5
  if (lcobound(crate%cells, 1) /= 0) stop 6
  n = 4
  call keeps_cobounds(grid, n)

  call atomic_define(counter[1], 5)
  call atomic_fetch_add(counter, 2, old)
  call atomic_cas(counter, n, 7, old + 10)
  if (old /= 5 .or. n /= 7 .or. counter /= 15) stop 7
  status = 9
  call co_sum(grid, stat=status)
  sync all
  sync images (*)
  critical
    if (status /= 0 .or. any(grid /= [5, 6])) stop 8
  end critical
  lock (door, acquired_lock=got)
  lock (door, stat=status)
  if (.not. got .or. status /= stat_locked) stop 9
  unlock (door)
  event post (bell[1])
  event post (bell)
  event wait (bell)
  call event_query(bell, n)
  if (n /= 1) stop 10
  form team (3, team)
  inside: change team (team)
    if (team_number() /= 3) stop 11
    exit inside
  end team inside
  if (team_number() /= -1) stop 12
contains
  subroutine keeps_cobounds(x, n)
    integer :: n, x(2)[n:*]
    n = 0
    if (lcobound(x, 1) /= 4) stop 13
  end subroutine
end program
