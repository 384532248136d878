# Far down a chain, a module file links to an earlier one instead of copying its names.
chain() {
    echo "module m0; integer, parameter :: first = $1; end"
    for n in $(seq 70); do
        echo "module m$n"
        case $n in
        45) echo 'use m44, renamed => v40' ;;
        50) echo 'use m49; private v41' ;;
        *) echo "use m$((n - 1))" ;;
        esac
        echo "integer :: v$n = $n"
        case $n in
        52 | 56)
            kind=$((n - 48))
            echo "interface bytes; procedure bytes$n; end interface; contains"
            echo "integer function bytes$n(i); integer($kind) :: i; bytes$n = $kind; end"
            ;;
        esac
        echo end
    done
    echo 'module left; use m70; integer :: clash; end'
    echo 'module right; use m70; integer :: clash; end'
    echo 'module top; use left; use right; end'
}
refuses() {
    printf 'use top\nimplicit none\n%s\nend\n' "$1" >wrong.f90
    if "$FC" -Ilibrary -c wrong.f90 2>errors; then exit 1; fi
    grep -F "$2" errors
}
mkdir library alone
chain 1 >chain.f90
"$FC" -Jlibrary -c chain.f90
test "$(wc -c <library/m66.mod)" -lt "$(wc -c <library/m10.mod)"

# A module whose file goes to another folder copies all that it passes on, so its file serves alone.
echo 'module wrapper; use top; end' >wrapper.f90
"$FC" -Ilibrary -Jalone -c wrapper.f90
body="print '(*(i0))', first, v33, renamed, v58, bytes(1), bytes(1_8); end"
echo "use top; implicit none; $body" >main.f90
echo "use wrapper; implicit none; $body" >wrapped.f90
"$FC" -Ilibrary main.f90 chain.o -o linked
"$FC" -Ialone wrapped.f90 chain.o -o copied
cat chain.f90 main.f90 >whole.f90
"$FC" -Jlibrary whole.f90 -o whole
for program in linked copied whole; do test "$(./$program)" = 133405848; done
refuses 'v40 = 1' '`v40`'
refuses 'v41 = 1' '`v41`'
refuses 'clash = 1' 'ambiguous'

# It is the same if each module has a source file of its own.
mkdir apart
awk '/^module/ { file = sprintf("apart/%03d.f90", ++n) } { print > file }' chain.f90
for source in apart/*.f90; do "$FC" -Japart -fsyntax-only "$source"; done
cmp apart/m66.mod library/m66.mod
"$FC" -Iapart main.f90 chain.o -o separate
test "$(./separate)" = 133405848

# A change at the start of the chain reaches the last file, so that its users are rebuilt.
cp library/top.mod old.mod
chain 2 >chain.f90
"$FC" -Jlibrary -c chain.f90
if cmp library/top.mod old.mod; then exit 1; fi
cp library/top.mod new.mod
cp old.mod library/top.mod
refuses '' 'library/top.mod needs library/m64.mod, which has changed'
cp new.mod library/top.mod
rm library/m64.mod
refuses '' 'library/top.mod needs library/m64.mod, which is missing'
