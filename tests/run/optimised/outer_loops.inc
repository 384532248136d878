real(8) :: s, t
integer :: i, j
s = 2
t = 3
j = 0
select case (nest)
case (1) ! A sum along each row, used under a condition.
  do i = 1, m
    s = i
    do j = 1, n
      s = s + a(i, j) * j
    end do
    if (s > 0) x(i) = s
  end do
case (2) ! Recurrences along rows, there and back.
  do i = 1, m
    do j = 1, n
      t = a(i, j - 1)
      a(i, j) = a(i, j) - t
    end do
    do j = n, 1, -1
      a(i, j) = a(i, j) + a(i, j + 1)
    end do
  end do
case (3) ! Recurrences down columns, which are taken backwards.
  do j = n, 1, -1
    s = j
    do i = 1, m
      s = a(i, j) - s
      a(i, j) = s
    end do
  end do
case (4) ! Columns added to one vector.
  do j = 1, n, 2
    t = a(0, j)
    do i = 1, m
      x(i) = t * a(i, j) - x(i)
    end do
  end do
case (5) ! Each row needs the whole row before.
  do i = 1, m
    do j = 1, n
      a(i, j) = a(i - 1, j + 1) + 1
    end do
  end do
case (6) ! One sum runs through all rows.
  do i = 1, m
    do j = 1, n
      s = a(i, j) - s
      a(i, j) = s
    end do
  end do
case (7) ! A triangle.
  do i = 1, m
    do j = 1, min(i, n)
      x(i) = x(i) + a(i, j)
    end do
  end do
case (8) ! The value left in t is that of the last element to set it.
  do i = 1, m
    do j = 1, n
      if (a(i, j) > 1) t = i + 100 * j
    end do
  end do
case (9) ! An intrinsic along rows.
  do i = 1, m
    x(i) = sum(a(i, 1:n) * (x(i) + i)) + maxval(a(i, :))
  end do
case (10) ! Each column needs the end of the one before.
  do j = 1, n
    a(0, j) = a(m, j - 1)
    do i = 1, m
      a(i, j) = a(i, j) - a(i - 1, j)
    end do
  end do
case (11) ! Each row needs only the same elements of the one before.
  do i = 1, m
    do j = 1, n
      a(i, j) = a(i, j) - a(i - 1, j)
    end do
  end do
case (12)
  x = sum(a(1:m, :), 2)
  i = 0
end select
a(0, 0) = s + 7 * t + 11 * i
