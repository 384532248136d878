! Our own module file passes on all that gfortran's gives.
module wrapper
  use library
end module
