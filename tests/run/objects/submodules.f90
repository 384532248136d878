! with: counter.f90 counter_body.f90
submodule (counter:counter_body) counter_leaf
contains
  module procedure repeated
    all = [items, items + offset()]
  contains
    integer function offset()
      offset = calls * n * scale()
    end function
  end procedure
  integer function scale()
    scale = 100
  end function
end submodule

program submodules
  use counter
  implicit none
  class(tally), allocatable :: it
  allocate (it)
  if (it%add() /= 20) error stop 1
  if (any(repeated([1, 2], 2) /= [1, 2, 201, 202])) error stop 2
end program
