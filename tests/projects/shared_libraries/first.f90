subroutine start(a) bind(c)
  integer :: a(4)
  open (20, status='scratch')
  write (20, *) 42
  !$acc enter data copyin(a)
  !$acc parallel loop present(a)
  do i = 1, 4
    a(i) = i
  end do
end subroutine
