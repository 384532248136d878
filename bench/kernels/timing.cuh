// Times the twins on the data and sizes of main.f90, and prints microseconds for each.
#include <chrono>
#include <cstdio>
#include <vector>

constexpr int EDGE = 256, SIDE = 4096, N = SIDE * SIDE, LEVELS = 64, ROUNDS = 20, PARTIALS = 1024;

template <class T, class F> T *filled(int count, F value) {
  std::vector<T> host(count);
  for (int i = 0; i < count; i++) host[i] = value(i + 1);
  T *device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

// A reduction's partial results come back to the host after each launch, as ferrotran's do.
template <class F> void measure(const char *name, void *partial, F launch) {
  static double results[PARTIALS];
  auto run = [&] {
    launch();
    if (partial) cudaMemcpy(results, partial, sizeof results, cudaMemcpyDeviceToHost);
  };
  run();
  cudaDeviceSynchronize();
  auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < ROUNDS; round++) run();
  if (cudaDeviceSynchronize() != cudaSuccess) return;
  std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  std::printf("%s %.2f\n", name, taken.count() / ROUNDS);
}

#define TIME(name, partial, blocks, threads, ...) \
  measure(#name, partial, [&] { name<<<blocks, threads>>>(__VA_ARGS__); })

int main() {
  auto part = [](int i) { return i % 7 / 8.0; };
  auto rest = [=](int i) { return 1 - part(i); };
  auto a = filled<double>(N, part), b = filled<double>(N, part), c = filled<double>(N, rest);
  auto x = filled<float>(N, part), y = filled<float>(N, rest);
  auto pair = [=](int i) { return double2{part(i), rest(i)}; };
  auto z = filled<double2>(N, pair), w = filled<double2>(N, pair);
  auto p = filled<float4>(N, [](int) { return float4{0, 0, 1, 2}; });
  auto keys = filled<int>(N, [](int i) { return 1 + 5 * i % (N / 8); });
  auto starts = filled<int>(N / 8 + 1, [](int i) { return 8 * i - 7; });
  auto bins = filled<int>(2 * PARTIALS, [](int) { return 0; });
  auto sums = filled<double>(PARTIALS, part);
  dim3 tile(128, 2), plane(SIDE / 128, SIDE / 2), cube(EDGE / 128, EDGE / 2, EDGE);

  TIME(stream_copy, nullptr, N / 256, 256, N, a, b);
  TIME(stream_triad, nullptr, N / 256, 256, N, 0.5, a, b, c);
  TIME(stream_saxpy, nullptr, N / 256, 256, N, 0.5f, x, y);
  TIME(stream_complex, nullptr, N / 256, 256, N, double2{0.5, 1}, z, w);
  TIME(stream_particles, nullptr, N / 256, 256, N, 0.5f, p);
  TIME(dot, sums, PARTIALS, 256, N, a, b, sums);
  TIME(residual, sums, dim3(32, PARTIALS / 32), tile, SIDE, a, b, sums);
  TIME(tally, bins, PARTIALS, 256, N, x, 0.3f, bins);
  TIME(histogram, nullptr, N / 256, 256, N, keys, bins);
  TIME(stencil_1d, nullptr, N / 256, 256, N, a, b);
  TIME(stencil_5, nullptr, plane, tile, SIDE, a, c);
  TIME(stencil_9, nullptr, plane, tile, SIDE, y, x);
  TIME(stencil_3d, nullptr, cube, tile, EDGE, 0.1, a, b);
  TIME(stencil_upwind, nullptr, plane, tile, SIDE, 0.2, a, c, b);
  TIME(sparse_rows, nullptr, N / 8 / 256, 256, N / 8, a, b, c, starts, keys);
  TIME(sparse_padded, nullptr, N / 8 / 256, 256, N / 8, a, c, b, keys);
  TIME(n_body, nullptr, 4 * SIDE / 256, 256, 4 * SIDE, y, x);
  TIME(transpose_2d, nullptr, plane, tile, SIDE, a, b);
  TIME(transpose_3d, nullptr, cube, tile, EDGE, y, x);
  TIME(matrix_vector, nullptr, dim3(1, SIDE / 8), dim3(32, 8), SIDE, a, b, c);
  TIME(matrix_product, nullptr, dim3(SIDE / 512, SIDE / 8), tile, SIDE / 4, a, b, c);
  TIME(column_pressure, nullptr, N / LEVELS / 256, 256, N / LEVELS, LEVELS, a, b, c);
  TIME(column_diffusion, nullptr, N / LEVELS / 256, 256, N / LEVELS, LEVELS, 0.25, c, a);
  TIME(column_rain, nullptr, N / LEVELS / 256, 256, N / LEVELS, LEVELS, c, b, a);
  auto excess = filled<double>(N, part);
  TIME(column_blocks, nullptr, N / LEVELS / 128, 128, 128, LEVELS, c, a, b, excess);
  cudaStream_t queue;
  cudaStreamCreate(&queue);
  measure("time_step", nullptr, [&] {
    for (int substep = 0; substep < 20; substep++) {
      step_flux<<<SIDE / 256, 256, 0, queue>>>(SIDE, a, b);
      step_update<<<SIDE / 256, 256, 0, queue>>>(SIDE, 0.25, a, b);
      step_halo<<<1, 32, 0, queue>>>(SIDE, a);
    }
    cudaStreamSynchronize(queue);
  });
  TIME(histogram_small, nullptr, PARTIALS, 256, N, keys, bins);
  measure("empty", nullptr, [&] { stream_copy<<<1, 32>>>(1, a, b); });
}
