"$FC" -fcoarray=lib -O2 -fopenmp -fopenacc threads_and_devices.f90 -o program
for device in sim cpu; do
    FERROTRAN_IMAGES=3 FERROTRAN_DEVICE=$device FERROTRAN_SIM_DEVICES=2 ./program
done

# A program without the option has none of the runtime for images.
"$FC" teams.f90 -o lone
nm lone >symbols
test "$(grep -c ferrotran_image_start symbols)" = 0
