# A link with -gpu=managed lets any file free or resize what a file with that option has allocated.
cat >plain.f90 <<'END'
module plain
contains
  subroutine renew(a)
    integer, allocatable, intent(out) :: a(:)
    allocate(a(3), source=5)
  end subroutine
end module
END
cat >main.f90 <<'END'
use plain
use openacc
integer, allocatable :: a(:)
character(:), allocatable :: text
allocate(a(100))
print '(l1)', acc_is_present(a)
call renew(a)
print '(l1)', acc_is_present(a)
deallocate(a)
text = 'short'
write (text, '(a)') 'somewhat longer'
print '(a)', text
end
END
"$FC" -c plain.f90
"$FC" -c -std=f2023 -acc -gpu=managed main.f90
"$FC" -gpu=managed main.o plain.o -o main
printf 'T\nF\nsomewhat longer\n' >expected
for device in sim cpu; do
    FERROTRAN_DEVICE=$device ./main | cmp - expected
done

# The last model that is named holds.
presences() {
    FERROTRAN_DEVICE=sim "$FC" run -std=f2023 -acc "$@" plain.f90 main.f90 | head -n 2 | tr -d '\n'
}
test "$(presences -gpu=managed,mem:separate)" = FF
test "$(presences -gpu=mem:unified:nomanagedalloc)" = TT
if "$FC" -c -gpu=mem:shared plain.f90 2>messages; then exit 1; fi
grep -q 'not a memory model' messages
