! flags: -fopenmp
! Intrinsic and declared reductions on scalars, arrays and sections; atomic in its forms.
module intervals
  implicit none
  private
  type, public :: interval
    integer :: low, high
  end type
  !$omp declare reduction(hull: interval: widen(omp_out, omp_in)) initializer(omp_priv = omp_orig)
  !$omp declare reduction(larger: integer, real: omp_out = max(abs(omp_out), abs(omp_in)))
contains
  subroutine widen(total, part)
    type(interval), intent(inout) :: total
    type(interval), intent(in) :: part
    total = interval(min(total%low, part%low), max(total%high, part%high))
  end subroutine
end module

program reductions
  use intervals, only: interval
  implicit none
  integer :: i, total, bits, largest, histogram(0:3), grid(3, 4)
  integer, allocatable :: heap(:)
  real(8) :: least, product
  complex :: narrow
  complex(8) :: wide
  logical :: every, odd
  type(interval) :: span(2)

  total = 1; bits = -1; least = 0.5; product = 2; narrow = 0; wide = 1; every = .true.; odd = .false.
  histogram = 1; grid = 0; heap = [0, 0]; largest = 0; span = interval(5, 5)
  !$omp parallel do num_threads(3) reduction(+: total, narrow, histogram, heap, grid(:, 2:3)) &
  !$omp& reduction(iand: bits) reduction(min: least) reduction(*: product, wide) &
  !$omp& reduction(.and.: every) reduction(.neqv.: odd) reduction(hull: span) reduction(larger: largest)
  do i = 1, 9
    total = total + i
    narrow = narrow + cmplx(i, 1)
    histogram(mod(i, 4)) = histogram(mod(i, 4)) + 1
    heap = heap + [1, i]
    grid(1, 3) = grid(1, 3) + 1
    bits = iand(bits, not(2**i))
    least = min(least, real(i, 8))
    product = product * 2
    wide = wide * (0, 1)
    every = every .and. i < 9
    odd = odd .neqv. .true.
    span(1) = interval(min(span(1)%low, i), max(span(1)%high, i))
    largest = max(largest, i)
  end do
  if (total /= 46 .or. narrow /= (45, 9) .or. any(histogram /= [3, 4, 3, 3])) error stop 1
  if (any(heap /= [9, 45]) .or. grid(1, 3) /= 9 .or. sum(grid) /= 9 .or. bits /= -1023) error stop 2
  if (least /= 0.5 .or. product /= 1024 .or. wide /= (0, 1) .or. every .or. .not. odd) error stop 3
  if (any(span%low /= [1, 5]) .or. any(span%high /= [9, 5]) .or. largest /= 9) error stop 4

  call assumed_size(histogram)
  if (any(histogram /= [3, 8, 7, 3])) error stop 5

  total = 0
  !$omp teams distribute parallel do num_teams(3) num_threads(2) dist_schedule(static, 4) reduction(+: total)
  do i = 1, 100
    total = total + i
  end do
  if (total /= 5050) error stop 6

  call atomics()

contains

  subroutine assumed_size(counts)
    integer :: counts(*)
    !$omp parallel num_threads(4) reduction(+: counts(2:3))
    counts(2:3) = counts(2:3) + 1
    !$omp end parallel
  end subroutine

  subroutine atomics()
    integer :: ticket, next, taken(400), word, old, i
    real :: peak
    real(8) :: mixed
    complex :: narrow
    complex(8) :: wide
    next = 0; taken = 0; peak = 0; narrow = 0; wide = 0; mixed = 0
    !$omp parallel do num_threads(4) private(ticket)
    do i = 1, 400
      !$omp atomic capture
      next = next + 1
      ticket = next
      !$omp end atomic
      taken(ticket) = taken(ticket) + 1
      !$omp atomic
      peak = max(peak, real(i), 2.0)
      !$omp atomic update seq_cst
      narrow = narrow - (1, 2)
      !$omp atomic
      wide = (2, 1) + wide
      !$omp atomic
      mixed = mixed - i
    end do
    if (any(taken /= 1) .or. peak /= 400 .or. narrow /= (-400, -800)) error stop 7
    if (wide /= (800, 400) .or. mixed /= -80200) error stop 8
    !$omp atomic write release
    word = 5
    !$omp atomic
    word = 12 - word
    !$omp atomic compare capture
    old = word
    if (word == 7) word = 9
    !$omp end atomic
    if (old /= 7) error stop 9
    !$omp atomic compare capture
    if (word == 7) then
      word = 0
    else
      old = word
    end if
    !$omp atomic read acquire
    mixed = word
    if (old /= 9 .or. mixed /= 9) error stop 10
  end subroutine
end program
