# needs: f2py3
f2py3 -c --fcompiler=gnu95 --f77exec="$FC" --f90exec="$FC" -m wrapped stats.f90
# The interpreter that f2py itself runs under.
$(sed -n '1s/^#!//p' "$(command -v f2py3)") -c '
import numpy
from wrapped import stats
x = numpy.asfortranarray([[1.0, 2.0], [3.0, 4.0]])
assert stats.scale(x, 2) == 20 and x[1, 0] == 6
assert stats.calls == 1 and list(stats.history) == [2, 4]
assert stats.letters("four  ") == 4'
