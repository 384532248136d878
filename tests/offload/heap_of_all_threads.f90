! flags: -fopenacc
! devices: sim
! env: FERROTRAN_HEAP_MB=8
! status: 2
! stderr: Cannot allocate 16384 bytes on the device's heap; FERROTRAN_HEAP_MB raises its size
! Each thread frees its block, but a GPU runs them all at once.
program heap_of_all_threads
  implicit none
  integer :: last(1000), i
  !$acc parallel loop
  do i = 1, 1000
    last(i) = through_heap(4096, i)
  end do
contains
  integer function through_heap(n, value)
    !$acc routine seq
    integer, intent(in) :: n, value
    integer, pointer :: block(:)
    allocate (block(n))
    block(value:value + 1) = value
    through_heap = block(ior(value, 1))
    deallocate (block)
  end function
end program
