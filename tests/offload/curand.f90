! flags: -fopenacc
! The numbers are those that NVIDIA's library, version 10.4, gives from a generator on the host.
program main
  use curand
  implicit none
  integer, parameter :: n = 8200
  type(curandGenerator) :: generator
  integer(4) :: bits(n), on_host(3)
  real(4) :: singles(n, 3)
  real(8) :: doubles(n, 3)

  call must(curandCreateGenerator(generator, CURAND_RNG_PSEUDO_DEFAULT))
  call must(curandSetPseudoRandomGeneratorSeed(generator, 1234))
  call must(curandSetGeneratorOffset(generator, 2_8**33 + 5))
  !$acc data copyout(bits, singles, doubles)
  !$acc host_data use_device(bits, singles, doubles)
  call must(curandGenerate(generator, bits, n))
  call must(curandGenerate(generator, singles, n))
  call must(curandGenerateUniform(generator, doubles, int(n, 8)))
  call must(curandGenerate(generator, singles(1, 2), n, 1.0, 2.0))
  call must(curandGenerateNormalDouble(generator, doubles(:, 2), n, 1d0, 2d0))
  call must(curandSetPseudoRandomGeneratorSeed(generator, -3_8**30))
  call must(curandGenerateLogNormal(generator, singles(:, 3), n, 0.0, 0.5))
  call must(curandGenerateLogNormal(generator, doubles(:, 3), n, 0d0, 0.5d0))
  if (curandGenerate(generator, singles, 3, 0.0, 1.0) /= CURAND_STATUS_LENGTH_NOT_MULTIPLE) error stop 2
  !$acc end host_data
  !$acc end data
  call must(curandDestroyGenerator(generator))
  print '(3i12)', bits([1, 4096, n])
  print '(3f8.3)', singles([1, 4096, n], :)
  print '(3f14.9)', doubles([1, 4096, n], :)

  call must(curandCreateGeneratorHost(generator, CURAND_RNG_PSEUDO_XORWOW))
  call must(curandGenerate(generator, on_host, 3))
  print '(3i12)', on_host
contains
  subroutine must(status)
    integer, intent(in) :: status
    if (status /= CURAND_STATUS_SUCCESS) error stop 1
  end subroutine
end program
