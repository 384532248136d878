submodule (tally:storage) leaf
contains
  module procedure reset
    total = 0
    calls = 0
  end procedure
end submodule
