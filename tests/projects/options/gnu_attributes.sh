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
grep -Eq '\s(callq?|jmp|bl?)\s.*kept' a-main.s
echo 'int Level(void) { return 2; } void hook(void) {}' > strong.c
"$FC" -O2 main.f90 library.o strong.c
test "$(./a.out | head -1)" = '5.0 ok 2 T'

printf '!GCC$ ATTRIBUTES FAST :: x\nend\n' > unknown.f90
"$FC" unknown.f90 2> messages
grep -q 'read as a comment' messages

# DEPRECATED warns at each use, also through other modules and by other names.
cat > old.f90 <<'END'
module old
  integer :: counter, current
  integer, parameter :: limit = 3
  !GCC$ ATTRIBUTES DEPRECATED :: counter, limit
contains
  integer function aged()
    !GCC$ ATTRIBUTES DEPRECATED :: aged
    aged = current
  end function
end module
END
echo 'module relay; use old, tally => counter; end' > relay.f90
cat > user.f90 <<'END'
use relay
interface
  subroutine ancient
    !GCC$ ATTRIBUTES DEPRECATED :: ancient
  end subroutine
end interface
tally = limit
current = aged()
call ancient
block
  integer :: limit
  limit = 1
end block
end
END
"$FC" -Werror -c old.f90 relay.f90
"$FC" -c user.f90 2> messages
test "$(sed -n 's/.*`\(.*\)` is deprecated.*/\1/p' messages | xargs)" = 'tally limit aged ancient'
"$FC" -Werror -Wno-deprecated-declarations -c user.f90
