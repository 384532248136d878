!> NVIDIA's Fourier transforms. Each routine has the arguments of C, so the last size that a plan is
!> given is that of an array's first dimension.
module cufft
  implicit none

  integer(4), parameter :: CUFFT_FORWARD = -1, CUFFT_INVERSE = 1
  integer(4), parameter :: CUFFT_R2C = 42, CUFFT_C2R = 44, CUFFT_C2C = 41, CUFFT_D2Z = 106, &
      CUFFT_Z2D = 108, CUFFT_Z2Z = 105
  integer(4), parameter :: CUFFT_SUCCESS = 0, CUFFT_INVALID_PLAN = 1, CUFFT_ALLOC_FAILED = 2, &
      CUFFT_INVALID_TYPE = 3, CUFFT_INVALID_VALUE = 4, CUFFT_INTERNAL_ERROR = 5, &
      CUFFT_EXEC_FAILED = 6, CUFFT_SETUP_FAILED = 7, CUFFT_INVALID_SIZE = 8, &
      CUFFT_UNALIGNED_DATA = 9, CUFFT_INVALID_DEVICE = 11, CUFFT_NO_WORKSPACE = 13, &
      CUFFT_NOT_IMPLEMENTED = 14, CUFFT_NOT_SUPPORTED = 16, CUFFT_MISSING_DEPENDENCY = 17, &
      CUFFT_NVRTC_FAILURE = 18, CUFFT_NVJITLINK_FAILURE = 19, CUFFT_NVSHMEM_FAILURE = 20

  interface
    integer(4) function cufftGetVersion(version) bind(c, name="ferrotran_cufftGetVersion")
      integer(4) :: version
    end function
    integer(4) function cufftCreate(plan) bind(c, name="ferrotran_cufftCreate")
      integer(4) :: plan
    end function
    integer(4) function cufftDestroy(plan) bind(c, name="ferrotran_cufftDestroy")
      integer(4), value :: plan
    end function
    integer(4) function cufftSetStream(plan, stream) bind(c, name="ferrotran_cufftSetStream")
      integer(4), value :: plan
      integer(8), value :: stream
      !dir$ ignore_tkr(k) stream
    end function
    integer(4) function cufftSetAutoAllocation(plan, autoAllocate) &
        bind(c, name="ferrotran_cufftSetAutoAllocation")
      integer(4), value :: plan, autoAllocate
    end function
    integer(4) function cufftSetWorkArea(plan, workArea) &
        bind(c, name="ferrotran_cufftSetWorkArea")
      integer(4), value :: plan
      integer(1), device :: workArea(*)
      !dir$ ignore_tkr(tkr) workArea
    end function
    integer(4) function cufftGetSize(plan, workSize) bind(c, name="ferrotran_cufftGetSize")
      integer(4), value :: plan
      integer(8) :: workSize
    end function
  end interface

  ! These create a plan. `null()` for `inembed` or `onembed` asks for the basic layout.
  interface
    integer(4) function cufftPlan1d(plan, nx, ffttype, batch) &
        bind(c, name="ferrotran_cufftPlan1d")
      integer(4) :: plan
      integer(4), value :: nx, ffttype, batch
    end function
    integer(4) function cufftPlan2d(plan, nx, ny, ffttype) bind(c, name="ferrotran_cufftPlan2d")
      integer(4) :: plan
      integer(4), value :: nx, ny, ffttype
    end function
    integer(4) function cufftPlan3d(plan, nx, ny, nz, ffttype) &
        bind(c, name="ferrotran_cufftPlan3d")
      integer(4) :: plan
      integer(4), value :: nx, ny, nz, ffttype
    end function
    integer(4) function cufftPlanMany(plan, rank, n, inembed, istride, idist, onembed, ostride, &
        odist, ffttype, batch) bind(c, name="ferrotran_cufftPlanMany")
      integer(4) :: plan
      integer(4) :: n(*)
      integer(4), optional :: inembed(*), onembed(*)
      !dir$ ignore_tkr(r) n, (r) inembed, (r) onembed
      integer(4), value :: istride, idist, ostride, odist, batch
      integer(4), value :: rank, ffttype
    end function
  end interface

  ! These fill in one from `cufftCreate`.
  interface
    integer(4) function cufftMakePlan1d(plan, nx, ffttype, batch, workSize) &
        bind(c, name="ferrotran_cufftMakePlan1d")
      integer(4), value :: plan
      integer(4), value :: nx, ffttype, batch
      integer(8) :: workSize
    end function
    integer(4) function cufftMakePlan2d(plan, nx, ny, ffttype, workSize) &
        bind(c, name="ferrotran_cufftMakePlan2d")
      integer(4), value :: plan
      integer(4), value :: nx, ny, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftMakePlan3d(plan, nx, ny, nz, ffttype, workSize) &
        bind(c, name="ferrotran_cufftMakePlan3d")
      integer(4), value :: plan
      integer(4), value :: nx, ny, nz, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftMakePlanMany(plan, rank, n, inembed, istride, idist, onembed, &
        ostride, odist, ffttype, batch, workSize) bind(c, name="ferrotran_cufftMakePlanMany")
      integer(4), value :: plan
      integer(4) :: n(*)
      integer(4), optional :: inembed(*), onembed(*)
      !dir$ ignore_tkr(r) n, (r) inembed, (r) onembed
      integer(4), value :: istride, idist, ostride, odist, batch
      integer(4), value :: rank, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftMakePlanMany64(plan, rank, n, inembed, istride, idist, onembed, &
        ostride, odist, ffttype, batch, workSize) bind(c, name="ferrotran_cufftMakePlanMany64")
      integer(4), value :: plan
      integer(8) :: n(*)
      integer(8), optional :: inembed(*), onembed(*)
      !dir$ ignore_tkr(r) n, (r) inembed, (r) onembed
      integer(8), value :: istride, idist, ostride, odist, batch
      integer(4), value :: rank, ffttype
      integer(8) :: workSize
    end function
  end interface

  ! These give only the bytes of the work area.
  interface
    integer(4) function cufftEstimate1d(nx, ffttype, batch, workSize) &
        bind(c, name="ferrotran_cufftEstimate1d")
      integer(4), value :: nx, ffttype, batch
      integer(8) :: workSize
    end function
    integer(4) function cufftEstimate2d(nx, ny, ffttype, workSize) &
        bind(c, name="ferrotran_cufftEstimate2d")
      integer(4), value :: nx, ny, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftEstimate3d(nx, ny, nz, ffttype, workSize) &
        bind(c, name="ferrotran_cufftEstimate3d")
      integer(4), value :: nx, ny, nz, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftEstimateMany(rank, n, inembed, istride, idist, onembed, ostride, &
        odist, ffttype, batch, workSize) bind(c, name="ferrotran_cufftEstimateMany")
      integer(4) :: n(*)
      integer(4), optional :: inembed(*), onembed(*)
      !dir$ ignore_tkr(r) n, (r) inembed, (r) onembed
      integer(4), value :: istride, idist, ostride, odist, batch
      integer(4), value :: rank, ffttype
      integer(8) :: workSize
    end function
  end interface

  interface
    integer(4) function cufftGetSize1d(plan, nx, ffttype, batch, workSize) &
        bind(c, name="ferrotran_cufftGetSize1d")
      integer(4), value :: plan
      integer(4), value :: nx, ffttype, batch
      integer(8) :: workSize
    end function
    integer(4) function cufftGetSize2d(plan, nx, ny, ffttype, workSize) &
        bind(c, name="ferrotran_cufftGetSize2d")
      integer(4), value :: plan
      integer(4), value :: nx, ny, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftGetSize3d(plan, nx, ny, nz, ffttype, workSize) &
        bind(c, name="ferrotran_cufftGetSize3d")
      integer(4), value :: plan
      integer(4), value :: nx, ny, nz, ffttype
      integer(8) :: workSize
    end function
    integer(4) function cufftGetSizeMany(plan, rank, n, inembed, istride, idist, onembed, &
        ostride, odist, ffttype, batch, workSize) bind(c, name="ferrotran_cufftGetSizeMany")
      integer(4), value :: plan
      integer(4) :: n(*)
      integer(4), optional :: inembed(*), onembed(*)
      !dir$ ignore_tkr(r) n, (r) inembed, (r) onembed
      integer(4), value :: istride, idist, ostride, odist, batch
      integer(4), value :: rank, ffttype
      integer(8) :: workSize
    end function
  end interface

  ! A transform in place has one array for both sides, so only the precision must match.
  interface
    integer(4) function cufftExecC2C(plan, idata, odata, direction) &
        bind(c, name="ferrotran_cufftExecC2C")
      integer(4), value :: plan, direction
      complex(4), device :: idata(*)
      complex(4), device :: odata(*)
      !dir$ ignore_tkr(tr) idata, (tr) odata
    end function
    integer(4) function cufftExecR2C(plan, idata, odata) bind(c, name="ferrotran_cufftExecR2C")
      integer(4), value :: plan
      real(4), device :: idata(*)
      complex(4), device :: odata(*)
      !dir$ ignore_tkr(tr) idata, (tr) odata
    end function
    integer(4) function cufftExecC2R(plan, idata, odata) bind(c, name="ferrotran_cufftExecC2R")
      integer(4), value :: plan
      complex(4), device :: idata(*)
      real(4), device :: odata(*)
      !dir$ ignore_tkr(tr) idata, (tr) odata
    end function
    integer(4) function cufftExecZ2Z(plan, idata, odata, direction) &
        bind(c, name="ferrotran_cufftExecZ2Z")
      integer(4), value :: plan, direction
      complex(8), device :: idata(*)
      complex(8), device :: odata(*)
      !dir$ ignore_tkr(tr) idata, (tr) odata
    end function
    integer(4) function cufftExecD2Z(plan, idata, odata) bind(c, name="ferrotran_cufftExecD2Z")
      integer(4), value :: plan
      real(8), device :: idata(*)
      complex(8), device :: odata(*)
      !dir$ ignore_tkr(tr) idata, (tr) odata
    end function
    integer(4) function cufftExecZ2D(plan, idata, odata) bind(c, name="ferrotran_cufftExecZ2D")
      integer(4), value :: plan
      complex(8), device :: idata(*)
      real(8), device :: odata(*)
      !dir$ ignore_tkr(tr) idata, (tr) odata
    end function
  end interface
end module
