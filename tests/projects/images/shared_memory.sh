for program in $(cat programs); do
    for level in -O0 -O3 '-O1 -fcheck=all'; do
        "$FC" -fcoarray=lib $level $program.f90 -o $program
        ./$program
        for count in 2 3 7; do
            FERROTRAN_IMAGES=$count ./$program
        done
    done
done

"$FC" -fcoarray=lib -fsanitize=address transfers.f90 -o sanitised
FERROTRAN_IMAGES=2 ./sanitised
