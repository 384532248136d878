integer :: bins(0:3)
bins = 0
!$acc parallel loop copy(bins) ! finds: 'bins(1)' is written by one iteration of a parallel loop and used by another
do i = 1, 64
#ifdef MENDED
  !$acc atomic
#endif
  bins(mod(i, 4)) = bins(mod(i, 4)) + 1
end do
end
