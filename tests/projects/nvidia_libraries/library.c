/* Some of cuFFT, cuBLAS and cuRAND, which print what they are given. */
#include <stdio.h>

static int mode;

int cufftPlan2d(int *plan, int nx, int ny, int type) {
    printf("plan %d %d %#x\n", nx, ny, type);
    *plan = 5;
    return 8;
}

int curandGenerateNormal(long generator, float *array, size_t count, float mean, float deviation) {
    return printf("normal %ld %zu %g %g\n", generator, count, mean, deviation) < 0;
}

int cublasCreate_v2(long *handle) { *handle = 77; return 0; }
int cublasGetPointerMode_v2(long handle, int *result) { *result = mode; return 0; }
int cublasSetPointerMode_v2(long handle, int wanted) { mode = wanted; return 0; }

int cublasSgemm_v2(long handle, int transa, int transb, int m, int n, int k, float *alpha, float *a,
                   int lda, float *b, int ldb, float *beta, float *c, int ldc) {
    printf("gemm %ld %d %d, %d %d %d, %d %d %d, %td %td, ", handle, transa, transb, m, n, k, lda, ldb,
           ldc, b - a, c - a);
    return (mode ? printf("on the device\n") : printf("%g %g\n", *alpha, *beta)) < 0;
}
