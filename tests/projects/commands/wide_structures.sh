# Structures that are large, or aligned to 16 bytes, pass by value to and from C.
cat > c.c <<'END'
typedef struct { long double x; } one;
typedef struct { _Float128 x; } quad;
typedef struct { char tag; long double x; } pair;
typedef struct { long a, b, c; } odd;
typedef struct { int numbers[2000]; } large;
one of_fortran(odd, pair, int, one, quad, large, pair);

one of_c(odd o, pair p, int i, one e, quad q, large l, pair r) {
    return (one){o.c + 10 * p.x + 100 * i + 1000 * e.x + 10000 * (long double)q.x + l.numbers[1999] + r.tag};
}
int calls_fortran(void) {
    static large l = {.numbers[1999] = 600000};
    return of_fortran((odd){0, 0, 1}, (pair){0, 2}, 3, (one){4}, (quad){5}, l, (pair){7, 0}).x;
}
END
cat > main.f90 <<'END'
module shapes
  use iso_c_binding
  type, bind(c) :: one; real(c_long_double) :: x; end type
  type, bind(c) :: quad; real(16) :: x; end type
  type, bind(c) :: pair; integer(c_int8_t) :: tag; real(c_long_double) :: x; end type
  type, bind(c) :: odd; integer(c_long) :: a, b, c; end type
  type, bind(c) :: large; integer(c_int) :: numbers(2000); end type
contains
  type(one) function of_fortran(o, p, i, e, q, l, r) bind(c)
    type(odd), value :: o
    type(pair), value :: p, r
    integer(c_int), value :: i
    type(one), value :: e
    type(quad), value :: q
    type(large), value :: l
    of_fortran%x = o%c + 10 * p%x + 100 * i + 1000 * e%x + 10000 * q%x + l%numbers(2000) + r%tag
  end function
end module

use shapes
procedure(of_fortran), bind(c) :: of_c
interface
  integer function calls_fortran() bind(c)
  end function
end interface
type(one) :: total
total = of_c(odd(0, 0, 1), pair(0, 2), 3, one(4), quad(5), large(600000), pair(7, 0))
print '(2i7)', int(total%x), calls_fortran()
end
END
for level in -O0 -O2; do
    "$FC" $level main.f90 c.c
    test "$(./a.out)" = ' 654328 654328'
done
