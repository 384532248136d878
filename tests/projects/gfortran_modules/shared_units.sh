# needs: gfortran
# gfortran's code has its own units. To use one that only the other side has opened is an error.
cat > theirs.f90 <<'END'
subroutine log_line
  write (10, *) 'theirs'
end
subroutine open_log
  open (10, file='theirs.txt')
end
END
cat > ours.f90 <<'END'
character(4) :: order
call get_command_argument(1, order)
do i = 1, len_trim(order)
  if (order(i:i) == 'O') open (10, file='ours.txt')
  if (order(i:i) == 'W') write (10, *) 'ours'
  if (order(i:i) == 'C') close (10)
  if (order(i:i) == 'o') call open_log
  if (order(i:i) == 'w') call log_line
end do
end
END
gfortran -c theirs.f90
"$FC" ours.f90 theirs.o -lgfortran -o turns
for order in Ow OwW OwC oW wW; do
    if ./turns $order 2> errors; then exit 1; fi
    grep 'Unit 10 is also used by code that gfortran compiled' errors
done
./turns OowW
test "$(cat ours.txt theirs.txt | xargs)" = 'ours theirs'
