/* Prints the NVTX ranges of a program, which it learns of as Nsight Systems does. */
#include <stddef.h>
#include <stdio.h>

enum { CALLBACKS = 1, CORE = 1, START = 5, END = 7, PUSH_EX = 8, PUSH = 9, POP = 11 };

struct callbacks {
    size_t size;
    int (*function_table)(int module, void ****table, unsigned *size);
};

struct event {
    short version, size;
    int category, colour_type, colour, payload_type, reserved;
    long payload;
    int message_type;
    const char *message;
};

static int push_ex(const struct event *event) {
    return fprintf(stderr, "push %s in %x\n", event->message, event->colour);
}
static unsigned long start(const char *name) { fprintf(stderr, "start %s\n", name); return 42; }
static void end(unsigned long range) { fprintf(stderr, "end %lu\n", range); }
static int push(const char *name) { return fprintf(stderr, "push %s\n", name); }
static int pop(void) { return fprintf(stderr, "pop\n"); }

int InitializeInjectionNvtx2(const void *(*export_table)(unsigned)) {
    const struct callbacks *callbacks = export_table(CALLBACKS);
    void ***table;
    unsigned size;
    if (!callbacks->function_table(CORE, &table, &size) || size <= POP)
        return 0;
    *table[START] = start;
    *table[END] = end;
    *table[PUSH_EX] = push_ex;
    *table[PUSH] = push;
    *table[POP] = pop;
    return 1;
}
