! CUDA Fortran's routines for the host. docs/cudafor.md lists them.
module cudafor
  use cudadevice, only: c_devloc, c_devptr, dim3
  use ferrotran_cuda_constants
  use ferrotran_cuda_memory
  use iso_c_binding
  implicit none
  private :: identify, describe, attributes_of, set_attribute, set_cache, occupancy_of, error_text

  integer(4), parameter :: cuda_stream_kind = 8
  integer(4), parameter :: cuda_count_kind = 8
  integer(4), parameter :: cudaLimitPrintfSize = cudaLimitPrintfFifoSize

  type, bind(c) :: cudaEvent
    integer(8) :: handle = 0
  end type

  type, bind(c) :: cudaDataType
    integer(4) :: value
  end type

  type :: cudaDeviceProp
    character(256) :: name
    integer(8) :: totalGlobalMem
    integer(8) :: sharedMemPerBlock
    integer(4) :: regsPerBlock
    integer(4) :: warpSize
    integer(8) :: memPitch
    integer(4) :: maxThreadsPerBlock
    integer(4) :: maxThreadsDim(3)
    integer(4) :: maxGridSize(3)
    integer(4) :: clockRate
    integer(8) :: totalConstMem
    integer(4) :: major
    integer(4) :: minor
    integer(8) :: textureAlignment
    integer(4) :: deviceOverlap
    integer(4) :: multiProcessorCount
    integer(4) :: kernelExecTimeoutEnabled
    integer(4) :: integrated
    integer(4) :: canMapHostMemory
    integer(4) :: computeMode
    integer(4) :: concurrentKernels
    integer(4) :: ECCEnabled
    integer(4) :: pciBusID
    integer(4) :: pciDeviceID
    integer(4) :: pciDomainID
    integer(4) :: tccDriver
    integer(4) :: asyncEngineCount
    integer(4) :: unifiedAddressing
    integer(4) :: memoryClockRate
    integer(4) :: memoryBusWidth
    integer(4) :: l2CacheSize
    integer(4) :: persistingL2CacheMaxSize
    integer(4) :: maxThreadsPerMultiProcessor
    integer(4) :: streamPrioritiesSupported
    integer(4) :: globalL1CacheSupported
    integer(4) :: localL1CacheSupported
    integer(8) :: sharedMemPerMultiprocessor
    integer(4) :: regsPerMultiprocessor
    integer(4) :: managedMemory
    integer(4) :: isMultiGpuBoard
    integer(4) :: multiGpuBoardGroupID
    integer(4) :: hostNativeAtomicSupported
    integer(4) :: singleToDoublePrecisionPerfRatio
    integer(4) :: pageableMemoryAccess
    integer(4) :: concurrentManagedAccess
    integer(4) :: computePreemptionSupported
    integer(4) :: canUseHostPointerForRegisteredMem
    integer(4) :: cooperativeLaunch
    integer(8) :: sharedMemPerBlockOptin
    integer(4) :: pageableMemoryAccessUsesHostPageTables
    integer(4) :: directManagedMemAccessFromHost
    integer(4) :: maxBlocksPerMultiProcessor
    integer(4) :: accessPolicyMaxWindowSize
    integer(8) :: reservedSharedMemPerBlock
  end type

  type :: cudaFuncAttributes
    integer(8) :: sharedSizeBytes, constSizeBytes, localSizeBytes
    integer(4) :: maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA
    integer(4) :: maxDynamicSharedSizeBytes, preferredShmemCarveout
  end type

  ! Devices.
  interface
    integer(4) function cudaGetDeviceCount(numdev) bind(c, name='ferrotran_cudaGetDeviceCount')
      integer(4), intent(out) :: numdev
    end function
    integer(4) function cudaSetDevice(devnum) bind(c, name='ferrotran_cudaSetDevice')
      integer(4), value :: devnum
    end function
    integer(4) function cudaGetDevice(devnum) bind(c, name='ferrotran_cudaGetDevice')
      integer(4), intent(out) :: devnum
    end function
    integer(4) function cudaDeviceSynchronize() bind(c, name='ferrotran_cudaDeviceSynchronize')
    end function
    integer(4) function cudaDeviceReset() bind(c, name='ferrotran_cudaDeviceReset')
    end function
    integer(4) function cudaDeviceGetAttribute(value, attr, device) &
        bind(c, name='ferrotran_cudaDeviceGetAttribute')
      integer(4), intent(out) :: value
      integer(4), value :: attr, device
    end function
    integer(4) function cudaDeviceSetLimit(limit, value) &
        bind(c, name='ferrotran_cudaDeviceSetLimit')
      integer(4), value :: limit
      type(*), dimension(..), intent(in) :: value
    end function
    integer(4) function cudaDeviceGetLimit(value, limit) &
        bind(c, name='ferrotran_cudaDeviceGetLimit')
      integer(8), intent(out) :: value
      integer(4), value :: limit
    end function
    integer(4) function cudaDeviceSetCacheConfig(cacheconfig) &
        bind(c, name='ferrotran_cudaDeviceSetCacheConfig')
      integer(4), value :: cacheconfig
    end function
    integer(4) function cudaDeviceGetCacheConfig(cacheconfig) &
        bind(c, name='ferrotran_cudaDeviceGetCacheConfig')
      integer(4), intent(out) :: cacheconfig
    end function
    integer(4) function cudaSetDeviceFlags(flags) bind(c, name='ferrotran_cudaSetDeviceFlags')
      integer(4), value :: flags
    end function
    integer(4) function cudaGetDeviceFlags(flags) bind(c, name='ferrotran_cudaGetDeviceFlags')
      integer(4), intent(out) :: flags
    end function
    integer(4) function cudaDeviceCanAccessPeer(canAccessPeer, device, peerDevice) &
        bind(c, name='ferrotran_cudaDeviceCanAccessPeer')
      integer(4), intent(out) :: canAccessPeer
      integer(4), value :: device, peerDevice
    end function
    integer(4) function cudaDeviceEnablePeerAccess(peerDevice, flags) &
        bind(c, name='ferrotran_cudaDeviceEnablePeerAccess')
      integer(4), value :: peerDevice, flags
    end function
    integer(4) function cudaDeviceDisablePeerAccess(peerDevice) &
        bind(c, name='ferrotran_cudaDeviceDisablePeerAccess')
      integer(4), value :: peerDevice
    end function
  end interface

  ! Its older name.
  interface cudaThreadSynchronize
    procedure cudaDeviceSynchronize
  end interface

  ! Streams. One that is only read may be an integer of any kind, as the constant 0 is.
  interface
    integer(4) function cudaStreamCreate(stream) bind(c, name='ferrotran_cudaStreamCreate')
      integer(8), intent(out) :: stream
    end function
    integer(4) function cudaStreamCreateWithFlags(stream, flags) &
        bind(c, name='ferrotran_cudaStreamCreateWithFlags')
      integer(8), intent(out) :: stream
      integer(4), value :: flags
    end function
    integer(4) function cudaStreamCreateWithPriority(stream, flags, priority) &
        bind(c, name='ferrotran_cudaStreamCreateWithPriority')
      integer(8), intent(out) :: stream
      integer(4), value :: flags, priority
    end function
    integer(4) function cudaDeviceGetStreamPriorityRange(leastpriority, greatestpriority) &
        bind(c, name='ferrotran_cudaDeviceGetStreamPriorityRange')
      integer(4), intent(out) :: leastpriority, greatestpriority
    end function
    integer(4) function cudaStreamDestroy(stream) bind(c, name='ferrotran_cudaStreamDestroy')
      type(*), dimension(..), intent(in) :: stream
    end function
    integer(4) function cudaStreamSynchronize(stream) &
        bind(c, name='ferrotran_cudaStreamSynchronize')
      type(*), dimension(..), intent(in), optional :: stream
    end function
    integer(4) function cudaStreamQuery(stream) bind(c, name='ferrotran_cudaStreamQuery')
      type(*), dimension(..), intent(in) :: stream
    end function
    integer(4) function cudaStreamWaitEvent(stream, event, flags) &
        bind(c, name='ferrotran_cudaStreamWaitEvent')
      import :: cudaEvent
      type(*), dimension(..), intent(in) :: stream
      type(cudaEvent), intent(in) :: event
      integer(4), value :: flags
    end function
    integer(4) function cudaforSetDefaultStream(devptr, stream) &
        bind(c, name='ferrotran_cudaforSetDefaultStream')
      type(*), dimension(..), intent(in), optional :: devptr, stream
    end function
    integer(8) function cudaforGetDefaultStream(devptr) &
        bind(c, name='ferrotran_cudaforGetDefaultStream')
      type(*), dimension(..), intent(in), optional :: devptr
    end function
  end interface

  ! Events.
  interface
    integer(4) function cudaEventCreate(event) bind(c, name='ferrotran_cudaEventCreate')
      import :: cudaEvent
      type(cudaEvent), intent(out) :: event
    end function
    integer(4) function cudaEventCreateWithFlags(event, flags) &
        bind(c, name='ferrotran_cudaEventCreateWithFlags')
      import :: cudaEvent
      type(cudaEvent), intent(out) :: event
      integer(4), value :: flags
    end function
    integer(4) function cudaEventDestroy(event) bind(c, name='ferrotran_cudaEventDestroy')
      import :: cudaEvent
      type(cudaEvent), intent(in) :: event
    end function
    integer(4) function cudaEventRecord(event, stream) bind(c, name='ferrotran_cudaEventRecord')
      import :: cudaEvent
      type(cudaEvent), intent(in) :: event
      type(*), dimension(..), intent(in), optional :: stream
    end function
    integer(4) function cudaEventQuery(event) bind(c, name='ferrotran_cudaEventQuery')
      import :: cudaEvent
      type(cudaEvent), intent(in) :: event
    end function
    integer(4) function cudaEventSynchronize(event) bind(c, name='ferrotran_cudaEventSynchronize')
      import :: cudaEvent
      type(cudaEvent), intent(in) :: event
    end function
    integer(4) function cudaEventElapsedTime(time, start, end) &
        bind(c, name='ferrotran_cudaEventElapsedTime')
      import :: cudaEvent
      real(4), intent(out) :: time
      type(cudaEvent), intent(in) :: start, end
    end function
  end interface

  ! Errors, versions and the profiler.
  interface
    integer(4) function cudaGetLastError() bind(c, name='ferrotran_cudaGetLastError')
    end function
    integer(4) function cudaPeekAtLastError() bind(c, name='ferrotran_cudaPeekAtLastError')
    end function
    integer(4) function cudaDriverGetVersion(version) &
        bind(c, name='ferrotran_cudaDriverGetVersion')
      integer(4), intent(out) :: version
    end function
    integer(4) function cudaRuntimeGetVersion(version) &
        bind(c, name='ferrotran_cudaRuntimeGetVersion')
      integer(4), intent(out) :: version
    end function
    subroutine cudaProfilerStart() bind(c, name='ferrotran_cudaProfilerStart')
    end subroutine
    subroutine cudaProfilerStop() bind(c, name='ferrotran_cudaProfilerStop')
    end subroutine
  end interface

  ! What the procedures below call.
  interface
    integer(4) function identify(name, bytes, device) bind(c, name='ferrotran_cudaDeviceIdentity')
      type(*), dimension(..) :: name
      integer(8), intent(out) :: bytes
      integer(4), value :: device
    end function
    integer(4) function set_attribute(func, attribute, value) &
        bind(c, name='ferrotran_cudaFuncSetAttribute')
      import :: c_funptr
      type(c_funptr), value :: func
      integer(4), value :: attribute
      type(*), dimension(..), intent(in) :: value
    end function
    integer(4) function set_cache(func, cacheconfig) &
        bind(c, name='ferrotran_cudaFuncSetCacheConfig')
      import :: c_funptr
      type(c_funptr), value :: func
      integer(4), value :: cacheconfig
    end function
    integer(4) function occupancy_of(blocks, func, threads, bytes) &
        bind(c, name='ferrotran_cudaOccupancyMaxActiveBlocksPerMultiprocessor')
      import :: c_funptr
      integer(4), intent(out) :: blocks
      type(c_funptr), value :: func
      integer(4), value :: threads
      type(*), dimension(..), intent(in) :: bytes
    end function
    integer(4) function attributes_of(values, func) bind(c, name='ferrotran_cudaFuncAttributes')
      import :: c_funptr
      integer(4), intent(out) :: values(0:9)
      type(c_funptr), value :: func
    end function
    subroutine describe(error, wants_name, text) bind(c, name='ferrotran_cuda_error_text')
      integer(4), value :: error
      logical(1), value :: wants_name
      type(*), dimension(..) :: text
    end subroutine
  end interface

