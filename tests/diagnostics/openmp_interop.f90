! flags: -fopenmp
integer(8) :: handle
!$omp interop init(target: handle)
end
