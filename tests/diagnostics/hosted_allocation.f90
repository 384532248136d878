! flags: -fopenacc
subroutine allocates(n)
  implicit none
  integer :: n
  integer, allocatable :: work(:)
  !$acc serial
  call grow()
  !$acc end serial
contains
  subroutine grow()
    allocate(work(n))
  end subroutine
end subroutine
