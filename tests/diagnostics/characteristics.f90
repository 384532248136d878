! A procedure must be like the interface that it stands for, and unlike the others of its generic.
module shapes
  implicit none
  type, abstract :: shape
    integer :: id
  contains
    procedure :: scale
    procedure, nopass :: greet
  end type
  type, extends(shape) :: disc
  contains
    procedure :: scale => scale_disc
  end type
  type, extends(shape) :: square
  end type
  interface norm
    module procedure norm_of, norm_with
  end interface
  abstract interface
    pure real function rate(t)
      real, intent(in) :: t
    end function
  end interface
  interface
    module subroutine step(n)
      integer, intent(in) :: n
    end subroutine
  end interface
contains
  subroutine greet
  end subroutine
  subroutine scale(self, by)
    class(shape) :: self
    real, intent(in) :: by
  end subroutine
  subroutine scale_disc(self, by)
    class(disc) :: self
    real, intent(inout) :: by
  end subroutine
  real function norm_of(x)
    real :: x(:)
  end function
  real function norm_with(x, p)
    real :: x(:)
    integer, optional :: p
  end function
  real function impure_rate(t)
    real, intent(in) :: t
  end function
  pure real function whole_rate(t)
    integer, intent(in) :: t
  end function
  subroutine integrate(f)
    procedure(rate) :: f
  end subroutine
  subroutine fill(row)
    real :: row(10)
  end subroutine
  subroutine grow(text)
    character(:), allocatable :: text
  end subroutine
  type(square) function made()
  end function
  subroutine use_all(assumed)
    procedure(rate), pointer :: chosen
    real :: short(4), assumed(:)
    character(5), allocatable :: fixed
    type(square) :: tile
    call integrate(impure_rate)
    chosen => whole_rate
    call fill(short)
    call fill(assumed(1))
    call grow(fixed)
    call tile%shape%greet
    print *, made()%id
  end subroutine
  module subroutine step(n)
    integer, intent(out) :: n
  end subroutine
end module
