program syntax
  x = (1 + 2
  if (x > 1) then
  end do
  call f(1,, 2)
end program other
