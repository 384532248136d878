# -ftrapv stops exactly the operations whose results do not fit.
cat > edges.f90 <<'END'
integer(1) :: a, b
character(8) :: words(3)
do i = 1, 3
  call get_command_argument(i, words(i))
end do
read (words(1), *) a
read (words(3), *) b
if (words(2) == 'plus') print '(i0)', a + b
if (words(2) == 'minus') print '(i0)', a - b
if (words(2) == 'times') print '(i0)', a * b
end
END
"$FC" -O2 -ftrapv edges.f90
set +x
for a in -128 -127 -2 -1 0 1 64 127; do
    for b in -128 -64 -1 0 1 2 127; do
        for operation in "plus $((a + b))" "minus $((a - b))" "times $((a * b))"; do
            expected=${operation#* }
            if [ "$expected" -lt -128 ] || [ "$expected" -gt 127 ]; then expected=stopped; fi
            got=$(./a.out "$a" "${operation% *}" "$b" 2> /dev/null || echo stopped)
            [ "$got" = "$expected" ] || { echo "$a $operation $b gave $got"; exit 1; }
        done
    done
done
