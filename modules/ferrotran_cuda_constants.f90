! The constants of `cudafor`. A test compares each with NVIDIA's headers.
module ferrotran_cuda_constants
  implicit none

  ! Errors. `describe` in the runtime has their names and texts.
  integer(4), parameter :: cudaSuccess = 0
  integer(4), parameter :: cudaErrorInvalidValue = 1
  integer(4), parameter :: cudaErrorMemoryAllocation = 2
  integer(4), parameter :: cudaErrorInitializationError = 3
  integer(4), parameter :: cudaErrorInvalidConfiguration = 9
  integer(4), parameter :: cudaErrorInvalidPitchValue = 12
  integer(4), parameter :: cudaErrorInvalidSymbol = 13
  integer(4), parameter :: cudaErrorInvalidDevicePointer = 17
  integer(4), parameter :: cudaErrorInvalidMemcpyDirection = 21
  integer(4), parameter :: cudaErrorInsufficientDriver = 35
  integer(4), parameter :: cudaErrorDevicesUnavailable = 46
  integer(4), parameter :: cudaErrorInvalidDeviceFunction = 98
  integer(4), parameter :: cudaErrorNoDevice = 100
  integer(4), parameter :: cudaErrorInvalidDevice = 101
  integer(4), parameter :: cudaErrorUnsupportedLimit = 215
  integer(4), parameter :: cudaErrorPeerAccessUnsupported = 217
  integer(4), parameter :: cudaErrorInvalidResourceHandle = 400
  integer(4), parameter :: cudaErrorNotReady = 600
  integer(4), parameter :: cudaErrorIllegalAddress = 700
  integer(4), parameter :: cudaErrorLaunchOutOfResources = 701
  integer(4), parameter :: cudaErrorPeerAccessAlreadyEnabled = 704
  integer(4), parameter :: cudaErrorPeerAccessNotEnabled = 705
  integer(4), parameter :: cudaErrorSetOnActiveProcess = 708
  integer(4), parameter :: cudaErrorTooManyPeers = 711
  integer(4), parameter :: cudaErrorHostMemoryAlreadyRegistered = 712
  integer(4), parameter :: cudaErrorHostMemoryNotRegistered = 713
  integer(4), parameter :: cudaErrorLaunchFailure = 719
  integer(4), parameter :: cudaErrorNotPermitted = 800
  integer(4), parameter :: cudaErrorNotSupported = 801
  integer(4), parameter :: cudaErrorUnknown = 999

  ! The directions of copies.
  integer(4), parameter :: cudaMemcpyHostToHost = 0
  integer(4), parameter :: cudaMemcpyHostToDevice = 1
  integer(4), parameter :: cudaMemcpyDeviceToHost = 2
  integer(4), parameter :: cudaMemcpyDeviceToDevice = 3
  integer(4), parameter :: cudaMemcpyDefault = 4

  ! The flags of streams and events.
  integer(4), parameter :: cudaStreamDefault = 0
  integer(4), parameter :: cudaStreamNonBlocking = 1
  integer(4), parameter :: cudaEventDefault = 0
  integer(4), parameter :: cudaEventBlockingSync = 1
  integer(4), parameter :: cudaEventDisableTiming = 2
  integer(4), parameter :: cudaEventInterprocess = 4

  ! Pinned and managed memory.
  integer(4), parameter :: cudaHostAllocDefault = 0
  integer(4), parameter :: cudaHostAllocPortable = 1
  integer(4), parameter :: cudaHostAllocMapped = 2
  integer(4), parameter :: cudaHostAllocWriteCombined = 4
  integer(4), parameter :: cudaHostRegisterDefault = 0
  integer(4), parameter :: cudaHostRegisterPortable = 1
  integer(4), parameter :: cudaHostRegisterMapped = 2
  integer(4), parameter :: cudaMemAttachGlobal = 1
  integer(4), parameter :: cudaMemAttachHost = 2
  integer(4), parameter :: cudaCpuDeviceId = -1
  integer(4), parameter :: cudaMemAdviseSetReadMostly = 1
  integer(4), parameter :: cudaMemAdviseUnsetReadMostly = 2
  integer(4), parameter :: cudaMemAdviseSetPreferredLocation = 3
  integer(4), parameter :: cudaMemAdviseUnsetPreferredLocation = 4
  integer(4), parameter :: cudaMemAdviseSetAccessedBy = 5
  integer(4), parameter :: cudaMemAdviseUnsetAccessedBy = 6

  ! The flags, modes and limits of devices.
  integer(4), parameter :: cudaDeviceScheduleAuto = 0
  integer(4), parameter :: cudaDeviceScheduleSpin = 1
  integer(4), parameter :: cudaDeviceScheduleYield = 2
  integer(4), parameter :: cudaDeviceScheduleBlockingSync = 4
  integer(4), parameter :: cudaDeviceMapHost = 8
  integer(4), parameter :: cudaDeviceLmemResizeToMax = 16
  integer(4), parameter :: cudaComputeModeDefault = 0
  integer(4), parameter :: cudaComputeModeExclusive = 1
  integer(4), parameter :: cudaComputeModeProhibited = 2
  integer(4), parameter :: cudaComputeModeExclusiveProcess = 3
  integer(4), parameter :: cudaLimitStackSize = 0
  integer(4), parameter :: cudaLimitPrintfFifoSize = 1
  integer(4), parameter :: cudaLimitMallocHeapSize = 2

  ! Kernels.
  integer(4), parameter :: cudaFuncCachePreferNone = 0
  integer(4), parameter :: cudaFuncCachePreferShared = 1
  integer(4), parameter :: cudaFuncCachePreferL1 = 2
  integer(4), parameter :: cudaFuncCachePreferEqual = 3
  integer(4), parameter :: cudaFuncAttributeMaxDynamicSharedMemorySize = 8
  integer(4), parameter :: cudaFuncAttributePreferredSharedMemoryCarveout = 9
  integer(4), parameter :: cudaSharedmemCarveoutDefault = -1
  integer(4), parameter :: cudaSharedmemCarveoutMaxShared = 100
  integer(4), parameter :: cudaSharedmemCarveoutMaxL1 = 0

  ! The attributes of devices.
  integer(4), parameter :: cudaDevAttrMaxThreadsPerBlock = 1
  integer(4), parameter :: cudaDevAttrMaxBlockDimX = 2
  integer(4), parameter :: cudaDevAttrMaxBlockDimY = 3
  integer(4), parameter :: cudaDevAttrMaxBlockDimZ = 4
  integer(4), parameter :: cudaDevAttrMaxGridDimX = 5
  integer(4), parameter :: cudaDevAttrMaxGridDimY = 6
  integer(4), parameter :: cudaDevAttrMaxGridDimZ = 7
  integer(4), parameter :: cudaDevAttrMaxSharedMemoryPerBlock = 8
  integer(4), parameter :: cudaDevAttrTotalConstantMemory = 9
  integer(4), parameter :: cudaDevAttrWarpSize = 10
  integer(4), parameter :: cudaDevAttrMaxPitch = 11
  integer(4), parameter :: cudaDevAttrMaxRegistersPerBlock = 12
  integer(4), parameter :: cudaDevAttrClockRate = 13
  integer(4), parameter :: cudaDevAttrTextureAlignment = 14
  integer(4), parameter :: cudaDevAttrGpuOverlap = 15
  integer(4), parameter :: cudaDevAttrMultiProcessorCount = 16
  integer(4), parameter :: cudaDevAttrKernelExecTimeout = 17
  integer(4), parameter :: cudaDevAttrIntegrated = 18
  integer(4), parameter :: cudaDevAttrCanMapHostMemory = 19
  integer(4), parameter :: cudaDevAttrComputeMode = 20
  integer(4), parameter :: cudaDevAttrConcurrentKernels = 31
  integer(4), parameter :: cudaDevAttrEccEnabled = 32
  integer(4), parameter :: cudaDevAttrPciBusId = 33
  integer(4), parameter :: cudaDevAttrPciDeviceId = 34
  integer(4), parameter :: cudaDevAttrTccDriver = 35
  integer(4), parameter :: cudaDevAttrMemoryClockRate = 36
  integer(4), parameter :: cudaDevAttrGlobalMemoryBusWidth = 37
  integer(4), parameter :: cudaDevAttrL2CacheSize = 38
  integer(4), parameter :: cudaDevAttrMaxThreadsPerMultiProcessor = 39
  integer(4), parameter :: cudaDevAttrAsyncEngineCount = 40
  integer(4), parameter :: cudaDevAttrUnifiedAddressing = 41
  integer(4), parameter :: cudaDevAttrPciDomainId = 50
  integer(4), parameter :: cudaDevAttrComputeCapabilityMajor = 75
  integer(4), parameter :: cudaDevAttrComputeCapabilityMinor = 76
  integer(4), parameter :: cudaDevAttrStreamPrioritiesSupported = 78
  integer(4), parameter :: cudaDevAttrGlobalL1CacheSupported = 79
  integer(4), parameter :: cudaDevAttrLocalL1CacheSupported = 80
  integer(4), parameter :: cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81
  integer(4), parameter :: cudaDevAttrMaxRegistersPerMultiprocessor = 82
  integer(4), parameter :: cudaDevAttrManagedMemory = 83
  integer(4), parameter :: cudaDevAttrIsMultiGpuBoard = 84
  integer(4), parameter :: cudaDevAttrMultiGpuBoardGroupID = 85
  integer(4), parameter :: cudaDevAttrHostNativeAtomicSupported = 86
  integer(4), parameter :: cudaDevAttrSingleToDoublePrecisionPerfRatio = 87
  integer(4), parameter :: cudaDevAttrPageableMemoryAccess = 88
  integer(4), parameter :: cudaDevAttrConcurrentManagedAccess = 89
  integer(4), parameter :: cudaDevAttrComputePreemptionSupported = 90
  integer(4), parameter :: cudaDevAttrCanUseHostPointerForRegisteredMem = 91
  integer(4), parameter :: cudaDevAttrCooperativeLaunch = 95
  integer(4), parameter :: cudaDevAttrMaxSharedMemoryPerBlockOptin = 97
  integer(4), parameter :: cudaDevAttrPageableMemoryAccessUsesHostPageTables = 100
  integer(4), parameter :: cudaDevAttrDirectManagedMemAccessFromHost = 101
  integer(4), parameter :: cudaDevAttrMaxBlocksPerMultiprocessor = 106
  integer(4), parameter :: cudaDevAttrMaxPersistingL2CacheSize = 108
  integer(4), parameter :: cudaDevAttrMaxAccessPolicyWindowSize = 109
  integer(4), parameter :: cudaDevAttrReservedSharedMemoryPerBlock = 111

  ! The types of data, as NVIDIA's libraries name them.
  integer(4), parameter :: CUDA_R_16F = 2
  integer(4), parameter :: CUDA_C_16F = 6
  integer(4), parameter :: CUDA_R_32F = 0
  integer(4), parameter :: CUDA_C_32F = 4
  integer(4), parameter :: CUDA_R_64F = 1
  integer(4), parameter :: CUDA_C_64F = 5
  integer(4), parameter :: CUDA_R_8I = 3
  integer(4), parameter :: CUDA_C_8I = 7
  integer(4), parameter :: CUDA_R_8U = 8
  integer(4), parameter :: CUDA_C_8U = 9
  integer(4), parameter :: CUDA_R_32I = 10
  integer(4), parameter :: CUDA_C_32I = 11
  integer(4), parameter :: CUDA_R_32U = 12
  integer(4), parameter :: CUDA_C_32U = 13
end module
