! Prints the order in which the iterations ran, which a program must not rely on.
program tickets
  implicit none
  integer :: order(512), taken, own, i
  taken = 0
  !$acc parallel loop copy(taken) private(own)
  do i = 1, 512
    !$acc atomic capture
    taken = taken + 1
    own = taken
    !$acc end atomic
    order(own) = i
  end do
  print '(*(i0, :, 1x))', order
end program
