real, allocatable :: result(:)
allocate (result(16), source=0.0)
!$acc enter data create(result)
!$acc kernels present(result)
result(:) = 3
!$acc end kernels
#ifdef MENDED
!$acc exit data copyout(result)
#else
!$acc exit data delete(result)
#endif
call show(result)
contains
  subroutine show(x)
    real :: x(:)
    print *, maxval(x) ! finds: 'result(1)' is read by the host, but the device's newer copy was dropped
  end subroutine
end
