/* A driver that cannot serve: its start gives STATUS, and its one GPU is from 2016,
   unless SHARES is defined to say whether a newer one reaches the host's memory. */
#include <string.h>

int cuInit(unsigned flags) { return STATUS; }
int cuGetErrorString(int status, const char **text) { *text = "out of order"; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, "Old GPU", room); return 0; }
int cuDeviceTotalMem_v2(unsigned long *bytes, int device) { *bytes = 1 << 30; return 0; }

int cuDeviceGetAttribute(int *value, int which, int device) {
    enum { CAPABILITY_MAJOR = 75, PAGEABLE_ACCESS = 88 };
#ifdef SHARES
    *value = which == CAPABILITY_MAJOR ? 9 : which == PAGEABLE_ACCESS ? SHARES : 0;
#else
    *value = which == CAPABILITY_MAJOR ? 6 : 1;
#endif
    return 0;
}

#define NEVER_CALLED(name) int name(void) { __builtin_trap(); }
#include "other_functions.h"
