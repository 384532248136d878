# needs: gfortran
printf 'module named\ncharacter(77), parameter :: title = "heat"\nend\n' >named.f90
gfortran -c named.f90
gzip -d <named.mod | sed "s/'77'/'21474836480'/" | gzip >damaged && mv damaged named.mod
printf 'use named\nprint *, title\nend\n' >user.f90
if "$FC" -c user.f90 2>errors; then exit 1; fi
grep -F 'its value has more than 67108864 characters' errors
