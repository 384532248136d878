module purity
  implicit none
  integer :: calls
contains
  integer function noisy()
    noisy = 1
  end function

  pure real function norm(x)
    real :: x
    integer :: visits = 0
    calls = calls + 1
    print *, x
    if (x < 0) stop
    call random_number(norm)
    norm = noisy()
  end function

  pure subroutine scale(x)
    real :: x
  end subroutine

  subroutine loops(a)
    real :: a(:), work(noisy())
    integer :: i
    do concurrent (i = 1:3)
      a(i) = noisy()
    end do
    forall (i = 1:3) a(i) = noisy()
  end subroutine
end module
