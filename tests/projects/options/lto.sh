# -flto inlines across objects and archives, and the objects still serve a link without it.
cat > physics.f90 <<'END'
module physics
  integer :: calls = 5
contains
  elemental real function energy(mass, speed)
    real, intent(in) :: mass, speed
    energy = mass * speed**2 / 2
  end function
end module
END
cat > old.f <<'END'
      SUBROUTINE BUMP
      COMMON /C/ K
      INTEGER, SAVE :: STEP = 2
      K = K + STEP
      STEP = STEP + 1
      END
END
cat > main.f90 <<'END'
use physics
common /c/ k
real :: speeds(100)
speeds = 2 + command_argument_count()
k = calls
call bump
call bump
print '(f5.1, i3)', sum(energy(3.0, speeds)), k
end
END
"$FC" -O2 -g -flto -c physics.f90 old.f main.f90
ar rc libparts.a physics.o old.o
calls_energy() {
    test "$(./a.out)" = '600.0 10' || exit 1
    objdump -d a.out | grep -Eq '(call|bl)\s.*_energy'
}

"$FC" -fno-lto main.o physics.o old.o
calls_energy
for parts in 'physics.o old.o' '-L. -lparts' '-Wl,--whole-archive libparts.a -Wl,--no-whole-archive'; do
    "$FC" main.o $parts
    if [ "${parts#-Wl}" = "$parts" ] && calls_energy; then exit 1; fi
    test "$(./a.out)" = '600.0 10'
done

# An object that was compiled without the option stays as it is.
"$FC" -O2 -c old.f
"$FC" -O2 -flto=auto physics.f90 main.f90 old.o
if calls_energy; then exit 1; fi
