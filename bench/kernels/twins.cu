// The kernels of kernels.f90 as one would write them in CUDA: 32-bit indices, restricted pointers,
// a grid with an axis for each loop, and reductions by shuffles. nvcc also
// compiles the `main` that times them.
#include "prelude.cuh"

template <class T, class F> __device__ inline T reduce_warp(T x, F merge) {
#pragma unroll
  for (int by = 16; by > 0; by /= 2) x = merge(x, __shfl_down_sync(~0u, x, by));
  return x;
}

// A block of 256 threads leaves one partial result.
template <class T, class F> __device__ inline void reduce(T x, F merge, T *partial, int thread) {
  __shared__ T of_warps[8];
  x = reduce_warp(x, merge);
  if (thread % 32 == 0) of_warps[thread / 32] = x;
  __syncthreads();
  if (thread != 0) return;
  for (int warp = 1; warp < 8; warp++) x = merge(x, of_warps[warp]);
  *partial = x;
}

KERNEL stream_copy(int n, OUT(double) a, IN(double) b) {
  int i = AT(x);
  if (i < n) a[i] = b[i];
}

KERNEL stream_triad(int n, double s, OUT(double) a, IN(double) b, IN(double) c) {
  int i = AT(x);
  if (i < n) a[i] = b[i] + s * c[i];
}

KERNEL stream_saxpy(int n, float s, IN(float) x, OUT(float) y) {
  int i = AT(x);
  if (i < n) y[i] += s * x[i];
}

KERNEL stream_complex(int n, double2 s, IN(double2) x, OUT(double2) y) {
  int i = AT(x);
  if (i >= n) return;
  double2 p = x[i], q = y[i];
  y[i] = {q.x + (s.x * p.x - s.y * p.y), q.y + (s.x * p.y + s.y * p.x)};
}

KERNEL stream_particles(int n, float dt, OUT(float4) p) {
  int i = AT(x);
  if (i >= n) return;
  float4 q = p[i];
  p[i] = {q.x + dt * q.z, q.y + dt * q.w, q.z, q.w - dt};
}

KERNEL dot(int n, IN(double) a, IN(double) b, OUT(double) partial) {
  double total = 0;
  for (int i = AT(x); i < n; i += GRID(x)) total += a[i] * b[i];
  reduce(total, [](double x, double y) { return x + y; }, partial + blockIdx.x, threadIdx.x);
}

KERNEL residual(int n, IN(double) a, IN(double) b, OUT(double) partial) {
  double worst = 0;
  for (int j = 1 + AT(y); j < n - 1; j += GRID(y))
    for (int i = 1 + AT(x); i < n - 1; i += GRID(x))
      worst = fmax(worst, fabs(a[j * n + i] - b[j * n + i]));
  reduce(worst, [](double x, double y) { return fmax(x, y); },
         partial + blockIdx.y * gridDim.x + blockIdx.x, threadIdx.y * blockDim.x + threadIdx.x);
}

KERNEL tally(int n, IN(float) x, float limit, OUT(int) partial) {
  int found = 0;
  for (int i = AT(x); i < n; i += GRID(x)) found += x[i] > limit;
  reduce(found, [](int x, int y) { return x + y; }, partial + blockIdx.x, threadIdx.x);
}

KERNEL histogram(int n, IN(int) keys, OUT(int) bins) {
  int i = AT(x);
  if (i < n) atomicAdd(bins + (keys[i] & 1023), 1);
}

KERNEL stencil_1d(int n, OUT(double) a, IN(double) b) {
  int i = 2 + AT(x);
  if (i < n - 2) a[i] = 0.1 * (b[i - 2] + b[i + 2]) + 0.2 * (b[i - 1] + b[i + 1]) + 0.4 * b[i];
}

KERNEL stencil_5(int n, OUT(double) a, IN(double) b) {
  int i = 1 + AT(x), j = 1 + AT(y), p = j * n + i;
  if (i < n - 1 && j < n - 1) a[p] = 0.25 * (b[p - 1] + b[p + 1] + b[p - n] + b[p + n]);
}

KERNEL stencil_9(int n, OUT(float) a, IN(float) b) {
  int i = 1 + AT(x), j = 1 + AT(y), p = j * n + i;
  if (i >= n - 1 || j >= n - 1) return;
  a[p] = 0.2f * (b[p - 1] + b[p + 1] + b[p - n] + b[p + n]) +
         0.05f * (b[p - n - 1] + b[p - n + 1] + b[p + n - 1] + b[p + n + 1]);
}

KERNEL stencil_3d(int n, double r, OUT(double) a, IN(double) b) {
  int i = 1 + AT(x), j = 1 + AT(y), k = 1 + AT(z), p = (k * n + j) * n + i;
  if (i >= n - 1 || j >= n - 1 || k >= n - 1) return;
  a[p] = b[p] + r * (b[p - 1] + b[p + 1] + b[p - n] + b[p + n] + b[p - n * n] + b[p + n * n] - 6 * b[p]);
}

KERNEL stencil_upwind(int n, double ratio, OUT(double) a, IN(double) q, IN(double) u) {
  int i = 1 + AT(x), j = AT(y), p = j * n + i;
  if (i >= n - 1 || j >= n) return;
  double slope = u[p] > 0 ? q[p] - q[p - 1] : q[p + 1] - q[p];
  a[p] = q[p] - ratio * u[p] * slope;
}

// As in the Fortran, the stored positions count from 1.
KERNEL sparse_rows(int n, OUT(double) y, IN(double) values, IN(double) x, IN(int) starts, IN(int) columns) {
  int i = AT(x);
  if (i >= n) return;
  double total = 0;
  for (int k = starts[i] - 1; k < starts[i + 1] - 1; k++) total += values[k] * x[columns[k] - 1];
  y[i] = total;
}

