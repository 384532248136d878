# hosts: x86_64
# What release 0.1.0 stored must still serve. Never make the files in `made` again with a later
# compiler. That release made them there, by
#     ferrotran -O1 -c ../library.f90
#     ferrotran ../files.f90 -o files && ./files write && rm files
for level in -O0 -O2; do
    "$FC" $level -Imade client.f90 made/library.o -o client
    test "$(./client)" = "$(printf 'disc 3.0\ntile 9.0')"
done

"$FC" files.f90 -o files
(cd made && ../files)
