! Commits the fault that its argument names. `zero` and `one` are unknown to the compiler.
module faults
  implicit none
  type :: cell
    integer :: fixed(2)
    real, allocatable :: values(:)
    type(cell), pointer :: next => null()
    procedure(), pointer, nopass :: action => null()
  end type
  integer :: i
contains
  subroutine open_ended(a, n)
    integer :: a(2, *), n
    print *, a(1, n)
  end subroutine

  subroutine needs(word, extra)
    character(8) :: word
    integer, optional :: extra
    print *, word, extra
  end subroutine

  subroutine meddle()
    i = 7
  end subroutine

  subroutine ping(n)
    integer :: n
    if (n > 0) call pong(n - 1)
  end subroutine

  subroutine pong(n)
    integer :: n
    call ping(n)
  end subroutine

  recursive integer function descend(n) result(depth)
    integer, value :: n
    integer, volatile :: room(100)
    room(1) = n
    depth = descend(n + 1) + room(1)
  end function
end module

program main
  use faults
  implicit none
  character(20) :: fault, word
  integer :: zero, one, a(-1:3, 2), b(4)
  integer, allocatable :: heap(:)
  integer, pointer :: p => null()
  real :: x, m(2, 3)
  type(cell) :: cells(2)
  call get_command_argument(1, fault)
  one = command_argument_count()
  zero = one - 1
  a = 1; b = 1; m = 1; x = zero; word = 'word'
  select case (fault)
  case ('index'); a(4 * one, 1) = 0
  case ('section'); print *, a(1, 1:3 * one)
  case ('stride'); print *, b(1:2:zero)
  case ('vector'); print *, b([one, zero])
  case ('component'); print *, cells%fixed(3 * one)
  case ('open'); call open_ended(a, zero)
  case ('substring'); print *, word(2:21 * one)
  case ('assignment'); b(:) = a(one:, 1)
  case ('operands'); print *, b(one:) + a(one:, 1)
  case ('matmul'); print *, matmul(m, m(:one, :))
  case ('length'); call needs(word(:4 * one), 1)
  case ('absent'); call needs(word)
  case ('unallocated'); cells(1)%values(1) = 0
  case ('size'); print *, size(heap)
  case ('argument'); call open_ended(heap, 1)
  case ('pointer'); p = 1
  case ('chain'); print *, cells(1)%next%fixed
  case ('procedure'); call cells(1)%action()
  case ('step'); do i = 1, 2, zero; end do
  case ('meddle'); do i = 1, 2; call meddle(); end do
  case ('bits'); print *, btest(one, 32 * one)
  case ('recursion'); call ping(one)
  case ('memory'); allocate(heap(2_8**58 * one)); call open_ended(heap, one)
  case ('divide'); print *, one / x
  case ('invalid'); print *, sqrt(x - one)
  case ('overflow'); print *, huge(x) * (x + 2)
  case ('stack'); print *, descend(one)
  case ('thread')
    !$omp parallel num_threads(2)
    !$omp masked filter(1)
    zero = descend(one)
    !$omp end masked
    !$omp end parallel
  case ('none')
    ! Nothing here is wrong, though each line comes close.
    print *, b(5 * one:4), word(30 * one:2), a(3:-1:-one, 2), b(1:5 * one:3), allocated(heap)
    call open_ended(a, 5 * one)
    m(1, :) = x
    where (m /= 0) m = one / m
    if (x /= 0) x = 1 / x
    print *, m, x
  end select
end program
