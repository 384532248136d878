# needs: python3
cat >'a "b".f90' <<'END'
integer :: spare, a(2), i
a(3) = 1
i = 1 / 2
end
END
says() { "$FC" -fsyntax-only "$@" 'a "b".f90' 2>&1 | sed -n 's/^\([a-z]*\): .*\[-W\(.*\)\]$/\1:\2/p' | xargs; }
test "$(says)" = warning:array-bounds
test "$(says -Wall -w)" = ''
test "$(says -Wno-integer-division -Wall -Wno-array-bounds)" = warning:unused-variable
test "$(says -Werror=unused-variable)" = 'error:unused-variable warning:array-bounds'
test "$(says -Wunused -Werror -Wno-error=unused-variable)" = 'warning:unused-variable error:array-bounds'
test "$(says -Wall -Werror -fmax-errors=1)" = error:unused-variable
if "$FC" -Werror 'a "b".f90'; then exit 1; fi
test ! -e a.out

"$FC" -fsyntax-only -Wunused -fdiagnostics-format=json 'a "b".f90' 2>&1 | python3 -Ic '
import json, sys
first, second = json.load(sys.stdin)
assert (first["kind"], first["option"]) == ("warning", "-Wunused-variable")
place = first["locations"][0]
assert place["caret"] == {"file": "a \"b\".f90", "line": 1, "column": 12}
assert place["finish"]["column"] == 16'
