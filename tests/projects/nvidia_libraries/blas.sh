# needs: gfortran
# Under BLAS's names, each routine gives on the device what the system's BLAS gives on the host.
check_type() {
    prefix=$1 type=$2 family=$3 real=$4
    sed -e "s/^$family //" -e '/^[RC] /d' -e "s/@/$prefix/g" -e "s/%/$real/g" calls.txt |
        awk '!/^!/ { print "case (" ++count "); " $0 } END { print "case default; return" }' >calls.inc
    "$FC" -cuda -DNUMBER="$type" same_as_host.F90 -llapack -lblas -o same_as_host
    for device in host cpu sim; do
        test "$(FERROTRAN_DEVICE=$device ./same_as_host)" -eq $(($(wc -l <calls.inc) - 1))
    done
}
check_type s 'real(4)' R s
check_type d 'real(8)' R d
check_type c 'complex(4)' C s
check_type z 'complex(8)' C d
