subroutine order()
  integer :: i
  implicit none
  use iso_fortran_env
end subroutine

subroutine arguments(given, copy, count, maybe)
  integer, intent(in) :: given
  integer, value, intent(out) :: copy
  integer, intent(out) :: count
  integer, optional :: maybe
  real, intent(in) :: local
  real :: first(count), second(maybe)
  real, contiguous :: third(3)
  real, allocatable :: fourth(10)
  integer, parameter :: limit = given
  character(:) :: text
  given = 1
end subroutine

subroutine for_c(name) bind(c)
  character(8) :: name
end subroutine

subroutine heap()
  real :: fixed(3), status
  real, allocatable :: table(:, :)
  real, pointer :: p
  integer, target :: i
  character(:), allocatable :: text
  allocate(fixed(3))
  allocate(table(3))
  allocate(table(2, 2), stat=status)
  allocate(text)
  p => i
  print *, allocated(i)
contains
  subroutine inner()
  contains
    subroutine innermost()
    end subroutine
  end subroutine
end subroutine
