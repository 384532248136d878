! flags: -fdec-structure
      module shapes
      structure /point/
        real x /1.5/, y /2.5/
      end structure
      interface operator(.plus.)
        module procedure plus
      end interface
      contains
      real function plus(a, b)
      real, intent(in) :: a, b
      plus = a + b
      end function
      end module

      program records
      use shapes
      structure /item/
        integer*1 tag
        union
          map
            integer*2 %fill, high /3/
            character*4 text
          end map
          map
            integer*2 low /7/
          end map
          map
            real*8 whole
          end map
          map
            character*1 %fill(5)
            union
              map
                character*3 tail
              end map
              map
                byte codes(3)
              end map
            end union
          end map
        end union
        structure span(2)
          integer first, last
        end structure
        record /point/ at
      end structure
      record /item/ item, list(3), /point/ origin
      integer structure, record
      data origin.x, origin.y /0.0, -1.0/

      structure = 1
      record = 2
      if (sizeof(item) .ne. 40) stop 1
      if (loc(item.whole) - loc(item) .ne. 8) stop 2
      if (item.low.ne.7.or.list(3).high.ne.3) stop 3
      item.text = 'abcd'
      if (item.tail .ne. 'bcd' .or. item.codes(1) .ne. 98) stop 4
      item.tail = item.text(1:3)
      if (item.text .ne. 'aabc') stop 5
      do 10 i = 1, 2
   10 item.span(i).last = i * record
      list(structure) = item
      if (list(1).span(2).last.ne.4) stop 6
      if ((item.at.x .plus. origin.y) .ne. 0.5) stop 7
      if (sum(list.at.y) .ne. 7.5) stop 8
      call flip(item%at)
      if (item.at.x .ne. -1.5) stop 9
      end

      subroutine flip(p)
      structure /point/
        real x /1.5/, y /2.5/
      end structure
      record /point/ p
cGCC$ ATTRIBUTES NOINLINE,
cGCC$& CDECL :: flip
      p.x = -p.x
      end
