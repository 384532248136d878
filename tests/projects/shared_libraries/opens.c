#include <dlfcn.h>

/* Each library is opened privately, as Python does. */
void call_in(const char *library, const char *name, int *a) {
    ((void (*)(int *))dlsym(dlopen(library, RTLD_NOW | RTLD_LOCAL), name))(a);
}
