module tally
  integer :: total
  interface
    module subroutine reset()
    end subroutine
  end interface
end module
