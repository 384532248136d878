"$FC" -fcoarray=lib endings.f90 -o endings
"$FC" -fcoarray=lib -fcheck=bounds endings.f90 -o checked
export FERROTRAN_IMAGES=3

none_is_left() {
    test "$(grep -c '^process' output)" = 3
    test "$(grep -c survived output)" = 0
    for process in $(sed -n 's/^process //p' output); do
        # An orphan that nobody has reaped has no command line.
        tries=0
        while grep -qs . /proc/$process/cmdline; do
            test $((tries += 1)) -lt 100
            sleep 0.1
        done
    done
}

# The program, its argument, the status and the message.
ends() {
    ./$1 $2 >output 2>message && exit 1 || test $? = $3
    grep "$4" message
    none_is_left
}
ends endings error 7 'ERROR STOP 7'
ends endings crash 139 'Image 2 was ended by signal 11'
ends endings killed 137 'Image 2 was ended by signal 9'
ends endings fail 2 'on image 2: FAIL IMAGE'
ends endings stop 2 'Cannot synchronise with image 2, which has stopped'
ends endings image 2 'There is no image 4: the images are 1 to 3'
ends endings mismatch 2 'in a collective operation on 4 bytes'
ends checked cosubscript 2 "Cosubscript 3 of codimension 1 of coarray 'grid' is outside its cobounds 1:2"
ends checked image 2 "Cosubscript 1 of codimension 2 of coarray 'grid' is outside its cobounds 0:0"

# The images do not outlive the process that the user started.
for signal in TERM KILL; do
    : >output
    ./endings hang >output &
    until test "$(grep -c '^process' output)" = 3; do sleep 0.1; done
    kill -$signal $!
    wait $! && exit 1
    none_is_left
done

# Output follows the segments, input is the first image's, and a stop code is the program's status.
echo hello | ./endings turns >output && exit 1 || test $? = 4
printf '1\n2\n3\n1 hello\n' | cmp - output
FERROTRAN_IMAGES=2 ./endings idle
FERROTRAN_IMAGES=$(($(nproc) + 2)) ./endings idle

for count in 0 many -1 2.5 100000; do
    FERROTRAN_IMAGES=$count ./endings 2>message && exit 1
    grep "FERROTRAN_IMAGES is .$count., not a number from 1 to" message
done
