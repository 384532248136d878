# A program's own module goes before ours of that name, and only a user of a library links it.
echo 'module nvtx; integer, parameter :: own = 1; end' >nvtx.f90
echo "use nvtx; print '(i0)', own; end" >main.f90
"$FC" -c nvtx.f90
"$FC" main.f90 -o own
test "$(./own)" = 1
test "$(grep -ac libcufft own)" = 0

# NVIDIA's own module files may lie on the path.
mkdir nvidia
echo 'V34 :0x34 cufft' >nvidia/cufft.mod
echo "use cufft; print '(i0)', cufftDestroy(7); end" >plan.f90
"$FC" -Invidia plan.f90 -o plan
test "$(FERROTRAN_DEVICE=cpu ./plan)" = 1
grep -aq libcufft plan
