# needs: nvim mpif90
# Neovim's own client drives the language server. The folders have never been built.
printf 'subroutine greet(count)\r\n  integer :: count\r\n  print *, "größe 😀", count\r\nend\r\n' \
    >'plain/saved on wïndows.f90'
printf 'subroutine latin(count)\n  print *, "\351\351"; call greet(count)\n  call legacy\nend\n' |
    sed 's/^  print/  integer :: count\n&/' >plain/latin.f90
listing() { find plain package database installed -type f -exec cksum {} + | sort; }
listing >before
XDG_STATE_HOME=$PWD XDG_CACHE_HOME=$PWD nvim --headless --clean -n -i NONE -l features.lua
listing | diff before -
