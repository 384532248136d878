# needs: cmake ninja
cmake -B build -G Ninja -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=Debug
ninja -C build
test "$(build/main) $(build/from_c)" = 'perimeter 32 perimeter 32'
echo '#define SIDES 3' >sides.h
ninja -C build
test "$(build/main)" = 'perimeter 18'
