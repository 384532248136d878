# needs: cmake make mpif90
cmake -B build -DPARALLEL=ON -DCMAKE_BUILD_TYPE=Release
cmake --build build --parallel 2
test "$(build/main) $(build/from_c)" = 'perimeter 32 perimeter 32'
FERROTRAN_DEVICE=sim mpirun -n 2 build/parallel
