# NO_ARG_CHECK holds through a module file, WEAK yields at link time, and NOINLINE keeps a call.
cat > library.f90 <<'END'
module library
  use iso_c_binding
  interface copy
    subroutine memcpy(to, from, bytes) bind(c)
      import
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: to, &
      !GCC$ & from
      real :: to
      integer :: from(*)
      integer(c_size_t), value :: bytes
    end subroutine
  end interface
contains
  integer function level() bind(c, name='Level')
    !gcc$ attributes weak, dllexport :: level
    level = 1
  end function
end module
END
cat > main.f90 <<'END'
use library
interface
  subroutine hook() bind(c)
    !GCC$ ATTRIBUTES WEAK :: hook
  end subroutine
end interface
complex(8) :: z
real(8) :: parts(1, 2) = reshape([3, 4], [1, 2])
character(2) :: text
call copy(z, parts, 16_c_size_t)
call copy(text, 'ok', 2_c_size_t)
!GCC$ unroll 2
do i = 1, 1
  print '(f3.1, 1x, a, i2, l2)', abs(z), text, level(), c_associated(c_funloc(hook))
end do
call kept
contains
  subroutine kept
    !GCC$ ATTRIBUTES NOINLINE :: kept
    print '(a)', 'end'
  end subroutine
end
END
"$FC" -O2 -Werror -c library.f90
"$FC" -O2 -Werror -save-temps main.f90 library.o
test "$(./a.out | head -1)" = '5.0 ok 1 F'
grep -Eq '(call|jmp).*kept' a-main.s
echo 'int Level(void) { return 2; } void hook(void) {}' > strong.c
"$FC" -O2 main.f90 library.o strong.c
test "$(./a.out | head -1)" = '5.0 ok 2 T'

printf '!GCC$ ATTRIBUTES FAST :: x\nend\n' > unknown.f90
"$FC" unknown.f90 2> messages
grep -q 'read as a comment' messages
