# hosts: x86_64
# Without -march, each processor takes the version for its vectors, and all give the same bits.
cat > sums.f90 <<'END'
subroutine work(n, x, y, results)
  real(8) :: x(n), y(n), results(3), total
  total = 0
  !$omp simd reduction(+:total)
  do i = 1, n
    total = total + x(i) * y(i)
  end do
  y = y * x + 1 / (x + 3)
  results = [total, sum(y), dot_product(x, y)]
end subroutine

real(8) :: x(1003), y(1003), results(3)
do n = 1, 1003, 17
  x = [(1d0 / i, i=1, 1003)]
  y = sqrt(x)
  call work(n, x, y, results)
  print '(3z17)', results
end do
end
END
# Hides features in libgcc's record of the processor.
cat > processor.c <<'END'
#include <stdlib.h>
extern unsigned __cpu_model[4];
__attribute__((constructor)) static void hide_features(void) {
    __cpu_model[3] &= strtoul(getenv("FEATURES"), 0, 16);
}
END
for level in -O2 -O3; do
    "$FC" $level -fopenmp-simd sums.f90 processor.c -o sums
    nm sums | grep -q 'work_.with_avx512'
    FEATURES=0 ./sums > baseline
    for features in 7fffffff ffffffff; do
        FEATURES=$features ./sums | cmp - baseline
    done
done

# Whoever names the processor gets one version.
"$FC" -O2 -march=x86-64 -c sums.f90
if nm sums.o | grep with_; then exit 1; fi
