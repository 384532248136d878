! The routines of `cudafor` for memory. Data and integers that may be of any kind go to the runtime
! as descriptors. Counts are of elements, but of bytes where the data is given by a C pointer.
module ferrotran_cuda_memory
  use cudadevice, only: c_devptr
  use ferrotran_cuda_constants, only: cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaSuccess
  use iso_c_binding, only: c_ptr
  implicit none
  private :: count_in, status_of
  private :: allocate_bytes, allocate_i4, allocate_i8, allocate_r4
  private :: allocate_r8, allocate_c4, allocate_c8
  private :: free_bytes, free_i4, free_i8, free_r4
  private :: free_r8, free_c4, free_c8

  interface cudaMalloc
    integer(4) function allocate_bytes(devptr, count) bind(c, name='ferrotran_cudaMalloc')
      import :: c_devptr
      type(c_devptr), intent(out) :: devptr
      type(*), dimension(..), intent(in) :: count
    end function
    module procedure allocate_i4, allocate_i8, allocate_r4, allocate_r8, allocate_c4, allocate_c8
  end interface

  interface cudaFree
    integer(4) function free_bytes(devptr) bind(c, name='ferrotran_cudaFree')
      import :: c_devptr
      type(c_devptr), intent(in) :: devptr
    end function
    module procedure free_i4, free_i8, free_r4, free_r8, free_c4, free_c8
  end interface

  ! Managed and pinned memory.
  interface
    integer(4) function cudaMallocManaged(devptr, count, flags) &
        bind(c, name='ferrotran_cudaMallocManaged')
      import :: c_devptr
      type(c_devptr), intent(out) :: devptr
      type(*), dimension(..), intent(in) :: count
      type(*), dimension(..), intent(in), optional :: flags
    end function
    integer(4) function cudaMallocHost(hostptr, size) bind(c, name='ferrotran_cudaMallocHost')
      import :: c_ptr
      type(c_ptr), intent(out) :: hostptr
      type(*), dimension(..), intent(in) :: size
    end function
    integer(4) function cudaHostAlloc(hostptr, size, flags) bind(c, name='ferrotran_cudaHostAlloc')
      import :: c_ptr
      type(c_ptr), intent(out) :: hostptr
      type(*), dimension(..), intent(in) :: size
      integer(4), value :: flags
    end function
    integer(4) function cudaFreeHost(hostptr) bind(c, name='ferrotran_cudaFreeHost')
      import :: c_ptr
      type(c_ptr), intent(in) :: hostptr
    end function
    integer(4) function cudaHostGetDevicePointer(devptr, hostptr, flags) &
        bind(c, name='ferrotran_cudaHostGetDevicePointer')
      import :: c_devptr, c_ptr
      type(c_devptr), intent(out) :: devptr
      type(c_ptr), intent(in) :: hostptr
      integer(4), value :: flags
    end function
    integer(4) function cudaHostRegister(hostptr, count, flags) &
        bind(c, name='ferrotran_cudaHostRegister')
      type(*), dimension(..) :: hostptr
      type(*), dimension(..), intent(in) :: count
      integer(4), value :: flags
    end function
    integer(4) function cudaHostUnregister(hostptr) bind(c, name='ferrotran_cudaHostUnregister')
      type(*), dimension(..) :: hostptr
    end function
    integer(4) function cudaMemPrefetchAsync(devptr, count, device, stream) &
        bind(c, name='ferrotran_cudaMemPrefetchAsync')
      type(*), dimension(..) :: devptr
      type(*), dimension(..), intent(in) :: count
      integer(4), value :: device
      type(*), dimension(..), intent(in), optional :: stream
    end function
    integer(4) function cudaMemAdvise(devptr, count, advice, device) &
        bind(c, name='ferrotran_cudaMemAdvise')
      type(*), dimension(..) :: devptr
      type(*), dimension(..), intent(in) :: count
      integer(4), value :: advice, device
    end function
    integer(4) function cudaMemGetInfo(free, total) bind(c, name='ferrotran_cudaMemGetInfo')
      integer(8), intent(out) :: free, total
    end function
  end interface

  ! Copies and fills. A stream may stand in the place of `kdir`.
  interface
    integer(4) function cudaMemcpy(dst, src, count, kdir) bind(c, name='ferrotran_cudaMemcpy')
      type(*), dimension(..) :: dst
      type(*), dimension(..), intent(in) :: src, count
      type(*), dimension(..), intent(in), optional :: kdir
    end function
    integer(4) function cudaMemcpyAsync(dst, src, count, kdir, stream) &
        bind(c, name='ferrotran_cudaMemcpyAsync')
      type(*), dimension(..) :: dst
      type(*), dimension(..), intent(in) :: src, count
      type(*), dimension(..), intent(in), optional :: kdir, stream
    end function
    integer(4) function cudaMemcpy2D(dst, dpitch, src, spitch, width, height, kdir) &
        bind(c, name='ferrotran_cudaMemcpy2D')
      type(*), dimension(..) :: dst
      type(*), dimension(..), intent(in) :: dpitch, src, spitch, width, height
      type(*), dimension(..), intent(in), optional :: kdir
    end function
    integer(4) function cudaMemcpy2DAsync(dst, dpitch, src, spitch, width, height, kdir, stream) &
        bind(c, name='ferrotran_cudaMemcpy2DAsync')
      type(*), dimension(..) :: dst
      type(*), dimension(..), intent(in) :: dpitch, src, spitch, width, height
      type(*), dimension(..), intent(in), optional :: kdir, stream
    end function
    integer(4) function cudaMemcpyPeer(dst, dstdev, src, srcdev, count) &
        bind(c, name='ferrotran_cudaMemcpyPeer')
      type(*), dimension(..) :: dst
      integer(4), value :: dstdev, srcdev
      type(*), dimension(..), intent(in) :: src, count
    end function
    integer(4) function cudaMemcpyPeerAsync(dst, dstdev, src, srcdev, count, stream) &
        bind(c, name='ferrotran_cudaMemcpyPeerAsync')
      type(*), dimension(..) :: dst
      integer(4), value :: dstdev, srcdev
      type(*), dimension(..), intent(in) :: src, count
      type(*), dimension(..), intent(in), optional :: stream
    end function
    integer(4) function cudaMemcpyToSymbol(symbol, src, count, offset, kdir) &
        bind(c, name='ferrotran_cudaMemcpyToSymbol')
      type(*), dimension(..) :: symbol
      type(*), dimension(..), intent(in) :: src, count
      type(*), dimension(..), intent(in), optional :: offset, kdir
    end function
    integer(4) function cudaMemcpyFromSymbol(dst, symbol, count, offset, kdir) &
        bind(c, name='ferrotran_cudaMemcpyFromSymbol')
      type(*), dimension(..) :: dst
      type(*), dimension(..), intent(in) :: symbol, count
      type(*), dimension(..), intent(in), optional :: offset, kdir
    end function
    integer(4) function cudaMemcpyToSymbolAsync(symbol, src, count, offset, kdir, stream) &
        bind(c, name='ferrotran_cudaMemcpyToSymbolAsync')
      type(*), dimension(..) :: symbol
      type(*), dimension(..), intent(in) :: src, count
      type(*), dimension(..), intent(in), optional :: offset, kdir, stream
    end function
    integer(4) function cudaMemcpyFromSymbolAsync(dst, symbol, count, offset, kdir, stream) &
        bind(c, name='ferrotran_cudaMemcpyFromSymbolAsync')
      type(*), dimension(..) :: dst
      type(*), dimension(..), intent(in) :: symbol, count
      type(*), dimension(..), intent(in), optional :: offset, kdir, stream
    end function
    integer(4) function cudaMemset(devptr, value, count) bind(c, name='ferrotran_cudaMemset')
      type(*), dimension(..) :: devptr
      type(*), dimension(..), intent(in) :: value, count
    end function
    integer(4) function cudaMemsetAsync(devptr, value, count, stream) &
        bind(c, name='ferrotran_cudaMemsetAsync')
      type(*), dimension(..) :: devptr
      type(*), dimension(..), intent(in) :: value, count
      type(*), dimension(..), intent(in), optional :: stream
    end function
  end interface

  interface
    integer(8) function count_in(count) bind(c, name='ferrotran_cuda_count')
      type(*), dimension(..), intent(in) :: count
    end function
    ! Makes an error the thread's last, and returns it.
    integer(4) function status_of(error) bind(c, name='ferrotran_cuda_status')
      integer(4), value :: error
    end function
  end interface

