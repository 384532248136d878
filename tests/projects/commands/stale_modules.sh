# A module that changes under another is an error that names both, unless the change is harmless.
base() { printf 'module base\n%b\nend\n' "$1" > base.f90; "$FC" -c base.f90; }
refused() {
    if "$FC" -c "$1" 2> errors; then exit 1; fi
    grep -q "$2" errors
}
size='integer, parameter :: n = 3'
point='type point\nreal :: x\nend type'
move='contains\nsubroutine move(p)\ntype(point) :: p\nend subroutine'
cat > middle.f90 <<'END'
module middle
  use base
  private
  real, public :: weights(n)
  type(point), public :: origin
contains
  subroutine shift
    call move(origin)
  end subroutine
end
END
printf 'module top\nuse middle, only: origin\nend\n' > top.f90
printf 'use middle\nend\n' > near.f90
printf 'use top\nuse base\ncall move(origin)\nend\n' > far.f90

base "$size\n$point\n$move"
"$FC" -c middle.f90 top.f90
cp middle.mod before
base "integer :: added\n$size\n$point\n$move"
"$FC" -c near.f90 far.f90 middle.f90
cmp middle.mod before

base "integer, parameter :: n = 4\n$point\n$move"
refused near.f90 'module `middle` is out of date: it uses `n` of the module `base`'
grep -q 'compile `middle` again' errors
base "$size\n$point\ncontains\nsubroutine move(p)\ntype(point), value :: p\nend subroutine"
refused near.f90 '`move` of the module `base`'
base "$size\ntype point\nreal :: w, x\nend type\n$move"
refused near.f90 'of the module `base`'
refused far.f90 'different versions of the type `point` of `base`'
"$FC" -c middle.f90
refused far.f90 'module `top` is out of date: it uses `origin` of the module `middle`'
"$FC" -c top.f90 near.f90 far.f90

# Only the file of the module that is used is needed, and a namesake does no harm.
base 'integer :: unrelated'
"$FC" -c near.f90
rm base.mod
"$FC" -c near.f90
