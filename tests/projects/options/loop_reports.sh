# -fopt-info-vec and its kin name each loop by its line, and leave the object without DWARF.
cat > 'odd: name.f90' <<'END'
subroutine loops(n, a, b)
  real :: a(n), b(n)
  do i = 1, n
    a(i) = a(i) * b(i)
  end do
  do i = 1, n
    call other(a(i))
  end do
  do i = 3, n
    b(i) = b(i - 1) * b(i - 2)
  end do
end subroutine
END
"$FC" -O2 --target=x86_64-linux-gnu -march=x86-64 -fopt-info-vec -c 'odd: name.f90' -o loops.o 2> report
echo 'odd: name.f90:3: loop vectorised, up to 4 iterations at a time' | cmp - report
if readelf -S loops.o | grep debug_info; then exit 1; fi

"$FC" -O2 -fopt-info-vec-missed -c 'odd: name.f90' -o loops.o 2> report
test "$(wc -l < report)" = 2
grep -q ':6: loop not vectorised: it calls a procedure' report
grep -q ':9: loop not vectorised: .*iteration' report
