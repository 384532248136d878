!> What the modules cublas and cublas_v2 have beside the routines that compute, which are made from
!> the table in `crates/blas`.
module ferrotran_cublas_helpers
  use cudadevice, only: c_devptr, c_devloc
  implicit none

  integer(4), parameter :: CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_NOT_INITIALIZED = 1, &
      CUBLAS_STATUS_ALLOC_FAILED = 3, CUBLAS_STATUS_INVALID_VALUE = 7, &
      CUBLAS_STATUS_ARCH_MISMATCH = 8, CUBLAS_STATUS_MAPPING_ERROR = 11, &
      CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR = 14, &
      CUBLAS_STATUS_NOT_SUPPORTED = 15, CUBLAS_STATUS_LICENSE_ERROR = 16
  integer(4), parameter :: CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2
  integer(4), parameter :: CUBLAS_FILL_MODE_LOWER = 0, CUBLAS_FILL_MODE_UPPER = 1, &
      CUBLAS_FILL_MODE_FULL = 2
  integer(4), parameter :: CUBLAS_DIAG_NON_UNIT = 0, CUBLAS_DIAG_UNIT = 1
  integer(4), parameter :: CUBLAS_SIDE_LEFT = 0, CUBLAS_SIDE_RIGHT = 1
  integer(4), parameter :: CUBLAS_POINTER_MODE_HOST = 0, CUBLAS_POINTER_MODE_DEVICE = 1
  integer(4), parameter :: CUBLAS_ATOMICS_NOT_ALLOWED = 0, CUBLAS_ATOMICS_ALLOWED = 1
  integer(4), parameter :: CUBLAS_DEFAULT_MATH = 0, CUBLAS_TENSOR_OP_MATH = 1, &
      CUBLAS_PEDANTIC_MATH = 2, CUBLAS_TF32_TENSOR_OP_MATH = 3, &
      CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16

  type, bind(c) :: cublasHandle
    integer(8) :: handle
  end type

  interface
    integer(4) function cublasCreate(handle) bind(c, name="ferrotran_cublasCreate_v2")
      import :: cublasHandle
      type(cublasHandle) :: handle
    end function
    integer(4) function cublasDestroy(handle) bind(c, name="ferrotran_cublasDestroy_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
    end function
    integer(4) function cublasGetVersion(handle, version) &
        bind(c, name="ferrotran_cublasGetVersion_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4) :: version
    end function
    integer(4) function cublasSetWorkspace(handle, workspace, bytes) &
        bind(c, name="ferrotran_cublasSetWorkspace_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(1), device :: workspace(*)
      integer(8), value :: bytes
      !dir$ ignore_tkr(tkr) workspace, (k) bytes
    end function
    integer(4) function cublasSetStream(handle, stream) &
        bind(c, name="ferrotran_cublasSetStream_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(8), value :: stream
      !dir$ ignore_tkr(k) stream
    end function
    integer(4) function cublasGetStream(handle, stream) &
        bind(c, name="ferrotran_cublasGetStream_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(8) :: stream
    end function
    integer(4) function cublasSetPointerMode(handle, mode) &
        bind(c, name="ferrotran_cublasSetPointerMode_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4), value :: mode
    end function
    integer(4) function cublasGetPointerMode(handle, mode) &
        bind(c, name="ferrotran_cublasGetPointerMode_v2")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4) :: mode
    end function
    integer(4) function cublasSetMathMode(handle, mode) &
        bind(c, name="ferrotran_cublasSetMathMode")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4), value :: mode
    end function
    integer(4) function cublasGetMathMode(handle, mode) &
        bind(c, name="ferrotran_cublasGetMathMode")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4) :: mode
    end function
    integer(4) function cublasSetAtomicsMode(handle, mode) &
        bind(c, name="ferrotran_cublasSetAtomicsMode")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4), value :: mode
    end function
    integer(4) function cublasGetAtomicsMode(handle, mode) &
        bind(c, name="ferrotran_cublasGetAtomicsMode")
      import :: cublasHandle
      type(cublasHandle), value :: handle
      integer(4) :: mode
    end function
  end interface

  interface
    integer(4) function cublasSetVector(n, elemsize, x, incx, y, incy) &
        bind(c, name="ferrotran_cublasSetVector")
      integer(4), value :: n, elemsize, incx, incy
      integer(1) :: x(*)
      integer(1), device :: y(*)
      !dir$ ignore_tkr(tkr) x, (tkr) y
    end function
    integer(4) function cublasGetVector(n, elemsize, x, incx, y, incy) &
        bind(c, name="ferrotran_cublasGetVector")
      integer(4), value :: n, elemsize, incx, incy
      integer(1) :: y(*)
      integer(1), device :: x(*)
      !dir$ ignore_tkr(tkr) x, (tkr) y
    end function
    integer(4) function cublasSetMatrix(rows, cols, elemsize, a, lda, b, ldb) &
        bind(c, name="ferrotran_cublasSetMatrix")
      integer(4), value :: rows, cols, elemsize, lda, ldb
      integer(1) :: a(*)
      integer(1), device :: b(*)
      !dir$ ignore_tkr(tkr) a, (tkr) b
    end function
    integer(4) function cublasGetMatrix(rows, cols, elemsize, a, lda, b, ldb) &
        bind(c, name="ferrotran_cublasGetMatrix")
      integer(4), value :: rows, cols, elemsize, lda, ldb
      integer(1) :: b(*)
      integer(1), device :: a(*)
      !dir$ ignore_tkr(tkr) a, (tkr) b
    end function
    integer(4) function cublasSetVectorAsync(n, elemsize, x, incx, y, incy, stream) &
        bind(c, name="ferrotran_cublasSetVectorAsync")
      integer(4), value :: n, elemsize, incx, incy
      integer(1) :: x(*)
      integer(1), device :: y(*)
      integer(8), value :: stream
      !dir$ ignore_tkr(tkr) x, (tkr) y, (k) stream
    end function
    integer(4) function cublasGetVectorAsync(n, elemsize, x, incx, y, incy, stream) &
        bind(c, name="ferrotran_cublasGetVectorAsync")
      integer(4), value :: n, elemsize, incx, incy
      integer(1) :: y(*)
      integer(1), device :: x(*)
      integer(8), value :: stream
      !dir$ ignore_tkr(tkr) x, (tkr) y, (k) stream
    end function
    integer(4) function cublasSetMatrixAsync(rows, cols, elemsize, a, lda, b, ldb, stream) &
        bind(c, name="ferrotran_cublasSetMatrixAsync")
      integer(4), value :: rows, cols, elemsize, lda, ldb
      integer(1) :: a(*)
      integer(1), device :: b(*)
      integer(8), value :: stream
      !dir$ ignore_tkr(tkr) a, (tkr) b, (k) stream
    end function
    integer(4) function cublasGetMatrixAsync(rows, cols, elemsize, a, lda, b, ldb, stream) &
        bind(c, name="ferrotran_cublasGetMatrixAsync")
      integer(4), value :: rows, cols, elemsize, lda, ldb
      integer(1) :: b(*)
      integer(1), device :: a(*)
      integer(8), value :: stream
      !dir$ ignore_tkr(tkr) a, (tkr) b, (k) stream
    end function
  end interface

  ! The first interface, whose routines share a handle on each device.
  interface
    integer(4) function cublasShutdown() bind(c, name="ferrotran_cublasShutdown")
    end function
    integer(4) function cublasGetError() bind(c, name="ferrotran_cublasGetError")
    end function
    integer(4) function ferrotran_cublas_own_handle(handle) bind(c)
      import :: cublasHandle
      type(cublasHandle) :: handle
    end function
  end interface

  ! `words` has the value or the address of each argument of the routine with that number.
  interface
    integer(4) function ferrotran_cublas(number, handle, words) bind(c)
      import :: cublasHandle
      integer(4), value :: number
      type(cublasHandle), value :: handle
      integer(8), intent(in) :: words(*)
    end function
    subroutine ferrotran_cublas_legacy(number, words) bind(c)
      integer(4), value :: number
      integer(8), intent(in) :: words(*)
    end subroutine
  end interface

contains

  integer(4) function cublasInit()
    type(cublasHandle) :: handle
    cublasInit = ferrotran_cublas_own_handle(handle)
  end function

  !> If there can be none, the routines that are given the result will say so.
  function cublasGetHandle() result(handle)
    type(cublasHandle) :: handle
    if (ferrotran_cublas_own_handle(handle) /= CUBLAS_STATUS_SUCCESS) handle%handle = 0
  end function

  integer(4) function cublasSetKernelStream(stream)
    integer(8), value :: stream
    !dir$ ignore_tkr(k) stream
    cublasSetKernelStream = cublasSetStream(cublasGetHandle(), stream)
  end function
end module
