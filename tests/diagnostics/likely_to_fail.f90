! warns: always
module steps
  abstract interface
    pure real function rule(x)
      real, intent(in) :: x
    end function
    subroutine visitor(x)
      real, intent(in) :: x
    end subroutine
  end interface
contains
  subroutine apply(f, visit)
    procedure(rule) :: f
    procedure(visitor) :: visit
    call visit(f(1.0))
  end subroutine

  real function noisy(x)
    real, intent(in) :: x
    print *, x
    noisy = x
  end function

  subroutine double(x)
    real, intent(inout) :: x
    x = 2 * x
  end subroutine
end module

program likely_to_fail
  use steps
  real, allocatable :: a(:), b(:)
  character(20) :: line
  integer :: flags, unit, i
  read *, flags
  call apply(noisy, double)
  allocate (a(10), a(20))
  allocate (b(size(b) + 1))
  flags = ibset(flags, 32)
  flags = ishft(flags, -33)
  open (newunit=unit)
  write (line) flags
  write (*, '(a)', advance='n') line
  close (unit, status='remove')
  do concurrent (i = 1:10) default(none) shared(a)
    block
      real :: half
      half = b(i) / 2
      a(i) = half
    end block
  end do
end program
