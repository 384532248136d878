# The options that name symbols and files, or say which names a module shows.
cat > names.f90 <<'END'
subroutine two_words()
  common /one/ x
  call other_file(x)
end
END
symbols() {
    "$FC" -c "$@" names.f90
    nm names.o | awk '{ print $NF }' | grep -E '^(one|other|two)' | sort | tr '\n' ' '
}
test "$(symbols -fno-underscoring)" = 'one other_file two_words '
test "$(symbols -fsecond-underscore)" = 'one_ other_file__ two_words__ '

cat > modules.f90 <<'END'
module shy
  integer :: hidden = 1
  integer, public :: shown = 2
end module
use shy
use iso_fortran_env
use omp_lib
hidden = 0.5
if (kind(hidden) /= real32 .or. hidden /= 0.5 .or. shown /= 2) error stop
if (omp_get_thread_num() /= 0) error stop
end
END
"$FC" run -fopenmp -fmodule-private -fno-underscoring modules.f90

printf 'module given\ninteger :: n = 4\nend module\n' > given.inc
echo 'use given; if (n /= 4) error stop; end' > user.F90
"$FC" run -fpre-include=given.inc user.F90

mkdir build
"$FC" -save-temps -fpre-include=given.inc user.F90 -o build/main
grep -q MAIN__ build/main-user.s
grep -q 'use given' build/main-user.fii
test -s build/main-user.o

"$(dirname "$FC")/ferrotran-gfortran" -dumpversion | grep -qx 15.2.0
