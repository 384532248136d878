submodule (tally) storage
  integer :: calls
end submodule
