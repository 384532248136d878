! flags: -fno-pad-source
      if (len('ab
     &cd') .ne. 4) stop 1
      end
