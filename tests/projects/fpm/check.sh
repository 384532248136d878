# needs: fpm
test "$(FPM_FC="$FC" fpm run | tail -n 1)" = 14

# By this name fpm takes it for gfortran, and gives it each profile's options.
export FPM_FC="$FC-gfortran"
fpm test --profile debug
sed -i 's/power = 2/power = 3/' src/squares.f90
test "$(fpm run --profile release | tail -n 1)" = 36