KERNEL sparse_padded(int n, OUT(double) y, IN(double) values, IN(double) x, IN(int) columns) {
  int i = AT(x);
  if (i >= n) return;
  double total = 0;
  for (int k = 0; k < 8; k++) total += values[k * n + i] * x[columns[k * n + i] - 1];
  y[i] = total;
}

KERNEL n_body(int n, OUT(float) force, IN(float) body) {
  int i = AT(x);
  if (i >= n) return;
  float fx = 0, fy = 0, fz = 0;
  for (int j = 0; j < n; j++) {
    float dx = body[j] - body[i], dy = body[n + j] - body[n + i], dz = body[2 * n + j] - body[2 * n + i];
    float r2 = dx * dx + dy * dy + dz * dz + 0.01f, pull = body[3 * n + j] / (r2 * sqrtf(r2));
    fx += pull * dx, fy += pull * dy, fz += pull * dz;
  }
  force[i] = fx, force[n + i] = fy, force[2 * n + i] = fz;
}

KERNEL transpose_2d(int n, OUT(double) a, IN(double) b) {
  int i = AT(x), j = AT(y);
  if (i < n && j < n) a[j * n + i] = b[i * n + j];
}

KERNEL transpose_3d(int n, OUT(float) a, IN(float) b) {
  int i = AT(x), j = AT(y), k = AT(z);
  if (i < n && j < n && k < n) a[(k * n + j) * n + i] = b[(j * n + k) * n + i];
}

KERNEL matrix_vector(int n, OUT(double) y, IN(double) a, IN(double) x) {
  int j = AT(y);
  if (j >= n) return;
  double total = 0;
  for (int i = threadIdx.x; i < n; i += 32) total += a[j * n + i] * x[i];
  total = reduce_warp(total, [](double x, double y) { return x + y; });
  if (threadIdx.x == 0) y[j] = total;
}

KERNEL matrix_product(int n, OUT(double) c, IN(double) a, IN(double) b) {
  int i = AT(x), j = AT(y);
  if (i >= n || j >= n) return;
  double total = 0;
  for (int k = 0; k < n; k++) total += a[k * n + i] * b[j * n + k];
  c[j * n + i] = total;
}

KERNEL column_pressure(int n, int levels, OUT(double) p, IN(double) density, IN(double) depth) {
  int i = AT(x);
  if (i >= n) return;
  double above = 0;
  for (int k = 0; k < levels; k++) p[k * n + i] = above += 9.81 * density[k * n + i] * depth[k];
}

KERNEL column_diffusion(int n, int levels, double r, OUT(double) x, OUT(double) work) {
  int i = AT(x);
  if (i >= n) return;
  double ratio = 0, value = 0;
  for (int k = 0; k < levels; k++) {
    double pivot = 1 / (1 + 2 * r - r * ratio);
    work[k * n + i] = ratio = r * pivot;
    x[k * n + i] = value = (x[k * n + i] + r * value) * pivot;
  }
  for (int k = levels - 2; k >= 0; k--) x[k * n + i] = value = x[k * n + i] + work[k * n + i] * value;
}

KERNEL column_rain(int n, int levels, OUT(double) t, OUT(double) q, OUT(double) rain) {
  int i = AT(x);
  if (i >= n) return;
  double flux = 0;
  for (int k = 0; k < levels; k++) {
    int p = k * n + i;
    double saturated = 0.1 + t[p] * (0.2 + 0.05 * t[p]);
    double change = q[p] > saturated ? 0.5 * (q[p] - saturated) : -fmin(flux, 0.1 * (saturated - q[p]) * sqrt(flux));
    flux += change, q[p] -= change, t[p] += 0.01 * change;
  }
  rain[i] = flux;
}

__device__ inline double saturation(double t) { return 0.05 + t * (0.1 + 0.05 * t); }

__device__ inline void fall(double excess, double &flux, double &t, double &q) {
  double change = fmax(0.5 * excess, -0.25 * flux);
  flux += change, q -= change, t += 0.01 * change;
}

// A block of threads takes a block of columns. The caller gives the room for `excess`.
KERNEL column_blocks(int width, int levels, OUT(double) t, OUT(double) q, OUT(double) rain, OUT(double) excess) {
  int i = threadIdx.x;
  if (i >= width) return;
  int top = blockIdx.x * levels * width + i;
  for (int k = 0; k < levels; k++) {
    int p = top + k * width;
    excess[p] = q[p] - saturation(t[p]);
  }
  double flux = 0;
  for (int k = levels - 1; k >= 0; k--) {
    int p = top + k * width;
    fall(excess[p], flux, t[p], q[p]);
  }
  rain[blockIdx.x * width + i] = flux;
}

KERNEL step_flux(int n, IN(double) u, OUT(double) flux) {
  int i = AT(x);
  if (i < n - 1) flux[i] = 0.5 * u[i] - (u[i + 1] - u[i]);
}

KERNEL step_update(int n, double r, OUT(double) u, IN(double) flux) {
  int i = AT(x) + 1;
  if (i < n - 1) u[i] += r * (1 - flux[i] + flux[i - 1]);
}

KERNEL step_halo(int n, OUT(double) u) {
  int side = threadIdx.x;
  if (side < 2) u[side * (n - 1)] = u[n - 2 - side * (n - 3)];
}

// A block of 256 threads counts in shared memory, and adds its counts to the result once.
KERNEL histogram_small(int n, IN(int) keys, int *bins) {
  __shared__ int counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = AT(x); i < n; i += GRID(x)) atomicAdd(&counts[keys[i] & 255], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

#ifdef __NVCC__
#include "timing.cuh"
#endif
