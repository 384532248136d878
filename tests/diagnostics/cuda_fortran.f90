module kernels
  real, device :: scale(10)
contains
  attributes(global) subroutine fill(a)
    real :: a(*)
  end subroutine

  subroutine launch(a)
    real :: a(10)
    attributes(device) :: a
    call fill<<<1, 10>>>(a)
  end subroutine
end module
