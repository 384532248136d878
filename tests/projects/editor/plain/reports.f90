submodule (shapes) reports
contains
  module procedure report
    print *, total
    associate (limit => 2 * 3)
      print *, limit
    end associate
  end procedure report
end submodule reports
