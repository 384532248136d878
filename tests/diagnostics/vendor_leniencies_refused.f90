! flags: -fopenacc -std=f2018
subroutine strict(p, done)
  real, pointer :: p(:)
  logical :: done
  done = allocated(p)
  done = done /= .true.
  !$acc host_data use_device(p)
  if (done) return
  !$acc end host_data
  !$acc enter data attach(p(1))
end subroutine
