!> NVIDIA's random numbers, from generators that the host calls.
module curand
  implicit none

  integer(4), parameter :: CURAND_STATUS_SUCCESS = 0, CURAND_STATUS_VERSION_MISMATCH = 100, &
      CURAND_STATUS_NOT_INITIALIZED = 101, CURAND_STATUS_ALLOCATION_FAILED = 102, &
      CURAND_STATUS_TYPE_ERROR = 103, CURAND_STATUS_OUT_OF_RANGE = 104, &
      CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105, CURAND_STATUS_DOUBLE_PRECISION_REQUIRED = 106, &
      CURAND_STATUS_LAUNCH_FAILURE = 201, CURAND_STATUS_PREEXISTING_FAILURE = 202, &
      CURAND_STATUS_INITIALIZATION_FAILED = 203, CURAND_STATUS_ARCH_MISMATCH = 204, &
      CURAND_STATUS_INTERNAL_ERROR = 999
  integer(4), parameter :: CURAND_RNG_TEST = 0, CURAND_RNG_PSEUDO_DEFAULT = 100, &
      CURAND_RNG_PSEUDO_XORWOW = 101, CURAND_RNG_PSEUDO_MRG32K3A = 121, &
      CURAND_RNG_PSEUDO_MTGP32 = 141, CURAND_RNG_PSEUDO_MT19937 = 142, &
      CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161, CURAND_RNG_QUASI_DEFAULT = 200, &
      CURAND_RNG_QUASI_SOBOL32 = 201, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 = 202, &
      CURAND_RNG_QUASI_SOBOL64 = 203, CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 = 204
  integer(4), parameter :: CURAND_ORDERING_PSEUDO_BEST = 100, &
      CURAND_ORDERING_PSEUDO_DEFAULT = 101, CURAND_ORDERING_PSEUDO_SEEDED = 102, &
      CURAND_ORDERING_PSEUDO_LEGACY = 103, CURAND_ORDERING_PSEUDO_DYNAMIC = 104, &
      CURAND_ORDERING_QUASI_DEFAULT = 201

  type, bind(c) :: curandGenerator
    integer(8) :: handle
  end type

  interface
    integer(4) function curandGetVersion(version) bind(c, name="ferrotran_curandGetVersion")
      integer(4) :: version
    end function
    integer(4) function curandCreateGenerator(g, rng) &
        bind(c, name="ferrotran_curandCreateGenerator")
      import :: curandGenerator
      type(curandGenerator) :: g
      integer(4), value :: rng
    end function
    integer(4) function curandCreateGeneratorHost(g, rng) &
        bind(c, name="ferrotran_curandCreateGeneratorHost")
      import :: curandGenerator
      type(curandGenerator) :: g
      integer(4), value :: rng
    end function
    integer(4) function curandDestroyGenerator(g) &
        bind(c, name="ferrotran_curandDestroyGenerator")
      import :: curandGenerator
      type(curandGenerator), value :: g
    end function
    integer(4) function curandGenerateSeeds(g) bind(c, name="ferrotran_curandGenerateSeeds")
      import :: curandGenerator
      type(curandGenerator), value :: g
    end function
    integer(4) function curandSetStream(g, stream) bind(c, name="ferrotran_curandSetStream")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(8), value :: stream
      !dir$ ignore_tkr(k) stream
    end function
    integer(4) function curandSetPseudoRandomGeneratorSeed(g, seed) &
        bind(c, name="ferrotran_curandSetPseudoRandomGeneratorSeed")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(8), value :: seed
      !dir$ ignore_tkr(k) seed
    end function
    integer(4) function curandSetGeneratorOffset(g, offset) &
        bind(c, name="ferrotran_curandSetGeneratorOffset")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(8), value :: offset
      !dir$ ignore_tkr(k) offset
    end function
    integer(4) function curandSetGeneratorOrdering(g, order) &
        bind(c, name="ferrotran_curandSetGeneratorOrdering")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(4), value :: order
    end function
    integer(4) function curandSetQuasiRandomGeneratorDimensions(g, num) &
        bind(c, name="ferrotran_curandSetQuasiRandomGeneratorDimensions")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(4), value :: num
    end function
  end interface

  ! The array is on the device, unless the generator is from `curandCreateGeneratorHost`.
  interface
    integer(4) function curandGenerate(g, array, num) bind(c, name="ferrotran_curandGenerate")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(4) :: array(*)
      integer(8), value :: num
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateLongLong(g, array, num) &
        bind(c, name="ferrotran_curandGenerateLongLong")
      import :: curandGenerator
      type(curandGenerator), value :: g
      integer(8) :: array(*)
      integer(8), value :: num
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateUniform(g, array, num) &
        bind(c, name="ferrotran_curandGenerateUniform")
      import :: curandGenerator
      type(curandGenerator), value :: g
      real(4) :: array(*)
      integer(8), value :: num
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateUniformDouble(g, array, num) &
        bind(c, name="ferrotran_curandGenerateUniformDouble")
      import :: curandGenerator
      type(curandGenerator), value :: g
      real(8) :: array(*)
      integer(8), value :: num
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateNormal(g, array, num, mean, stddev) &
        bind(c, name="ferrotran_curandGenerateNormal")
      import :: curandGenerator
      type(curandGenerator), value :: g
      real(4) :: array(*)
      integer(8), value :: num
      real(4), value :: mean, stddev
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateNormalDouble(g, array, num, mean, stddev) &
        bind(c, name="ferrotran_curandGenerateNormalDouble")
      import :: curandGenerator
      type(curandGenerator), value :: g
      real(8) :: array(*)
      integer(8), value :: num
      real(8), value :: mean, stddev
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateLogNormal(g, array, num, mean, stddev) &
        bind(c, name="ferrotran_curandGenerateLogNormal")
      import :: curandGenerator
      type(curandGenerator), value :: g
      real(4) :: array(*)
      integer(8), value :: num
      real(4), value :: mean, stddev
      !dir$ ignore_tkr(dr) array, (k) num
    end function
    integer(4) function curandGenerateLogNormalDouble(g, array, num, mean, stddev) &
        bind(c, name="ferrotran_curandGenerateLogNormalDouble")
      import :: curandGenerator
      type(curandGenerator), value :: g
      real(8) :: array(*)
      integer(8), value :: num
      real(8), value :: mean, stddev
      !dir$ ignore_tkr(dr) array, (k) num
    end function
  end interface

  interface curandGenerate
    procedure curandGenerate, curandGenerateLongLong
    procedure curandGenerateUniform, curandGenerateUniformDouble
    procedure curandGenerateNormal, curandGenerateNormalDouble
  end interface
  interface curandGenerateUniform
    procedure curandGenerateUniform, curandGenerateUniformDouble
  end interface
  interface curandGenerateNormal
    procedure curandGenerateNormal, curandGenerateNormalDouble
  end interface
  interface curandGenerateLogNormal
    procedure curandGenerateLogNormal, curandGenerateLogNormalDouble
  end interface
end module
