program io_statements
  type holder
    real, allocatable :: x(:)
  end type
  type(holder) :: h
  write(*, 10) 1
  print *, h
  read(*, *) i + 1
  open(file='a')
  close(1, form='formatted')
end program
