# needs: python3
"$FC" -shared twice.f90 -o libtwice.so
test "$(python3 -Ic '
from ctypes import CDLL, c_double
twice = CDLL("./libtwice.so").twice
twice.restype = c_double
assert twice(c_double(1.5)) == 3')" = 1.5
