# needs: meson ninja
meson setup build
ninja -C build
test "$(build/main) $(build/from_c)" = 'perimeter 32 perimeter 32'
