# needs: gfortran
# A library of gfortran's and the program take turns at standard input and output.
cat > theirs.f90 <<'END'
subroutine echo
  read *, n
  print '(a, i0)', 'theirs ', n
end
END
cat > ours.f90 <<'END'
character(8) :: order
call get_command_argument(1, order)
do i = 1, len_trim(order)
  if (order(i:i) == 't') then
    call echo
  else
    read *, n
    print '(a, i0)', 'ours ', n
  end if
end do
end
END
gfortran -c theirs.f90
seq 3000 > numbers
# Where long double has quadruple precision, there is no libquadmath.
quadmath=$(gfortran -print-file-name=libquadmath.a | grep / || true)
for library in -lgfortran "-l:libgfortran.a $quadmath"; do
    "$FC" ours.f90 theirs.o $library -o turns
    ./turns otoot < numbers > out
    test "$(xargs < out)" = 'ours 1 theirs 2 ours 3 ours 4 theirs 5'
    ./turns toto < numbers > out
    test "$(xargs < out)" = 'theirs 1 ours 2 theirs 3 ours 4'
    seq 9 | ./turns otoott > out
    test "$(xargs < out)" = 'ours 1 theirs 2 ours 3 ours 4 theirs 5 theirs 6'
    # A long line, CRLF, an empty line, and a last line with no ending.
    printf '1\n%1000s\r\n\n3\r\n4' 2 | ./turns tooo > out
    test "$(xargs < out)" = 'theirs 1 ours 2 ours 3 ours 4'
    if echo 1 | ./turns to 2> errors; then exit 1; fi
    grep 'End of file' errors
done

# Build files name the library although nothing needs it.
echo "print '(a)', 'alone'; end" > alone.f90
"$FC" alone.f90 -Wl,--as-needed -lgfortran -o alone
test "$(./alone)" = alone
