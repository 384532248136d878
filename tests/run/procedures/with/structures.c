#include <stddef.h>
#include <stdint.h>

typedef struct { double x[3]; int n; } large;
typedef struct { double x; int n; } mixed;

/* The part of ISO_Fortran_binding.h that this file uses. */
typedef struct {
    void *base; size_t size; int version; int8_t rank, attribute; int16_t type;
    struct { ptrdiff_t lower, extent, stride; } dim[1];
} descriptor;
int CFI_allocate(descriptor *, const ptrdiff_t *, const ptrdiff_t *, size_t);
int CFI_establish(descriptor *, void *, int8_t, int16_t, size_t, int8_t, const ptrdiff_t *);
int CFI_section(descriptor *, const descriptor *, const ptrdiff_t *, const ptrdiff_t *, const ptrdiff_t *);

mixed in_fortran(int, large, double, mixed);
int total(descriptor *);

mixed in_c(long a, long b, long c, long d, large big, long e, long f, mixed late, double y, long g) {
    mixed back = in_fortran(a + b + c + d + e + f + g, big, y, late);
    return (mixed){ back.x + 0.5, back.n + 1 };
}

int allocate_and_sum(descriptor *scalar, descriptor *array) {
    descriptor every_other;
    if (CFI_allocate(scalar, NULL, NULL, 0)) return -1;
    *(int *)scalar->base = 42;
    if (CFI_establish(&every_other, NULL, 2, array->type, 0, 1, NULL)) return -2;
    if (CFI_section(&every_other, array, NULL, NULL, (ptrdiff_t[]){ 2 })) return -3;
    return total(&every_other);
}
