# A type whose components depend on length parameters cannot be measured or copied as bytes through
# a polymorphic name. That is an error as the program runs, and other types are not affected.
cat >hidden.f90 <<'END'
module shapes
  type :: base
    integer :: tag = 1
  end type
  type, extends(base) :: row(n)
    integer, len :: n
    integer :: cells(n)
  end type
contains
  subroutine measure(anything, parent, way)
    class(*) :: anything
    class(base) :: parent
    character(*) :: way
    if (way == 'size') print '(i0)', storage_size(anything)
    if (way == 'parent') print '(i0)', storage_size(parent)
    if (way == 'source') print '(i0)', 32 * size(transfer(anything, [0]))
    if (way == 'mold') print '(i0)', storage_size(transfer(1, parent))
  end subroutine
end module
use shapes
type(base) :: plain
type(row(5)) :: long
character(6) :: way
call get_command_argument(1, way)
call measure(plain, plain, way)
call measure(long, long, way)
end
END
for level in -O0 -O2; do
    "$FC" $level hidden.f90
    for way in size parent source mold; do
        if ./a.out $way >out 2>errors; then exit 1; fi
        test "$(cat out)" = 32
        grep 'depend on length parameters' errors
    done
done
