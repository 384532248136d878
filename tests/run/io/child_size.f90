! SIZE= and the modes in child statements. The parent's SIZE= counts what its children read.
module words
  implicit none
  type word
    character(8) :: text = ''
    integer :: sizes(2) = -1, status = 0
    real :: weight = 0
  contains
    procedure :: take
    generic :: read(formatted) => take
  end type
contains
  subroutine take(self, unit, iotype, v, iostat, iomsg)
    class(word), intent(inout) :: self
    integer, intent(in) :: unit, v(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    read (unit, '(f4.0, 1x)', advance='no', size=self%sizes(1), decimal='comma', blank='zero', iostat=iostat) self%weight
    read (unit, '(a)', advance='no', size=self%sizes(2), iostat=self%status) self%text
  end subroutine
end module

use words
type(word) :: w
character(10) :: line = '1,5  plums'
integer :: unit, total, first
open (newunit=unit, status='scratch')
write (unit, '(a)') '1,5  plums', '422,25 apricots and more'
rewind (unit)
read (unit, *) w
if (any(w%sizes /= [4, 5]) .or. .not. is_iostat_eor(w%status) .or. w%text /= 'plums' .or. w%weight /= 1.5) error stop 1
read (unit, '(i2, dt)', advance='no', size=total) first, w
if (any(w%sizes /= [4, 8]) .or. w%status /= 0 .or. total /= 14 .or. first /= 42) error stop 2
read (line, '(dt)') w
if (any(w%sizes /= [4, 5])) error stop 3
end
