# The header lets C call what Fortran defines, with no other declaration.
cat > library.f90 <<'END'
module library
  use iso_c_binding
  type, bind(c) :: grid
    integer(c_int) :: cells(2, 3)
    type(c_ptr) :: next
  end type
  complex(c_double), bind(c, name='Shift') :: shift = (0, 2)
contains
  real(c_double) function corner(g, scale) bind(c)
    type(grid), intent(in) :: g
    real(c_float), value :: scale
    corner = g%cells(2, 3) * scale
  end function
  subroutine resize(a, action) bind(c)
    real, allocatable :: a(:)
    type(c_funptr), value :: action
  end subroutine
end module
character(3) function initials(name, n)
  character(*), intent(in) :: name
  initials = name(n:)
end
END
"$FC" -c -fc-prototypes -fc-prototypes-external library.f90 > library.h
grep -qF 'void resize(CFI_cdesc_t *a, void (*action)());' library.h
cat > main.c <<'END'
#include "library.h"
int main(void) {
    grid g = {0};
    char text[3];
    int from = 2;
    g.cells[2][1] = 3;
    initials_(text, 3, "abc", &from, 3);
    return !(corner(&g, 2) == 6 && __imag__ Shift == 2 && text[1] == 'c' && text[2] == ' ');
}
END
cc -Wall -Werror -c main.c
"$FC" main.o library.o
./a.out
