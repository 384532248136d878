! flags: -fopenacc -fcheck=offload
! devices: sim
! env: FERROTRAN_CHECK=1
! status: 3
! stderr: findings.f90:23: check: 'changed(7)' is read by a kernel, but the host has changed it
! stderr: findings.f90:23: check: 'unsent(1)' is read by a kernel, but nothing has written it
! stderr: findings.f90:27: check: 'bins(2)' is written by one iteration of a parallel loop and used
! stderr: findings.f90:31: check: 'newer(1)' is read by the host, but the device's copy is newer
! stderr: findings.f90:34: check: 'dropped(3)' is read by the host, but the device's newer copy was
! stderr: check: 5 findings
! One mistake of each kind that needs no queues.
program check_findings
  implicit none
  integer :: changed(100), unsent(100), newer(100), dropped(100), bins(2), i, total
  changed = 1
  unsent = 1
  newer = 0
  dropped = 0
  bins = 0
  !$acc data copyin(changed, dropped) create(unsent) copy(newer)
  changed(7) = 2

  !$acc parallel loop
  do i = 1, 100
    newer(i) = changed(i) + min(unsent(i), 1)
  end do
  !$acc parallel loop
  do i = 1, 100
    bins(mod(i, 2) + 1) = bins(mod(i, 2) + 1) + 1; dropped(i) = i
  end do
  total = sum(newer)
  !$acc end data

  print *, total, dropped(3:4), newer(1)
end program
