! Gets and puts of every form, in a ring of images.
module shared_data
  implicit none
  integer :: preset(3)[*] = [7, 8, 9]
end module

program transfers
  use shared_data
  implicit none
  type point
    integer :: id
    real(8) :: xy(2)
    character(3) :: tag
  end type
  integer :: me, next, last, i, j, status, picks(3)
  integer :: lone[*], row(8)[*], grid(6, 5)[0:1, -1:*]
  integer(1) :: small(4)[*]
  real(8), allocatable :: field(:, :)[:], copy(:, :), long(:)[:]
  complex :: wave(3)[*]
  logical :: flag[*]
  character(5) :: word[*], words(3)[*]
  character(2, kind=4) :: wide[*]
  character(8) :: text
  type(point) :: points(4)[*], one

  me = this_image()
  next = modulo(me, num_images()) + 1
  last = modulo(me - 2, num_images()) + 1
  call check(all(preset(:)[next] == [7, 8, 9]), 'an initial value, before any synchronisation')

  allocate (field(0:9, 4)[*], long(20000)[*], source=0d0)
  lone = me
  row = [(10*me + i, i=1, 8)]
  grid = reshape([(100*me + i, i=1, 30)], shape(grid))
  field = reshape([(1000*me + i, i=1, 40)], shape(field))
  long = [(me*i, i=1, size(long))]
  wave = cmplx(me, [1, 2, 3])
  flag = mod(me, 2) == 0
  write (word, '(a, i2.2)') 'img', me
  words = [word, 'other', word]
  points = [(point(i*me, [i, -me], 'p'//achar(48 + i)), i=1, 4)]
  sync all

  call check(lone[next] == next .and. lone[me] == me, 'a scalar')
  call check(flag[next] .eqv. mod(next, 2) == 0, 'a logical')
  call check(all(row(8:1:-3)[next] == 10*next + [8, 5, 2]), 'a negative stride')
  picks = [6, 1, 6]
  call check(all(row(picks)[next] == 10*next + picks), 'a vector subscript')
  call check(size(row(5:4)[next]) == 0 .and. sum(row(5:4)[next]) == 0, 'an empty section')
  copy = field(1:7:2, 4:1:-2)[next]
  call check(all(copy == 1000*next + reshape([32, 34, 36, 38, 12, 14, 16, 18], [4, 2])), 'two strides')
  copy(2:3, :) = field(4:5, [3, 1])[next]
  call check(all(copy(2:3, :) == 1000*next + reshape([25, 26, 5, 6], [2, 2])), 'gaps on both sides')
  call check(all(wave(:)[next]%im == [1, 2, 3]) .and. wave(2)[next] == cmplx(next, 2), 'complex parts')
  text = word[next](4:5)//words(2)[next]
  call check(text == achar(48 + next/10)//achar(48 + mod(next, 10))//'other', 'strings')
  one = points(3)[next]
  call check(one%id == 3*next .and. one%tag == 'p3', 'a structure')
  call check(all(points(:)[next]%xy(2) == -next), 'a component of each element')
  call check(total(row(2:6:2)[next]) == 30*next + 12, 'an argument')
  status = 9
  call check(lone[last, stat=status] == last .and. status == 0, 'STAT=')
  call check(sum([(long(i)[next], i=1, size(long), 7)]) == next*sum([(real(i, 8), i=1, size(long), 7)]), 'many elements')

  call check(all(this_image(grid) == [mod(me - 1, 2), (me - 1)/2 - 1]), 'THIS_IMAGE of a coarray')
  call check(all(ucobound(grid) == [1, (num_images() - 1)/2 - 1]), 'UCOBOUND')
  call check(product(coshape(grid)) >= num_images(), 'COSHAPE')
  call check(image_index(grid, this_image(grid)) == me .and. image_index(grid, [2, 0]) == 0, 'IMAGE_INDEX')
  call check(image_index(row, [num_images() + 1]) == 0, 'IMAGE_INDEX beyond the last image')
  call check(grid(2, 3)[mod(next - 1, 2), (next - 1)/2 - 1] == 100*next + 14, 'two cosubscripts')
  call other_cobounds(grid(:, 2:3), 5)
  sync all

  lone[next] = -me
  row([8, 2, 5])[next] = [1.9, 2.9, 3.9]
  small(:)[next] = me
  field(8:0:-4, 2)[next] = [1, 2, 3]*me
  field(:, 3)[next] = field(:, 4)[last]
  word[next] = 'ab'
  words(1:3:2)[next](2:3) = 'XYZ'
  wide[next] = 'q'
  wave(2)[next]%re = 0.5
  points(2:3)[next]%tag = ['one', 'two']
  points(1)[next] = point(-me, 0, 'new')
  do i = 1, size(long), 3
    long(i)[next] = -i
  end do
  call check(long(4)[next] == -4 .and. long(5)[next] == 5*next, 'a get after a put')
  call check(all(long(6:8)[next] == [6*next, -7, 8*next]), 'a section after single puts')
  sync all
  call check(lone == -last .and. all(small == last), 'puts of scalars')
  call check(all(row([8, 2, 5, 1]) == [1, 2, 3, 10*me + 1]), 'a put with a vector subscript')
  call check(all(field(0:8:4, 2) == [3, 2, 1]*last), 'a strided put')
  call check(field(9, 3) == 1000*(modulo(me - 3, num_images()) + 1) + 40, 'from one image to a third')
  call check(word == 'ab' .and. words(3)(1:3) == 'iXY' .and. wide == 4_'q', 'puts of strings')
  call check(wave(2) == (0.5, 2) .and. points(3)%tag == 'two' .and. points(3)%id == 3*me, 'puts of parts')
  call check(points(1)%id == -last, 'a put of a structure')
  call check(all(long(1::3) == [(-i, i=1, size(long), 3)]) .and. long(2) == 2*me, 'many single puts')
  sync all

  row = [(i, i=1, 8)]
  row(2:8) = row(1:7)[me]
  row(1:7)[me] = row(2:8) + row(1:7)[me]
  call check(all(row == [2, 3, 5, 7, 9, 11, 13, 7]), 'overlap on one image')
  row = [(i, i=1, 8)]
  sync all
  where (row(1:4)[next] > 2) row(1:4)[next] = 0
  forall (i=5:8) row(i)[next] = row(13 - i)[next]
  call double(small(2:3)[next])
  text = '42 43'
  read (text, *) lone[next], preset(2)[next]
  sync all
  call check(all(row == [1, 2, 0, 0, 8, 7, 6, 5]), 'WHERE and FORALL')
  call check(all(small == [1, 2, 2, 1]*last), 'an argument that is changed')
  call check(lone == 42 .and. all(preset == [7, 43, 9]), 'READ')

  ! What a segment has read must not be remembered in the next.
  do j = 1, 3
    sync all
    long(1) = j
    sync all
    call check(long(1)[next] == j, 'a value that changes between segments')
  end do
contains
  include 'check.inc'

  integer function total(values)
    integer, intent(in) :: values(3)
    total = sum(values)
  end function

  subroutine double(values)
    integer(1), intent(inout) :: values(:)
    values = values + values
  end subroutine

  subroutine other_cobounds(part, first)
    integer, intent(in) :: first, part(:, :)[first:*]
    call check(part(2, 2)[first + next - 1] == 100*next + 14, 'a section as a coarray dummy')
  end subroutine
end program
