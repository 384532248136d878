# A loop over an index array has gathers and scatters, except on processors where they are slow.
cat > indexed.f90 <<'END'
subroutine indexed(a, b, from, to, n)
  integer :: n, from(n), to(n), i
  real :: a(*), b(*)
  do i = 1, n
    a(to(i)) = sqrt(b(from(i))) / 3
  end do
end
END
count() {
    "$FC" --target=x86_64-linux-gnu -O3 -S "$@" indexed.f90
    grep -c 'gather\|scatter' indexed.s || true
}
test "$(count -march=skylake-avx512)" -gt 0
test "$(count -march=znver4)" = 0
test "$(count -march=skylake-avx512 -mtune=znver4)" = 0

# A running sum is not fused with its products, as each step would then wait longer for the last.
cat > products.f90 <<'END'
subroutine running(x, y, n, s)
  integer :: n, i
  real :: x(n), y(n), s
  do i = 1, n
    s = s + x(i) * y(i)
  end do
end
END
fused() {
    "$FC" --target=x86_64-linux-gnu -O3 -march=znver4 -S products.f90
    grep -c vfmadd products.s || true
}
test "$(fused)" = 0
sed -i 's/s = s + /y(i) = s + /' products.f90
test "$(fused)" -gt 0
