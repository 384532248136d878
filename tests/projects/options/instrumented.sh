# needs: gcov gprof
cat > counted.f90 <<'END'
subroutine step(i, total)
  if (mod(i, 3) == 0) then
    total = total + 1
  else if (i > 100) then
    total = -1
  end if
end
program counted
  total = 0
  do i = 1, 9
    call step(i, total)
  end do
end
END
count_of_line() {
    gcov -t "$1" 2> complaints | awk -F: -v line="$2" '$2 == line { print $1 }' | tr -d ' '
    test ! -s complaints
}
mkdir build
echo 'int helper(void) { return 0; }' > helper.c
"$FC" --coverage -c counted.f90 -o build/counted.o
"$FC" --coverage -c helper.c -o build/helper.o
"$FC" --coverage build/counted.o build/helper.o -o counted
./counted
(cd build && ../counted)
test "$(count_of_line build/counted.gcda 2)" = 18
test "$(count_of_line build/counted.gcda 3)" = 6
test "$(count_of_line build/counted.gcda 5)" = '#####'
test "$(count_of_line build/helper.gcda 1)" = '#####'

# Counts of other code are replaced.
"$FC" --coverage -O2 -fopenmp counted.f90 -o counted
./counted
sed -i 's/total = 0/if (total > 0) total = 0/' counted.f90
"$FC" --coverage -O2 -fopenmp counted.f90 -o counted
./counted
test "$(count_of_line counted.gcda 3)" = 3

"$FC" -pg counted.f90 -o profiled
./profiled
gprof -b -p profiled | grep -E ' 9 .* step_'

"$FC" -S -O2 -fstack-protector-all -fno-omit-frame-pointer -finstrument-functions counted.f90
for sign in __stack_chk_fail __cyg_profile_func_enter '%rsp, %rbp\|x29, sp'; do
    grep -q "$sign" counted.s
done
