! flags: -ftrapv
! status: 2
! stderr: Integer overflow in 4611686018427387904 * 2
program trapped_overflow
  integer(8) :: n = 1
  do i = 1, 70
    n = n * 2
  end do
  print *, n
end program
