# What only tunes GCC is accepted in silence, even an option that no release has yet.
echo 'print *, 1; end' > one.f90
"$FC" -fstack-reuse=none -ftrampoline-impl=heap -fstack-check -fno-exceptions -fno-var-tracking \
    -grecord-gcc-switches -gsplit-dwarf -gz=zlib -fcommon -fno-f2c -fno-wrapv -fschedule-insns2 \
    -fexpensive-optimizations -fmerge-all-constants -fgraphite-identity -fno-ipa-cp-clone \
    -fstack-usage -nostdinc -Wa,--noexecstack -flto=auto -fno-fat-lto-objects -fuse-linker-plugin -funroll-loops \
    -fno-strict-aliasing -fcx-limited-range -ffunction-sections -fmessage-length=0 -fstack-arrays \
    -fdiagnostics-show-option -ffile-prefix-map=/a=/b -fdump-tree-vect -fcf-protection=full \
    -fno-frontend-optimize -fasynchronous-unwind-tables -fwhole-program -falign-loops=32 \
    -fipa-of-a-later-release -fno-tree-of-a-later-release=3 -fdec-math -fopenmp-allocators \
    one.f90 2> messages
"$FC" --target=x86_64-linux-gnu -mtls-dialect=gnu2 -mieee-fp -mno-red-zone -mprefer-vector-width=512 \
    -m64 -mfpmath=sse -c one.f90 2>> messages
test ! -s messages
./a.out

# A slip in an option with a meaning, or a meaning that we lack, is still an error.
for option in -fopenmpp -fdefault-real8 -fchek=all -fcheck-all -finit-real -ffree-line-lenght-0 \
    -gpu=deepcopy -fno-automatik -ff2c -fdec -fpack-struct -fleading-underscore \
    -mfpmath=387 -mlong-double-64; do
    if "$FC" "$option" -fsyntax-only one.f90; then exit 1; fi
done
