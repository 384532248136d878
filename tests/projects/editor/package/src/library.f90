module library
  include 'constants.txt'
  integer, parameter :: both = FROM_MANIFEST + included
contains
  subroutine untyped
    implied = 1
  end subroutine
end module
