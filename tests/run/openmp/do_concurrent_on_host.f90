! flags: -fopenmp -fdo-concurrent=host
! env: OMP_NUM_THREADS=3 FERROTRAN_DEVICE=sim
! The loop runs on the host's threads whatever the device, and may do what a device cannot.
program do_concurrent_on_host
  implicit none
  interface
    pure integer function thread(level) bind(c, name="omp_get_ancestor_thread_num")
      integer, value :: level
    end function
  end interface
  real(16) :: thirds(30)
  character(2) :: texts(30)
  integer :: threads(30), i, shift
  shift = 1
  do concurrent (i = 1:30)
    thirds(i) = shifted(i) / 3.0_16
    write (texts(i), "(i2)") i
    threads(i) = thread(1)
  end do
  if (thirds(29) /= 10 .or. texts(17) /= "17" .or. any(threads(::10) /= [0, 1, 2])) error stop
contains
  pure integer function shifted(i)
    integer, intent(in) :: i
    shifted = i + shift
  end function
end program
