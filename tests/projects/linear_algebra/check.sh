# needs: cmake ninja
"$FC" -O2 solve.f90 -llapack -lblas -o solve
./solve
cmake -B build -G Ninja
ninja -C build
build/solve
