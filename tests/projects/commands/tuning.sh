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
    "$FC" -O3 -S "$@" indexed.f90
    grep -c 'gather\|scatter' indexed.s || true
}
test "$(count -march=skylake-avx512)" -gt 0
test "$(count -march=znver4)" = 0
test "$(count -march=skylake-avx512 -mtune=znver4)" = 0
