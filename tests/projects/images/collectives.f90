program collectives
  implicit none
  type pair
    integer :: first, last
  end type
  type bag
    integer :: tag
    real, allocatable :: items(:)
  end type
  integer :: me, n, i, status, numbers(3, 4)
  integer(16) :: vast
  real(16) :: precise
  complex(8) :: wave
  real, allocatable :: long(:)
  character(4) :: names(2)
  type(pair) :: span
  type(bag) :: bags(2)
  real :: draws(2)[*]

  me = this_image()
  n = num_images()
  numbers = me
  call co_sum(numbers(::2, 2:), stat=status)
  call check(status == 0 .and. all(numbers(::2, 2:) == n*(n + 1)/2) .and. all(numbers(2, :) == me), 'a section')
  vast = me*10_16**30
  precise = -me
  wave = cmplx(1, me, 8)
  call co_max(vast)
  call co_min(precise)
  call co_sum(wave)
  call check(vast == n*10_16**30 .and. precise == -n .and. wave == cmplx(n, n*(n + 1)/2, 8), 'wide kinds')
  names = [repeat(achar(64 + me), 4), repeat(achar(100 - me), 4)]
  call co_max(names)
  call check(all(names == [repeat(achar(64 + n), 4), 'cccc']), 'strings')

  do i = 1, n
    status = me
    call co_sum(status, result_image=i)
    call check(status == merge(n*(n + 1)/2, me, me == i), 'RESULT_IMAGE')
    long = [(me + status*0, status=1, 100000)]
    call co_broadcast(long, i)
    call check(all(long == i), 'a long broadcast')
  end do
  call co_sum(long)
  call check(all(long == n*n), 'a long sum')
  call at_any_rank(numbers(2, :))
  call check(all(numbers(2, :) == n), 'an assumed rank, and absent arguments')

  span = pair(me, me)
  call co_reduce(span, joined)
  call check(span%first == 1 .and. span%last == n, 'an operation that is not commutative')
  bags%tag = me
  bags(1)%items = [(i, i=1, me)]
  if (me /= n) bags(2)%items = [0]
  call co_broadcast(bags, n)
  call check(all(bags%tag == n) .and. size(bags(1)%items) == n .and. bags(1)%items(n) == n, 'allocatable components')
  call check(.not. allocated(bags(2)%items), 'one that is not allocated')

  call random_init(repeatable=.true., image_distinct=.true.)
  call random_number(draws(1))
  call random_init(repeatable=.false., image_distinct=.false.)
  call random_number(draws(2))
  sync all
  call check(draws(2) == draws(2)[1] .and. (draws(1) == draws(1)[1] .eqv. me == 1), 'RANDOM_INIT')
contains
  include 'check.inc'

  pure type(pair) function joined(left, right)
    type(pair), intent(in) :: left, right
    joined = pair(left%first, merge(right%last, -1, left%last + 1 == right%first))
  end function

  subroutine at_any_rank(values, image, stat)
    integer :: values(..)
    integer, optional :: image, stat
    call co_max(values, image, stat)
  end subroutine
end program
