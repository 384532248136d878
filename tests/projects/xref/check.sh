for query in defs:dt refs:DT refs:advance refs:flux refs:scaled_real defs:cells; do
    "$FC" xref "$query" src -Iinclude -DVERBOSE
done >found 2>warnings
"$FC" xref --json defs:flux src/solver.f90 >>found
diff expected found
grep 'unfinished.f:2: cannot find the include file' warnings

"$FC" xref refs:scaled_real src -Iinclude -w >quiet
if grep print quiet; then exit 1; fi
"$FC" xref -fdiagnostics-color=always defs:flux src/solver.f90 | grep -F "$(printf '31mflux\033')"
if "$FC" xref flux src 2>usage; then exit 1; fi
grep 'defs:NAME' usage

# A component is told from another of its name, by its type or by a variable of that type.
for parent in a grid; do
    "$FC" xref "refs:$parent%n" members.f90 | grep -o '^ *[0-9]*' | xargs >lines
    echo 3 10 12 | diff - lines
done
"$FC" xref 'refs:b%n' members.f90 | grep -o '^ *[0-9]*' | xargs >lines
echo 6 11 | diff - lines

# A submodule sees the variables of its hosts, whichever file comes first.
for name in total calls; do
    "$FC" xref "defs:$name" submodules >hosted
    grep "integer :: $name" hosted
    if grep "$name = 0" hosted; then exit 1; fi
done
