! flags: -fopenacc
program derived_types
  implicit none
  type field
    integer :: n
    real, allocatable :: values(:)
    real, pointer :: view(:) => null()
  end type
  type(field) :: f, many(3)
  real, target :: data(10)
  real, pointer :: odd(:)
  integer :: i, j

  f%n = 5
  allocate (f%values(0:4), source=2.0)
  data = [(i, i = 1, 10)]
  f%view => data(10:1:-2)
  !$acc enter data copyin(f, data)
  !$acc enter data copyin(f%values) attach(f%view)
  !$acc parallel loop present(f)
  do i = 1, f%n
    f%values(i - 1) = f%values(i - 1) * f%view(i)
  end do
  odd => data(1::2)
  !$acc kernels
  odd = -odd
  !$acc end kernels
  !$acc exit data copyout(f%values) detach(f%view)
  !$acc exit data copyout(f, data)
  print '(10f5.0)', f%values, f%view, data

  !$acc enter data copyin(many)
  do j = 1, 3
    allocate (many(j)%values(j))
    !$acc enter data create(many(j)%values)
  end do
  !$acc parallel loop present(many)
  do j = 1, 3
    many(j)%values = size(many(j)%values) * 1.5
  end do
  do j = 1, 3
    !$acc exit data copyout(many(j)%values)
    print '(3f5.1)', many(j)%values
  end do
  !$acc exit data delete(many)
end program
