subroutine reduce_locality(x, found)
  real :: x
  logical :: found
  do concurrent (i = 1:10) reduce(iand: x)
  end do
  do concurrent (i = 1:10) reduce(+: found)
  end do
  do concurrent (i = 1:10) reduce(-: x)
  end do
end subroutine
