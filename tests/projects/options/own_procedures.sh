# A program's own procedure is called in place of GNU's intrinsic, wherever it is linked from.
cat > own.f90 <<'END'
subroutine backtrace()
  print '(a)', 'own backtrace'
end
real function umask(i)
  umask = i / 2.0
end
subroutine link(i)
  print '(a, i2)', 'own link', i
end
END
cat > main.f90 <<'END'
call backtrace()
call link(3)
print '(f3.1)', umask(3)
i = symlnk('/nowhere', '/nowhere/link')
print '(l1)', i /= 0
end
END
printf 'own backtrace\nown link 3\n1.5\nT\n' > expected
check() {
    "$FC" -O2 "$@"
    ./a.out | diff expected -
}
cat own.f90 main.f90 > together.f90
check together.f90
check main.f90 own.f90
"$FC" -c -fPIC own.f90
ar rc libown.a own.o
check main.f90 libown.a
"$FC" -shared own.o -o libown.so
check main.f90 ./libown.so

# Under -std=, GNU's names are the program's, unless -fall-intrinsics is given.
echo 'call exit(3); end' > exits.f90
echo 'subroutine exit(i); end' > own_exit.f90
"$FC" -std=f2018 -Wall exits.f90 own_exit.f90 2> messages
grep -q 'Wintrinsics-std' messages
./a.out
"$FC" -std=f2018 -fall-intrinsics exits.f90 own_exit.f90
./a.out || status=$?
test "$status" = 3
