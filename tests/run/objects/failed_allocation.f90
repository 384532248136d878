! An ALLOCATE that fails leaves alone an object with length parameters that it could not allocate.
program failed_allocation
  implicit none
  type vector(n)
    integer, len :: n
    real :: values(n)
  end type
  type(vector(3)), allocatable :: old(:), new
  integer, allocatable :: plain
  integer :: status
  allocate (plain, old(2), stat=status)
  if (status /= 0 .or. .not. allocated(plain)) error stop 1
  old(1)%values = 7
  allocate (new, old(2), stat=status)
  if (status == 0 .or. any(old(1)%values /= 7)) error stop 2
  if (size(new%values) /= 3) error stop 3
  deallocate (plain, old, new)
end program