contains

  integer(4) function allocate_i4(devptr, count) result(status)
    integer(4), device, allocatable :: devptr(:)
    type(*), dimension(..), intent(in) :: count
    allocate(devptr(count_in(count)), stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorMemoryAllocation, status == 0))
  end function

  integer(4) function free_i4(devptr) result(status)
    integer(4), device, allocatable :: devptr(:)
    deallocate(devptr, stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorInvalidValue, status == 0))
  end function

  integer(4) function allocate_i8(devptr, count) result(status)
    integer(8), device, allocatable :: devptr(:)
    type(*), dimension(..), intent(in) :: count
    allocate(devptr(count_in(count)), stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorMemoryAllocation, status == 0))
  end function

  integer(4) function free_i8(devptr) result(status)
    integer(8), device, allocatable :: devptr(:)
    deallocate(devptr, stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorInvalidValue, status == 0))
  end function

  integer(4) function allocate_r4(devptr, count) result(status)
    real(4), device, allocatable :: devptr(:)
    type(*), dimension(..), intent(in) :: count
    allocate(devptr(count_in(count)), stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorMemoryAllocation, status == 0))
  end function

  integer(4) function free_r4(devptr) result(status)
    real(4), device, allocatable :: devptr(:)
    deallocate(devptr, stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorInvalidValue, status == 0))
  end function

  integer(4) function allocate_r8(devptr, count) result(status)
    real(8), device, allocatable :: devptr(:)
    type(*), dimension(..), intent(in) :: count
    allocate(devptr(count_in(count)), stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorMemoryAllocation, status == 0))
  end function

  integer(4) function free_r8(devptr) result(status)
    real(8), device, allocatable :: devptr(:)
    deallocate(devptr, stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorInvalidValue, status == 0))
  end function

  integer(4) function allocate_c4(devptr, count) result(status)
    complex(4), device, allocatable :: devptr(:)
    type(*), dimension(..), intent(in) :: count
    allocate(devptr(count_in(count)), stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorMemoryAllocation, status == 0))
  end function

  integer(4) function free_c4(devptr) result(status)
    complex(4), device, allocatable :: devptr(:)
    deallocate(devptr, stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorInvalidValue, status == 0))
  end function

  integer(4) function allocate_c8(devptr, count) result(status)
    complex(8), device, allocatable :: devptr(:)
    type(*), dimension(..), intent(in) :: count
    allocate(devptr(count_in(count)), stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorMemoryAllocation, status == 0))
  end function

  integer(4) function free_c8(devptr) result(status)
    complex(8), device, allocatable :: devptr(:)
    deallocate(devptr, stat=status)
    status = status_of(merge(cudaSuccess, cudaErrorInvalidValue, status == 0))
  end function
end module