contains

  integer(4) function cudaGetDeviceProperties(prop, devnum) result(status)
    type(cudaDeviceProp), intent(out) :: prop
    integer(4), value :: devnum
    status = identify(prop%name, prop%totalGlobalMem, devnum)
    if (status /= cudaSuccess) return
    prop%sharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock)
    prop%regsPerBlock = attribute(cudaDevAttrMaxRegistersPerBlock)
    prop%warpSize = attribute(cudaDevAttrWarpSize)
    prop%memPitch = attribute(cudaDevAttrMaxPitch)
    prop%maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock)
    prop%maxThreadsDim(1) = attribute(cudaDevAttrMaxBlockDimX)
    prop%maxThreadsDim(2) = attribute(cudaDevAttrMaxBlockDimY)
    prop%maxThreadsDim(3) = attribute(cudaDevAttrMaxBlockDimZ)
    prop%maxGridSize(1) = attribute(cudaDevAttrMaxGridDimX)
    prop%maxGridSize(2) = attribute(cudaDevAttrMaxGridDimY)
    prop%maxGridSize(3) = attribute(cudaDevAttrMaxGridDimZ)
    prop%clockRate = attribute(cudaDevAttrClockRate)
    prop%totalConstMem = attribute(cudaDevAttrTotalConstantMemory)
    prop%major = attribute(cudaDevAttrComputeCapabilityMajor)
    prop%minor = attribute(cudaDevAttrComputeCapabilityMinor)
    prop%textureAlignment = attribute(cudaDevAttrTextureAlignment)
    prop%deviceOverlap = attribute(cudaDevAttrGpuOverlap)
    prop%multiProcessorCount = attribute(cudaDevAttrMultiProcessorCount)
    prop%kernelExecTimeoutEnabled = attribute(cudaDevAttrKernelExecTimeout)
    prop%integrated = attribute(cudaDevAttrIntegrated)
    prop%canMapHostMemory = attribute(cudaDevAttrCanMapHostMemory)
    prop%computeMode = attribute(cudaDevAttrComputeMode)
    prop%concurrentKernels = attribute(cudaDevAttrConcurrentKernels)
    prop%ECCEnabled = attribute(cudaDevAttrEccEnabled)
    prop%pciBusID = attribute(cudaDevAttrPciBusId)
    prop%pciDeviceID = attribute(cudaDevAttrPciDeviceId)
    prop%pciDomainID = attribute(cudaDevAttrPciDomainId)
    prop%tccDriver = attribute(cudaDevAttrTccDriver)
    prop%asyncEngineCount = attribute(cudaDevAttrAsyncEngineCount)
    prop%unifiedAddressing = attribute(cudaDevAttrUnifiedAddressing)
    prop%memoryClockRate = attribute(cudaDevAttrMemoryClockRate)
    prop%memoryBusWidth = attribute(cudaDevAttrGlobalMemoryBusWidth)
    prop%l2CacheSize = attribute(cudaDevAttrL2CacheSize)
    prop%persistingL2CacheMaxSize = attribute(cudaDevAttrMaxPersistingL2CacheSize)
    prop%maxThreadsPerMultiProcessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor)
    prop%streamPrioritiesSupported = attribute(cudaDevAttrStreamPrioritiesSupported)
    prop%globalL1CacheSupported = attribute(cudaDevAttrGlobalL1CacheSupported)
    prop%localL1CacheSupported = attribute(cudaDevAttrLocalL1CacheSupported)
    prop%sharedMemPerMultiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor)
    prop%regsPerMultiprocessor = attribute(cudaDevAttrMaxRegistersPerMultiprocessor)
    prop%managedMemory = attribute(cudaDevAttrManagedMemory)
    prop%isMultiGpuBoard = attribute(cudaDevAttrIsMultiGpuBoard)
    prop%multiGpuBoardGroupID = attribute(cudaDevAttrMultiGpuBoardGroupID)
    prop%hostNativeAtomicSupported = attribute(cudaDevAttrHostNativeAtomicSupported)
    prop%singleToDoublePrecisionPerfRatio = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)
    prop%pageableMemoryAccess = attribute(cudaDevAttrPageableMemoryAccess)
    prop%concurrentManagedAccess = attribute(cudaDevAttrConcurrentManagedAccess)
    prop%computePreemptionSupported = attribute(cudaDevAttrComputePreemptionSupported)
    prop%canUseHostPointerForRegisteredMem = attribute(cudaDevAttrCanUseHostPointerForRegisteredMem)
    prop%cooperativeLaunch = attribute(cudaDevAttrCooperativeLaunch)
    prop%sharedMemPerBlockOptin = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)
    prop%pageableMemoryAccessUsesHostPageTables = &
      attribute(cudaDevAttrPageableMemoryAccessUsesHostPageTables)
    prop%directManagedMemAccessFromHost = attribute(cudaDevAttrDirectManagedMemAccessFromHost)
    prop%maxBlocksPerMultiProcessor = attribute(cudaDevAttrMaxBlocksPerMultiprocessor)
    prop%accessPolicyMaxWindowSize = attribute(cudaDevAttrMaxAccessPolicyWindowSize)
    prop%reservedSharedMemPerBlock = attribute(cudaDevAttrReservedSharedMemoryPerBlock)
  contains
    integer(4) function attribute(which) result(value)
      integer(4), value :: which
      integer(4) :: own_status
      value = 0
      own_status = cudaDeviceGetAttribute(value, which, devnum)
      if (own_status /= cudaSuccess) status = own_status
    end function
  end function

  integer(4) function cudaFuncGetAttributes(attr, func) result(status)
    type(cudaFuncAttributes), intent(out) :: attr
    external :: func
    integer(4) :: values(0:9)
    status = attributes_of(values, c_funloc(func))
    if (status /= cudaSuccess) return
    attr = cudaFuncAttributes(maxThreadsPerBlock=values(0), sharedSizeBytes=values(1), &
      constSizeBytes=values(2), localSizeBytes=values(3), numRegs=values(4), ptxVersion=values(5), &
      binaryVersion=values(6), cacheModeCA=values(7), maxDynamicSharedSizeBytes=values(8), &
      preferredShmemCarveout=values(9))
  end function

  integer(4) function cudaFuncSetAttribute(func, attribute, value) result(status)
    external :: func
    integer(4), value :: attribute
    type(*), dimension(..), intent(in) :: value
    status = set_attribute(c_funloc(func), attribute, value)
  end function

  integer(4) function cudaFuncSetCacheConfig(func, cacheconfig) result(status)
    external :: func
    integer(4), value :: cacheconfig
    status = set_cache(c_funloc(func), cacheconfig)
  end function

  integer(4) function cudaOccupancyMaxActiveBlocksPerMultiprocessor( &
      numBlocks, func, blockSize, dynamicSMemSize) result(status)
    integer(4), intent(out) :: numBlocks
    external :: func
    integer(4), value :: blockSize
    type(*), dimension(..), intent(in) :: dynamicSMemSize
    status = occupancy_of(numBlocks, c_funloc(func), blockSize, dynamicSMemSize)
  end function

  function cudaGetErrorString(errcode) result(text)
    integer(4), value :: errcode
    character(:), allocatable :: text
    text = error_text(errcode, wants_name=.false._1)
  end function

  function cudaGetErrorName(errcode) result(text)
    integer(4), value :: errcode
    character(:), allocatable :: text
    text = error_text(errcode, wants_name=.true._1)
  end function

  function error_text(error, wants_name) result(text)
    integer(4), value :: error
    logical(1), value :: wants_name
    character(:), allocatable :: text
    character(80) :: padded
    call describe(error, wants_name, padded)
    text = trim(padded)
  end function
end module
