# From -O1 on, a huge procedure is compiled in pieces. It must compute what it does at -O0, though
# values, addresses and branches cross from piece to piece.
{
    cat <<'END'
module helpers
contains
subroutine bump(n); n = n + 1; end
end
integer function work(laps, stop_at)
use helpers
integer, target :: aimed
integer, pointer :: aim
integer :: small(3), large(500)
integer, allocatable :: owned(:)
complex :: z
logical :: flag
aim => aimed
aimed = 1; small = 0; large = 0; z = 0; flag = .false.; k = 0; last = 0; lent = 0; work = -1
owned = [1, 2]
do lap = 1, laps
select case (lap * 37 - 900)
END
    awk 'BEGIN {
        for (n = 1; n <= 600; n++) {
            printf "case (%d, %d); k = mod(k * 3 + %d, 1009); small(%d) = k\n", 2 * n - 900, 5000 - n, n, n % 3 + 1
            if (n % 50 == 2) print "cycle"
        }
        print "case default; k = k + 1"
        print "end select"
        for (n = 1; n <= 110; n++) {
            printf "t = k + %d; k = mod(int(t) * 7 + small(%d) + large(%d), 1009)\n", n, n % 3 + 1, n
            printf "if (mod(k, 11) == 0) last = %d\n", n
            print "aim = mod(aim + last, 97); k = k + aimed; call bump(lent)"
            print "do i = 1, 3; small(i) = mod(small(i) + k, 13); large(mod(k, 50) + i) = i; end do"
            print "flag = flag .neqv. k > 500; z = z + cmplx(1, merge(1, 0, flag))"
            if (n % 10 == 0) {
                print "owned = [owned(2), k]"
                print "if (lent == stop_at) then; work = k; return; end if"
                print "if (lent == stop_at + 1) go to 9"
                print "if (lent == stop_at + 2) exit"
            }
        }
        # One sum that is longer than a piece.
        print "end do"
        print "k = k + 1 &"
        for (n = 1; n <= 200; n++) printf "+ mod(large(%d) * %d + k, 7) * small(%d) &\n", n, n, n % 3 + 1
        print "+ 1"
    }'
    cat <<'END'
9 print *, k, last, lent, aimed, small, sum(large), owned, z, flag
work = k
end
integer, external :: work
integer :: stops(5) = [-9, 130, 269, 518, 1020]
do i = 1, 5
stop_at = stops(i)
n = work(170, stop_at)
print *, n
end do
end
END
} >huge.f90
"$FC" -O0 huge.f90 -o plain
"$FC" -O2 -g huge.f90 -o pieces
test "$(nm pieces | grep -c 'work_\.part')" -ge 8
./plain >expected
./pieces | cmp - expected

# A procedure that is one block is cut too. Of local descriptors, the fields that are read survive.
{
    echo 'function total(a); real a(*); total = 0 &'
    seq 2100 | sed 's/.*/+ a(&) * & \&/'
    echo '+ 1; end'
    echo 'subroutine many(m)'
    seq 150 | sed 's/.*/real, allocatable :: f&(:, :)/'
    seq 150 | sed 's/.*/allocate(f&(m:&, 2))/'
    seq 1 7 150 | sed 's/.*/f& = &; print *, lbound(f&, 1), sum(f&(:, 2))/'
    echo 'end'
    echo 'call many(-1); print *, total([(real(mod(i, 2)), i = 1, 2100)]); end'
} >straight.f90
"$FC" -O0 straight.f90 -o plain
"$FC" -O1 straight.f90 -o pieces
nm pieces | grep 'total_\.part'
nm pieces | grep 'many_\.part'
# Only the pieces that do little but allocate are left unoptimised.
"$FC" -O1 --emit=llvm straight.f90 -o straight.ll
grep 'define.*many_.*optnone' straight.ll
if grep 'define.*total_.*optnone' straight.ll; then exit 1; fi
./plain >expected
./pieces | cmp - expected
