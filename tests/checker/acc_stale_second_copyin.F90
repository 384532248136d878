! COPYIN of data that is present copies nothing.
real :: table(4, 3), total
table = 1
!$acc enter data copyin(table)
table(2, 3) = 5
#ifdef MENDED
!$acc update device(table)
#endif
total = 0
!$acc parallel loop collapse(2) copyin(table) reduction(+: total) ! finds: 'table(2,3)' is read by a kernel, but the host
do j = 1, 3
  do i = 1, 4
    total = total + table(i, j)
  end do
end do
end
