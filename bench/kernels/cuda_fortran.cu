// The kernels of cuda_fortran.cuf, statement for statement, with indices from 0.
#include "prelude.cuh"

KERNEL saxpy(int n, float s, IN(float) x, OUT(float) y) {
  int i = AT(x);
  if (i < n) y[i] += s * x[i];
}

KERNEL strided_triad(int n, double s, OUT(double) a, IN(double) b, IN(double) c) {
  for (int i = AT(x); i < n; i += GRID(x)) a[i] = b[i] + s * c[i];
}

KERNEL jacobi(int nx, int ny, IN(double) u, OUT(double) v) {
  int i = AT(x) + 1, j = AT(y) + 1, at = i + nx * j;
  if (i < nx - 1 && j < ny - 1) v[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx]);
}

KERNEL tiled_transpose(int n, IN(float) from, OUT(float) to) {
  __shared__ float tile[32][33];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8) tile[y + j][x] = from[left + x + n * (top + y + j)];
  __syncthreads();
  for (int j = 0; j < 32; j += 8) to[top + x + n * (left + y + j)] = tile[x][y + j];
}

KERNEL tiled_product(int n, IN(float) a, IN(float) b, OUT(float) c) {
  __shared__ float of_a[16][16], of_b[16][16];
  int x = threadIdx.x, y = threadIdx.y, i = AT(x), j = AT(y);
  float total = 0;
  for (int first = 0; first < n; first += 16) {
    of_a[y][x] = a[i + n * (first + y)];
    of_b[y][x] = b[first + x + n * j];
    __syncthreads();
    for (int k = 0; k < 16; k++) total += of_a[k][x] * of_b[y][k];
    __syncthreads();
  }
  c[i + n * j] = total;
}

KERNEL tree_sum(IN(double) a, OUT(double) partial) {
  extern __shared__ double s[];
  int t = threadIdx.x;
  s[t] = a[AT(x)];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) s[t] += s[t + half];
    __syncthreads();
  }
  if (t == 0) partial[blockIdx.x] = s[0];
}

KERNEL shuffled_dot(int n, IN(double) a, IN(double) b, double *total) {
  int i = AT(x);
  double own = 0;
  if (i < n) own = a[i] * b[i];
  for (int level = 4; level >= 0; level--) own += __shfl_down_sync(~0u, own, 1 << level);
  if ((threadIdx.x & 31) == 0) atomicAdd(total, own);
}

KERNEL shared_histogram(int n, IN(int) keys, int *counts) {
  __shared__ int own[256];
  int t = threadIdx.x, i = AT(x);
  own[t] = 0;
  __syncthreads();
  if (i < n) atomicAdd(&own[keys[i]], 1);
  __syncthreads();
  atomicAdd(&counts[t], own[t]);
}

KERNEL derivative(int n, float scale, IN(float) f, OUT(float) slope) {
  __shared__ float s[64 + 4];
  int t = threadIdx.x, i = AT(x);
  s[t + 2] = f[i + 2];
  if (t < 2) {
    s[t] = f[i];
    s[t + 66] = f[i + 66];
  }
  __syncthreads();
  slope[i] = scale * (8 * (s[t + 3] - s[t + 1]) - (s[t + 4] - s[t]));
}

KERNEL sparse_rows(int n, IN(int) starts, IN(int) columns, IN(double) values, IN(double) x, OUT(double) y) {
  int i = AT(x);
  if (i >= n) return;
  double total = 0;
  for (int k = starts[i]; k < starts[i + 1]; k++) total += values[k] * x[columns[k]];
  y[i] = total;
}
