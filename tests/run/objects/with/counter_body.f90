submodule (counter) counter_body
  implicit none
  integer :: calls = 0
contains
  integer module function add(self)
    class(tally), intent(inout) :: self
    calls = calls + 1
    self%count = self%count + step * scale()
    add = self%count
  end function
  integer function scale()
    scale = 10
  end function
end submodule
