! flags: -fdec-structure
structure /twice/
  union
    map
      integer :: whole = 1
    end map
    map
      integer(2) :: half = 2
    end map
  end union
end structure
structure /owner/
  union
    map
      real, allocatable :: values(:)
    end map
  end union
end structure
structure /either/
  union
    map
      integer :: bits
    end map
    map
      real :: value
    end map
  end union
end structure
record /either/ word
record /absent/ other
print *, word
end
