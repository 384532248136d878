# needs: gdb
at() { echo "program.f90:$(grep -n "! $1\$" program.f90 | cut -d: -f1)"; }
cat >commands <<END
break $(at 'the call')
run
print table
print evens
print never
print name
print flag
print z
print shared
print p
print p%hits(2)
print grid(0, 1)
print lbound(grid, 1)
print calls
step
next
next
print row
print row(0)
print cells
print label
print words
print item%tag
print item%y
print scratch
print &extra
backtrace
break $(at 'in the loop') if i == 3
continue
print total
break $(at 'in the block')
continue
print i
print corner
break $(at 'in the region')
continue
print i
print table(1, 2)
break inner
continue
print name
END
"$FC" -g -fopenmp program.f90 -o program
gdb -nx -batch -iex 'set debuginfod enabled off' -x commands ./program >session
sed -n 's/^\$[0-9]* = //p' session | diff - values
grep 'scratch = 7 ! first statement' session
grep '^fields::inspect (row=..., n=3, ' session
grep "^#1 .* demo () at $(at 'the call')" session

# Optimised code keeps its lines and its static variables.
"$FC" -g -O2 program.f90 -o program
gdb -nx -batch -iex 'set debuginfod enabled off' -ex "break $(at 'in the block')" -ex run \
    -ex 'print line' ./program | grep -F '= (1, 2, 3, 4, 5, 6)'
