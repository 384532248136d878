# A DO CONCURRENT takes one thread if the rest of the program makes more unsafe, and only then.
cat >main.f90 <<'END'
interface
  pure integer function outside(i)
    intent(in) i
  end function
end interface
integer, target :: table(4, 600)
integer :: seen(600)
call prepare
do concurrent (i = 1:600)
  seen(i) = outside(i)
end do
print '(i0)', maxval(seen) - minval(seen)
call fill(table(:, 1), table(:, 2))
call fill(table(1, :), table(2, :))
call fill(table(1, 3:), table(1, :598))
call fill(table(1:4:2, 1), table(3:4, 1))
contains
subroutine fill(p, q)
  integer, pointer, intent(in) :: p(:), q(:)
  seen = 0
  do concurrent (i = 1:size(p))
    p(i) = outside(i)
    seen(i) = p(i)
    q(i) = 0
  end do
  print '(i0)', maxval(seen(:size(p))) - minval(seen(:size(p)))
end subroutine
end
END
cat >numbered.c <<'END'
int omp_get_thread_num(void);
int outside_(int *i) { return omp_get_thread_num(); }
void prepare_(void) {}
END
cat >private.f90 <<'END'
module settings
  integer :: gain = 0
  !$omp threadprivate(gain)
end module
subroutine prepare
  use settings
  gain = 5
end subroutine
pure integer function outside(i)
  use settings
  intent(in) i
  outside = gain
end function
END
"$FC" -O2 -Werror -fdo-concurrent=host -c main.f90
"$FC" main.o numbered.c -o numbered
"$FC" -fopenmp main.o private.f90 -o private
export OMP_NUM_THREADS=2
test "$(./numbered | xargs)" = '1 1 1 0 0'
test "$(./private | xargs)" = '0 0 0 0 0'

# No test before the loop can tell where these lead.
cat >rows.f90 <<'END'
subroutine s(total)
  type row
    real, pointer :: cells(:)
  end type
  type(row), save :: rows(1000)
  real :: total(1000)
  do concurrent (i = 1:1000)
    rows(i)%cells(1) = i
    total(i) = rows(i)%cells(1)
  end do
end
END
"$FC" -fdo-concurrent=host -c rows.f90 2>messages
grep 'runs in order, as pointers may lead' messages
sed -i 's/1:1000)/& shared(rows)/' rows.f90
"$FC" -Werror -fdo-concurrent=host -c rows.f90
