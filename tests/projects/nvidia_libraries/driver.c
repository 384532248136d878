/* A driver with one GPU that runs nothing, and whose memory is the host's. */
#include <string.h>

static char memory[1 << 24] __attribute__((aligned(256)));
static size_t used;
static void *current;

int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = 9; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = sizeof memory; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = memory; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuMemAlloc_v2(char **block, size_t bytes) { *block = memory + used; used += bytes; return 0; }

int cuPointerGetAttribute(int *memory_type, int which, char *address) {
    enum { INVALID_VALUE = 1, DEVICE = 2 };
    if (address < memory || address >= memory + used)
        return INVALID_VALUE;
    *memory_type = DEVICE;
    return 0;
}

#define SUCCEEDS(name) int name(void) { return 0; }
#include "other_functions.h"
