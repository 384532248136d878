! flags: -fopenmp
! Copies get their values through the assignment of their type, or those of their components.
module stamps
  implicit none
  type stamp
    integer :: copies = 0
  contains
    procedure :: assign
    generic :: assignment(=) => assign
  end type
  type letter
    type(stamp) :: corner
    integer, allocatable :: lines(:)
  end type
  type(letter) :: kept
  !$omp threadprivate(kept)
contains
  elemental subroutine assign(to, from)
    class(stamp), intent(inout) :: to
    type(stamp), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine
end module

use stamps
use omp_lib
implicit none
type(stamp) :: one, several(3)
type(stamp), allocatable :: grown(:)
type(letter) :: post
class(*), allocatable :: anything
integer :: i, total = 0
allocate (grown(2), post%lines(2))
allocate (letter :: anything)
post%lines = 7
!$omp parallel firstprivate(one, several, grown, post, anything) copyin(kept) num_threads(2)
if (one%copies /= 1 .or. any(several%copies /= 1) .or. any(grown%copies /= 1)) error stop 1
if (post%corner%copies /= 1 .or. any(post%lines /= 7)) error stop 2
if (kept%corner%copies /= omp_get_thread_num()) error stop 3
select type (anything)
type is (letter)
  if (anything%corner%copies /= 1) error stop 4
end select
!$omp task firstprivate(post)
if (post%corner%copies /= 2) error stop 5
!$omp end task
!$omp barrier
!$omp single
one%copies = 10
!$omp end single copyprivate(one)
!$omp atomic
total = total + one%copies
!$omp end parallel
if (total /= 10 + 11) error stop 6
!$omp parallel do firstprivate(one, grown, post) lastprivate(one, grown, post) num_threads(2)
do i = 1, 2
end do
if (one%copies /= 2 .or. any(grown%copies /= 2) .or. post%corner%copies /= 2) error stop 7
end
