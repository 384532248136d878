module objects
  implicit none
  type, abstract :: base
  contains
    procedure(act), deferred :: run
  end type
  type, extends(base) :: lazy
  end type
  type, extends(base) :: odd
  contains
    procedure :: run => run_odd
    final :: act
  end type
  interface
    module subroutine later(n)
      integer :: n
    end subroutine
  end interface
contains
  subroutine act(self)
    class(base) :: self
    class(base) :: local
    class(base), pointer :: p
    allocate (p)
    p = self
    print *, self
    select type (self)
    type is (integer)
    end select
    select rank (self)
    end select
  end subroutine
  subroutine run_odd(self, extra)
    class(odd) :: self
    integer :: extra
  end subroutine
  module subroutine later(n)
    real :: n
  end subroutine
  module procedure unknown
  end procedure
end module
