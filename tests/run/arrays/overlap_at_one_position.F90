! Statements that share a position, through a macro or #line, do not share their subscripts' values.
#define SHIFT associate (old => v(n:n+2)); n = n + 1; v(n:n+2) = -old; end associate
integer :: v(5), n
v = [1, 2, 3, 4, 5]
n = 1
SHIFT
if (any(v /= [1, -1, -2, -3, 5])) error stop 1
#line 40
associate (old => v(n:n+2))
n = n + 1
#line 40
v(n:n+2) = 2 * old
end associate
if (any(v /= [1, -1, -2, -4, -6])) error stop 2
end
