submodule (shapes) reports
contains
  module procedure report
    print *, total
  end procedure report
end submodule reports
