export FERROTRAN_DEVICE=sim
"$FC" -fopenacc tickets.f90 -o tickets
in_order=$(seq -s " " 512)
test "$(FERROTRAN_SIM_SEED=0 ./tickets)" = "$in_order"
varied=$(FERROTRAN_SIM_SEED=7 ./tickets)
test "$varied" != "$in_order"
test "$(FERROTRAN_SIM_SEED=7 ./tickets)" = "$varied"
test "$(echo $(printf '%s\n' $varied | sort -n))" = "$in_order"
for setting in FERROTRAN_SIM_SEED=-1 FERROTRAN_SIM_THREADS=0; do
    if env $setting ./tickets 2> errors; then exit 1; fi
    grep "${setting%=*} is '${setting#*=}', but must be a whole number" errors
done
