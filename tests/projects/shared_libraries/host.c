void call_in(const char *library, const char *name, int *a);

int main(void) {
    int a[4] = {0};
    call_in("./libfirst.so", "start", a);
    call_in("./libsecond.so", "finish", a);
}
