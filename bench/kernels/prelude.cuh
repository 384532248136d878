// What the twins share. Clang compiles them without CUDA's headers, so it gets the little they use.
#ifndef __NVCC__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
struct alignas(16) double2 { double x, y; };
struct alignas(16) float4 { float x, y, z, w; };
__device__ inline int __shfl_down_sync(unsigned lanes, int x, int by) {
  return __nvvm_shfl_sync_down_i32(lanes, x, by, 31);
}
__device__ inline double __shfl_down_sync(unsigned lanes, double x, int by) {
  int low = __shfl_down_sync(lanes, __nvvm_d2i_lo(x), by);
  return __nvvm_lohi_i2d(low, __shfl_down_sync(lanes, __nvvm_d2i_hi(x), by));
}
__device__ inline void atomicAdd(int *x, int more) { __nvvm_atom_add_gen_i(x, more); }
__device__ inline void atomicAdd(double *x, double more) { __nvvm_atom_add_gen_d(x, more); }
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#define fabs __builtin_fabs
#define fmin __builtin_fmin
#define fmax __builtin_fmax
#endif

#define KERNEL extern "C" __global__ void
#define IN(type) const type *__restrict__
#define OUT(type) type *__restrict__
#define AT(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)
#define GRID(axis) int(gridDim.axis * blockDim.axis)
