! flags: -fopenacc -ftrapv
! status: 2
! stderr: Integer overflow in 4611686018427387904 * 2
program checked_arithmetic
  integer(8) :: a(2) = [3_8, 2_8**62]
  !$acc parallel loop copy(a)
  do i = 1, 2
    a(i) = a(i) * i
  end do
  print *, a
end program
