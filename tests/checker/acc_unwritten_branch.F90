! The flag goes through a second array and a function before it matters. The first two do not.
logical :: wet(0:21), moved(0:21)
real :: depth(20)
depth = 1
!$acc data create(wet, moved) copy(depth)
#ifdef MENDED
last = 20
#else
last = 19
#endif
!$acc parallel loop
do i = 1, last
  wet(i) = mod(i, 2) == 0
end do
!$acc parallel loop ! finds: 'wet(20)' is read by a kernel, but nothing has written it on the device; it decides a branch at
do i = 0, 21
  moved(i) = wet(i)
end do
!$acc parallel loop
do i = 1, 20
  if (is_dry(moved(i))) call drain(depth(i))
end do
!$acc end data
contains
  logical function is_dry(flag)
    !$acc routine seq
    logical, value :: flag
    is_dry = .not. flag
  end function
  subroutine drain(x)
    !$acc routine seq
    do while (x > 0.1)
      x = x / 2
    end do
  end subroutine
end
