! warns: by default
! flags: -fopenacc
subroutine lenient(p, done)
  real, pointer :: p(:)
  logical :: done
  !$acc enter data attach(p(1:2)) if(allocated(p))
  !$acc data present(p)
  if (done == .true.) return
  !$acc end data
end subroutine
