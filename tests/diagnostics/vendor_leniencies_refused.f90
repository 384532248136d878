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
  !$acc enter data attach(p(1:2))
  !$acc data copy(p)
  if (done) return
  !$acc end data
  !$acc serial default(none) copy(p)
  if (done) p(1) = 0
  !$acc end serial
end subroutine
