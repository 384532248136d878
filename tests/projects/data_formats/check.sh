# needs: nf-config h5fc pkg-config
"$FC" -O2 $(nf-config --fflags) netcdf.f90 $(nf-config --flibs) -o netcdf
./netcdf
"$FC" -O2 hdf5.f90 $(pkg-config --cflags --libs hdf5) -lhdf5hl_fortran -lhdf5_fortran -o hdf5
./hdf5
