! flags: -fopenacc -fopenmp
! Kernels call internal procedures that use their host's variables, which the constructs do not name.
module hosts
  implicit none
contains
  subroutine with_openacc(a, n, bias, scale)
    integer, intent(in) :: n, bias(:)
    integer, intent(out) :: a(n)
    integer, intent(in), optional :: scale
    integer, allocatable :: table(:)
    integer :: automatic(0:n), work(3), offset, scratch, total, i
    table = [(i * i, i = 1, n)]
    offset = 5
    automatic = -1

    !$acc parallel loop copyout(a)
    do i = 1, n
      a(i) = shifted(i)
    end do
    if (any(a /= factor() * (table + bias + 5))) error stop 1

    ! The callee sees the loop's index and private copies, and what it writes comes back.
    !$acc parallel loop private(work, scratch)
    do i = 1, n
      call fill()
    end do
    if (automatic(0) /= -1 .or. any(automatic(1:) /= [(6 * i + 5, i = 1, n)])) error stop 2

    total = 0
    !$acc serial
    call count_up()
    !$acc end serial
    if (total /= sum(table)) error stop 3

    call from_a_sibling()
    if (any(a /= table + bias + 5)) error stop 4
  contains
    pure integer function factor()
      factor = 1
      if (present(scale)) factor = scale
    end function
    integer function plain(k)
      integer, intent(in) :: k
      plain = table(k) + bias(k) + offset
    end function
    integer function shifted(k)
      integer, intent(in) :: k
      shifted = factor() * plain(k)
    end function
    subroutine fill()
      scratch = i
      work = [scratch, 2 * scratch, 3 * scratch]
      automatic(i) = sum(work) + offset
    end subroutine
    subroutine count_up()
      total = total + sum(table)
    end subroutine
    subroutine from_a_sibling()
      integer :: k
      !$acc parallel loop
      do k = 1, n
        a(k) = plain(k)
      end do
    end subroutine
  end subroutine

  subroutine with_openmp(a)
    real, intent(inout) :: a(:, :)
    type :: weights
      real, allocatable :: values(:)
    end type
    type(weights) :: row
    real :: step
    integer :: j
    row%values = [1, 2, 3]
    step = 0.5
    !$omp target teams distribute parallel do
    do j = 1, size(a, 2)
      call advance(j)
    end do
  contains
    subroutine advance(column)
      integer, intent(in) :: column
      a(:, column) = a(:, column) + step * row%values
    end subroutine
  end subroutine
end module

program internal_procedures
  use hosts
  implicit none
  integer :: a(70), bias(70), i
  real :: field(3, 40)
  bias = [(100 - i, i = 1, 70)]
  call with_openacc(a, 70, bias)
  call with_openacc(a, 70, bias, 3)
  field = 1
  call with_openmp(field)
  if (any(field /= spread([1.5, 2.0, 2.5], 2, 40))) error stop 5
end program
