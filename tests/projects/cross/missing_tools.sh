# hosts: x86_64
# A link for another host says how to get what it lacks, and compiling needs none of it.
echo end > main.f90
mkdir nothing
bare() { env PATH="$PWD/nothing" XDG_CACHE_HOME="$PWD/cache" "$FC" --target=aarch64-linux-gnu "$@"; }
bare -c main.f90
if bare main.o 2>messages; then exit 1; fi
grep 'install gcc-aarch64-linux-gnu' messages
grep 'https://rustup.rs, and run `rustup target add aarch64-unknown-linux-gnu`' messages
test ! -e a.out
if bare -march=native -c main.f90 2>messages; then exit 1; fi
grep 'this machine is not aarch64' messages
